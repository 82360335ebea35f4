import type { EventData } from "../../protocol/events.ts";
import { Draft } from "../composer/draft.ts";
import type { Action } from "../keybindings.ts";
import type { Input } from "../terminal/input_decoder.ts";
import type { Frame } from "../terminal/tty.ts";
import { clipped, span } from "../text/row.ts";
import { wrap } from "../text/wrap.ts";
import { ChoiceDialog } from "./choice.ts";
import { type Dialog, editLine } from "./dialog.ts";

/** Esc answers null, never the first option. */
export function questionDialog(
  { question, options, secret }: EventData<"question.asked">,
  answer: (answer: string | null) => void,
): Dialog {
  if (secret) return new SecretDialog(question, answer);
  return new ChoiceDialog(
    [span(question, { role: "warn", bold: true })],
    options.map((label, index) => ({
      label,
      key: index < 9 ? String(index + 1) : undefined,
      pick: () => answer(label),
    })),
    () => answer(null),
    "Enter or a digit picks · Esc dismisses",
  );
}

/** Reads a secret, and shows only a dot for each character. */
class SecretDialog implements Dialog {
  readonly skipsTypingGuard = true;
  readonly #draft = new Draft();

  constructor(private readonly question: string, private readonly answer: (answer: string | null) => void) {}

  handle(input: Input, action: Action | undefined): void {
    if (action === "send") this.answer(this.#draft.text);
    else if (action === "escape") this.answer(null);
    else editLine(this.#draft, input, action);
  }

  frame(width: number, height: number): Frame {
    const title = wrap([span(this.question, { role: "warn", bold: true })], width).slice(0, Math.max(1, height - 2));
    const dots = "•".repeat(Math.max(0, Math.min(this.#draft.text.length, width - 1)));
    const hint = { spans: clipped([span("(hidden) Enter submits · Esc cancels", "dim")], width) };
    return { rows: [...title, { spans: [span(dots)] }, hint], cursor: { x: dots.length, y: title.length } };
  }
}
