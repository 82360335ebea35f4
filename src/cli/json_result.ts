import type { TurnOutcome } from "../protocol/events.ts";
import type { Terminal } from "./terminal.ts";

/** Prints the result for `--output-format json`. A run can end in several ways at once, and only the first counts. */
export class JsonResult {
  session: string | null = null;
  #printed = false;

  constructor(private readonly terminal: Terminal) {}

  print(outcome: TurnOutcome): void {
    if (!this.#printed) this.terminal.print(`${JSON.stringify({ session: this.session, ...outcome })}\n`);
    this.#printed = true;
  }
}
