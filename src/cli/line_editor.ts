import process from "node:process";
import { createInterface, type Interface } from "node:readline";
import { PassThrough, Writable } from "node:stream";
import { printable, stripEscapes } from "../util/text.ts";
import { containsKey, redactKeys } from "../protocol/key_redaction.ts";
import { isControl, isEnter, type Key } from "./key_decoder.ts";
import type { Footer, Terminal } from "./terminal.ts";

/** readline edits a single line, so this stands in it for a pasted line break. */
const LINE_BREAK = "␤";

/** A line of input with readline's editing keys and history. It can be typed into while it is out of sight. */
export class LineEditor implements Footer {
  readonly #readline: Interface;
  #drawn = false;

  constructor(
    private readonly terminal: Terminal,
    private readonly prompt: string,
    private readonly onLine: (text: string) => void,
  ) {
    const output = new Writable({
      write: (chunk, _, done) => {
        if (this.#drawn) terminal.draw(String(chunk));
        done();
      },
    });
    Object.defineProperty(output, "columns", { get: () => process.stderr.columns });
    this.#readline = createInterface({ input: new PassThrough(), output, prompt, terminal: true, historySize: 200 });
  }

  get text(): string {
    return this.#readline.line.replaceAll(LINE_BREAK, "\n");
  }

  press(key: Key): void {
    if (key.name === "paste") return this.insert(key.sequence);
    if (isEnter(key)) return this.#submit();
    // readline would close on these.
    if (isControl(key, "c") || (isControl(key, "d") && !this.text)) return;
    this.#readline.write(key.sequence.startsWith("\x1b") ? "" : key.sequence, key);
  }

  insert(text: string): void {
    this.#readline.write(printable(stripEscapes(text).replace(/\r\n?|\n/g, LINE_BREAK)));
  }

  clear(): void {
    for (const name of ["e", "u"]) this.#readline.write("", { ctrl: true, name });
  }

  draw(): void {
    this.#drawn = true;
    // readline starts by moving up over the rows that it drew last, and those are erased already.
    Object.assign(this.#readline, { prevRows: 0 }).prompt(true);
  }

  erase(): void {
    const { rows } = this.#readline.getCursorPos();
    this.terminal.draw(`${rows ? `\x1b[${rows}A` : ""}\r\x1b[J`);
    this.#drawn = false;
  }

  #submit(): void {
    const { text } = this;
    this.terminal.setFooter(undefined);
    // Enter would put it into the history.
    if (containsKey(text)) this.clear();
    this.#readline.write("", { name: "return" });
    this.terminal.note(`${this.prompt}${redactKeys(text)}`);
    this.onLine(text);
  }
}
