import { timeOfDay } from "../../util/time.ts";
import type { Limit, LimitKind } from "../../protocol/limit.ts";
import type { Candidate } from "../../providers/registry.ts";
import type { Alternatives } from "./alternatives.ts";
import type { Pause } from "../../store/pauses.ts";

const LIMIT_NAMES: Record<LimitKind, string> = {
  subscription: "the subscription's limit",
  quota: "the account's quota",
  capacity: "a lack of capacity",
  budget: "the budget",
  refusal: "a refusal",
  unreachable: "a server that no longer answers",
};

const MAX_SKIPPED = 6;

/** Which model was stopped, and by what. */
export type Stop = Pick<Pause, "stopped" | "limit">;

export interface PauseDetails extends Alternatives {
  ratings: ReadonlyMap<string, number>;
  /** When the session tries again by itself, if it does. */
  wakesAt: number | undefined;
  needsYes(next: Candidate): boolean;
  /** How a slash command is given from here. */
  spell(command: string): string;
  now: number;
}

/** Such as "the account's quota, which lifts at 14:00". */
export function causeOf({ kind, resetsAt = 0 }: Limit, now: number): string {
  return `${LIMIT_NAMES[kind]}${resetsAt > now ? `, which lifts at ${timeOfDay(resetsAt, now)}` : ""}`;
}

export function describeStop({ stopped, limit }: Stop, now: number): string {
  const lifts = limit.resetsAt && limit.resetsAt > now ? ` It lifts at ${timeOfDay(limit.resetsAt, now)}.` : "";
  return `${stopped.reference} was stopped by ${LIMIT_NAMES[limit.kind]}.${lifts}\n${limit.message}`;
}

/** The one block that says what stopped, what becomes of the turn, and what else could do it. */
export function describePause(
  { stopped, limit }: Pause,
  { chain, skipped, ratings, wakesAt, needsYes, spell, now }: PauseDetails,
): string {
  const lifts = (limit.resetsAt ?? 0) > now;
  const kept = wakesAt
    ? `The turn is kept, and goes on by itself ${
      lifts ? "then" : `if it has lifted by ${timeOfDay(wakesAt, now)}`
    }. /resume tries now.`
    : `The turn is kept: ${spell("/resume")} takes it up.`;
  const options = chain.map(({ reference, billing }, index) => {
    const rating = ratings.get(reference);
    return `  ${index + 1}. ${reference} (${billing}${rating ? `, rated ${rating.toFixed(1)}` : ""})`;
  });
  const unasked = chain.filter((next) => !needsYes(next)).length;
  const isLocal = stopped.billing === "local";
  const which = unasked === chain.length
    ? "of these"
    : isLocal
    ? "local one of these"
    : "of these that you have named and";
  const advice = unasked
    ? `${spell("/continue")} goes on with the first ${which} that takes it, and /continue <n> with that one:`
    : `${spell("/continue <n>")} goes on with that one of these${
      isLocal ? ", and prompts then leave this machine" : ""
    }:`;
  const others = options.length
    ? [advice, ...options]
    : ["Nothing that is set up is its equivalent. /model names any other, and /resume then goes on there."];
  const more = skipped.length > MAX_SKIPPED ? [`  and ${skipped.length - MAX_SKIPPED} more`] : [];
  return [
    describeStop({ stopped, limit }, now),
    kept,
    ...others,
    ...skipped.length
      ? ["Set aside:", ...skipped.slice(0, MAX_SKIPPED).map(({ name, why }) => `  ${name}: ${why}`)]
      : [],
    ...more,
  ].join("\n");
}
