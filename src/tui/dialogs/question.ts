import type { EventData } from "../../protocol/events.ts";
import { span } from "../text/row.ts";
import { ChoiceDialog } from "./choice.ts";
import type { Dialog } from "./dialog.ts";
import { SecretDialog } from "./secret.ts";

/** Esc gives null, and never the first option. */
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
