import type { Emit } from "../protocol/events.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";

const ANSWERS = { later: "Not now", go: "Carry it out", more: "Keep planning" } as const;

/** What the user wants after a plan. Without a person it says how to go on. */
export async function offerPlan(
  person: UserPrompter | undefined,
  emit: Emit,
  signal: AbortSignal,
): Promise<keyof typeof ANSWERS> {
  if (!person) emit("warning", { message: `Nothing was changed. To carry the plan out: kolk -r -p "/plan go"` });
  const answer = await person?.choose("Carry out this plan?", Object.values(ANSWERS), signal).catch(() => null);
  return answer === ANSWERS.go ? "go" : answer === ANSWERS.more ? "more" : "later";
}
