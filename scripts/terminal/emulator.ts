// A program on a real pseudo-terminal, with xterm.js for its screen: for tests, benchmarks and pictures.
import xterm from "@xterm/headless";
import { fileURLToPath } from "node:url";
import { charWidth } from "../../src/tui/text/row.ts";

export const RELAY = fileURLToPath(new URL("on_terminal.py", import.meta.url));

export interface EmulatorOptions {
  cwd: string;
  env: Record<string, string>;
  columns?: number;
  rows?: number;
}

export class Emulator {
  readonly terminal: xterm.Terminal;
  /** The program's exit code. */
  readonly exited: Promise<number>;
  /** All that it wrote, escape sequences included. */
  output = "";
  /** Hears output as it arrives, before the screen has it. */
  onOutput: ((text: string) => void) | undefined;
  readonly #child: Deno.ChildProcess;
  readonly #keys: WritableStreamDefaultWriter<Uint8Array>;
  readonly #watchers = new Set<() => void>();

  constructor(command: string[], { cwd, env, columns = 80, rows = 24 }: EmulatorOptions) {
    this.terminal = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
    useCurrentWidths(this.terminal);
    const [host, ...args] = Deno.build.os === "windows"
      ? ["conhost.exe", "--headless", "--width", String(columns), "--height", String(rows), ...command]
      : ["python3", RELAY, String(columns), String(rows), ...command];
    const place = { cwd, env: { TERM: "xterm-256color", ...env }, clearEnv: true };
    this.#child = new Deno.Command(host, { args, ...place, stdin: "piped", stdout: "piped" }).spawn();
    this.#keys = this.#child.stdin.getWriter();
    this.terminal.onData((answer) => void this.type(answer));
    this.exited = this.#watch();
  }

  get lines(): string[] {
    const { active } = this.terminal.buffer;
    return Array.from(
      { length: this.terminal.rows },
      (_, y) => active.getLine(active.baseY + y)?.translateToString().trimEnd() ?? "",
    );
  }

  get text(): string {
    return this.lines.join("\n");
  }

  /** Keys for a program that has ended are dropped, as a terminal drops them. */
  async type(keys: string): Promise<void> {
    await this.#keys.write(new TextEncoder().encode(keys)).catch(() => {});
  }

  resize(columns: number, rows: number): Promise<void> {
    this.terminal.resize(columns, rows);
    return this.type(`\0${columns} ${rows}\0`);
  }

  /** Waits until the screen shows this, and fails with the screen if it never does. */
  shows(wanted: string | RegExp | (() => boolean), limitMs = 30_000): Promise<void> {
    const isThere = typeof wanted === "function"
      ? wanted
      : () => typeof wanted === "string" ? this.text.includes(wanted) : wanted.test(this.text);
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const look = (): void => void (isThere() && resolve());
    const timer = setTimeout(() => reject(new Error(`The screen never showed ${wanted}:\n${this.text}`)), limitMs);
    this.#watchers.add(look);
    look();
    return promise.finally(() => (clearTimeout(timer), this.#watchers.delete(look)));
  }

  /** Closes the terminal, as its window's button does. */
  async close(): Promise<number> {
    await this.#keys.close().catch(() => {});
    return await this.exited;
  }

  async #watch(): Promise<number> {
    for await (const text of this.#child.stdout.pipeThrough(new TextDecoderStream())) {
      this.output += text;
      this.onOutput?.(text);
      this.terminal.write(text, () => this.#watchers.forEach((look) => look()));
    }
    await new Promise<void>((resolve) => this.terminal.write("", resolve));
    return (await this.#child.status).code;
  }
}

/** xterm.js knows Unicode 6, in which emoji are narrow. */
function useCurrentWidths({ unicode }: xterm.Terminal): void {
  const wcwidth = (code: number): 0 | 1 | 2 => charWidth(String.fromCodePoint(code)) as 0 | 1 | 2;
  unicode.register({
    version: "current",
    wcwidth,
    charProperties: (code, before) => wcwidth(code) ? wcwidth(code) << 1 : before & 6 | (before & 6 ? 1 : 0),
  });
  unicode.activeVersion = "current";
}
