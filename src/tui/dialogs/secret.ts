import { Draft } from "../composer/draft.ts";
import type { Action } from "../keys.ts";
import type { Input } from "../terminal/input.ts";
import type { Frame } from "../terminal/tty.ts";
import { clipped, span } from "../text/row.ts";
import { wrap } from "../text/wrap.ts";
import { type Dialog, editLine } from "./dialog.ts";

/** Takes a secret, and shows only a dot for each character. */
export class SecretDialog implements Dialog {
  readonly takesAtOnce = true;
  readonly #draft = new Draft();

  constructor(private readonly question: string, private readonly answer: (answer: string | null) => void) {}

  take(input: Input, action: Action | undefined): void {
    if (action === "send") this.answer(this.#draft.text);
    else if (action === "escape") this.answer(null);
    else editLine(this.#draft, input, action);
  }

  frame(width: number, height: number): Frame {
    const title = wrap([span(this.question, { role: "warn", bold: true })], width).slice(0, Math.max(1, height - 2));
    const dots = "•".repeat(Math.max(0, Math.min(this.#draft.text.length, width - 1)));
    const hint = { spans: clipped([span("Enter takes it · Esc dismisses", "dim")], width) };
    return { rows: [...title, { spans: [span(dots)] }, hint], cursor: { x: dots.length, y: title.length } };
  }
}
