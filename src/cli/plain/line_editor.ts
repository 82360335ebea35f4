import process from "node:process";
import { createInterface, type Interface } from "node:readline";
import { PassThrough, Writable } from "node:stream";
import { containsKey, redactKeys } from "../../protocol/key_redaction.ts";
import type { Action } from "../../tui/keybindings.ts";
import type { Input } from "../../tui/terminal/input_decoder.ts";
import { printable, stripEscapes } from "../../util/text.ts";
import type { Footer, Terminal } from "../terminal.ts";

/** readline edits a single line, so this symbol represents a pasted line break. */
const LINE_BREAK = "␤";

/** Edits a line of input with readline's keys and history. It accepts typing even while it is hidden. */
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

  handle(input: Input, action: Action | undefined): void {
    if (action === "send") return this.#submit();
    if (action === "complete") return this.insert("\t");
    if (input.kind === "text") return this.#readline.write(input.text);
    if (input.kind === "paste") return this.insert(input.text);
    // readline would close on these.
    if (input.kind !== "key" || action === "interrupt" || (action === "deleteOrQuit" && !this.text)) return;
    const modifiers = input.name.split("+");
    const [ctrl, meta, shift] = ["ctrl", "alt", "shift"].map((name) => modifiers.includes(name));
    this.#readline.write("", { name: modifiers.at(-1), ctrl, meta, shift });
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
    // A key must not enter readline's history.
    if (containsKey(text)) this.clear();
    this.#readline.write("", { name: "return" });
    this.terminal.note(`${this.prompt}${redactKeys(text)}`);
    this.onLine(text);
  }
}
