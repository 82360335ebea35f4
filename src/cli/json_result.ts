import type { TurnOutcome } from "../protocol/events.ts";
import type { Terminal } from "./terminal.ts";

/** The one object of `--output-format json`. A run can end in several ways at once, and the first one counts. */
export class JsonResult {
  session: string | null = null;
  #printed = false;

  constructor(private readonly terminal: Terminal) {}

  print(outcome: TurnOutcome): void {
    if (!this.#printed) this.terminal.answer(`${JSON.stringify({ session: this.session, ...outcome })}\n`);
    this.#printed = true;
  }
}
