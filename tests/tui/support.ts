import assert from "node:assert/strict";
import { Emulator } from "../../scripts/terminal/emulator.ts";
import { KOLK, type Scratch } from "../support/scratch.ts";
import { MODEL, sse } from "../support/scripted_model.ts";

export const [ESC, UP, DOWN, PAGE_UP, SHIFT_TAB] = ["\x1b", "\x1b[A", "\x1b[B", "\x1b[5~", "\x1b[Z"];
export const ctrl = (letter: string) => String.fromCharCode(letter.toUpperCase().charCodeAt(0) - 64);
export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
export const mouse = (button: number, x: number, y: number, final = "M") => `\x1b[<${button};${x + 1};${y + 1}${final}`;

export class Ui extends Emulator {
  constructor(s: Scratch, command: string[], size: { columns?: number; rows?: number } = {}) {
    super(command, { cwd: s.cwd, env: s.env, ...size });
    s.after(() => this.close());
  }

  /** The composer's rows, which lie between the last two rules. */
  get draft(): string {
    const rules = this.lines.flatMap((line, y) => line.startsWith("──") ? y : []);
    return this.lines.slice(rules.at(-2)! + 1, rules.at(-1)).map((line) => line.slice(2)).join("\n");
  }

  /** Enter comes by itself, since text after it in one read would count as a paste. */
  async send(text: string) {
    await this.type(text);
    await this.shows(() => this.draft.replaceAll("\n", " ").includes(text.slice(-20)));
    await this.type("\r");
    await this.shows(() => !this.draft.includes(text.slice(-20)));
  }

  /** Answers a dialog as a user would: after reading it. */
  async answer(text: string, keys: string) {
    await this.shows(text);
    await pause(450);
    await this.type(keys);
  }

  gone(text: string) {
    return this.shows(() => !this.text.includes(text));
  }

  idle() {
    return this.shows(() => this.text.includes("Ask for a change") && !/ s · Esc/.test(this.text));
  }

  get clipboard(): string | undefined {
    const copied = this.output.split("\x1b]52;c;").slice(1).at(-1)?.split("\x07")[0];
    return copied && new TextDecoder().decode(Uint8Array.fromBase64(copied));
  }

  assertGivenBack() {
    const { buffer, modes } = this.terminal;
    assert.deepEqual(
      [buffer.active.type, modes.mouseTrackingMode, modes.bracketedPasteMode, modes.wraparoundMode],
      ["normal", "none", false, true],
    );
    assert.ok(this.output.lastIndexOf("\x1b[?25h") > this.output.lastIndexOf("\x1b[?25l"), "the cursor is hidden");
  }
}

export async function open(s: Scratch, args: string[] = [], size = {}): Promise<Ui> {
  const ui = new Ui(s, [...KOLK, ...s.flags, ...args], size);
  await ui.shows(new RegExp(`${MODEL}[^]*context`));
  return ui;
}

export const prompts = (s: Scratch): string[] =>
  s.server.messages.filter(({ role }) => role === "user").map(({ content }) => content);

/** A reply that comes piece by piece, as the test says. */
export function liveReply() {
  let controller: ReadableStreamDefaultController<Uint8Array>;
  const response = new Response(new ReadableStream({ start: (given) => void (controller = given) }));
  const put = (text: string) => controller.enqueue(new TextEncoder().encode(text));
  return {
    response,
    say: (content: string) => put(sse({ choices: [{ delta: { content } }] })),
    end: () => (put(`${sse({ choices: [{ delta: {}, finish_reason: "stop" }] })}data: [DONE]\n\n`), controller.close()),
  };
}
