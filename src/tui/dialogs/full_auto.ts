import { span } from "../text/row.ts";
import { ChoiceDialog } from "./choice.ts";

/** Confirms the tier that never asks, which a key could otherwise reach by accident. */
export class FullAutoDialog extends ChoiceDialog {
  constructor(answer: (tier: "ask" | "full-auto" | undefined) => void) {
    super(
      [
        span("Switch to full-auto? ", { role: "warn", bold: true }),
        span("Edits and commands then run without asking."),
      ],
      [
        { key: "n", label: "No, go back to ask", pick: () => answer("ask") },
        { key: "y", label: "Yes, until kolk exits", isPersistent: true, pick: () => answer("full-auto") },
      ],
      () => answer(undefined),
      "Esc stays in plan mode",
    );
  }
}
