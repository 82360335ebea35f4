import type { Candidate } from "./directory.ts";

type Billed = Pick<Candidate, "reference" | "billing">;

/** Such a move needs the user's yes. */
export function leavesMachine(from: Billed, to: Billed): boolean {
  return from.billing === "local" && to.billing !== "local";
}

/** A move as the option of a question. */
export function offerOf(from: Billed, to: Billed): string {
  return `Go on with ${to.reference} (${to.billing}${leavesMachine(from, to) ? "; prompts leave this machine" : ""})`;
}
