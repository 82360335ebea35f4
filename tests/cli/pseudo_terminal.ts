import { RELAY } from "../../scripts/terminal/emulator.ts";
import { stripEscapes } from "../../src/util/text.ts";
import { type Scratch, until } from "../support/scratch.ts";

/** A program on a real pseudo-terminal, and the user in front of it. */
export class PseudoTerminal {
  readonly #child: Deno.ChildProcess;
  readonly #keys: WritableStreamDefaultWriter<Uint8Array>;
  #output = "";
  #seen = 0;
  #code: number | undefined;

  constructor(s: Scratch, command: string[]) {
    this.#child = new Deno.Command("python3", {
      args: [RELAY, "80", "24", ...command],
      cwd: s.cwd,
      env: { ...s.env, TERM: "xterm" },
      clearEnv: true,
      stdin: "piped",
      stdout: "piped",
    }).spawn();
    this.#keys = this.#child.stdin.getWriter();
    const ended = this.#watch();
    s.after(async () => {
      if (this.#code === undefined) this.#child.kill("SIGKILL");
      await ended;
    });
  }

  /** All that was written, escape sequences included. */
  get output(): string {
    return this.#output;
  }

  async type(keys: string): Promise<void> {
    await this.#keys.write(new TextEncoder().encode(keys));
  }

  /** Waits for this text to come after the text last waited for, and then types. */
  async on(text: string, keys = ""): Promise<void> {
    const find = () => stripEscapes(this.#output).indexOf(text, this.#seen);
    await until(text, () => find() >= 0).catch((error) => {
      throw new Error(`${error.message} in:\n${stripEscapes(this.#output)}`);
    });
    this.#seen = find() + text.length;
    if (keys) await this.type(keys);
  }

  close(): Promise<void> {
    return this.#keys.close();
  }

  async exitCode(): Promise<number | undefined> {
    await until("the exit", () => this.#code !== undefined);
    return this.#code;
  }

  async #watch(): Promise<void> {
    for await (const text of this.#child.stdout.pipeThrough(new TextDecoderStream())) this.#output += text;
    this.#code = (await this.#child.status).code;
  }
}
