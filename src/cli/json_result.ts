import type { TurnOutcome } from "../protocol/events.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { parseJsonExactly } from "../util/exact_json.ts";
import type { Terminal } from "./terminal.ts";

/** Prints the result for `--output-format json`. A run can end in several ways at once, and only the first counts. */
export class JsonResult {
  session: string | null = null;
  #printed = false;

  constructor(private readonly terminal: Terminal) {}

  /** With `hasSchema`, the result of a turn that reached its end is JSON. */
  print(outcome: TurnOutcome, hasSchema = false): void {
    const isParsed = hasSchema && (outcome.status === "ok" || outcome.status === "needs_approval");
    const structured_output = isParsed ? tryOrUndefined(() => parseJsonExactly(outcome.result)) : undefined;
    const json = JSON.stringify({ session: this.session, ...outcome, structured_output });
    if (!this.#printed) this.terminal.print(`${json}\n`);
    this.#printed = true;
  }
}
