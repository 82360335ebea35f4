import type { Limit, LimitKind } from "../../protocol/limit.ts";
import type { Candidate } from "../../providers/registry.ts";
import type { Pause } from "../../store/pauses.ts";
import { timeOfDay } from "../../util/time.ts";
import type { Alternatives } from "./alternatives.ts";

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

export interface PauseDetails {
  found: Alternatives & { ratings: ReadonlyMap<string, number> };
  /** When the session will retry automatically, if it will. */
  wakesAt: number | undefined;
  needsYes(next: Candidate): boolean;
  /** Formats a slash command as the user would enter it from here. */
  spell(command: string): string;
  now: number;
}

/** Such as "the account's quota, which resets at 14:00". */
export function causeOf({ kind, resetsAt = 0 }: Limit, now: number): string {
  return `${LIMIT_NAMES[kind]}${resetsAt > now ? `, which resets at ${timeOfDay(resetsAt, now)}` : ""}`;
}

export function describeStop({ stopped, limit }: Stop, now: number): string {
  const lifts = limit.resetsAt && limit.resetsAt > now ? ` The limit resets at ${timeOfDay(limit.resetsAt, now)}.` : "";
  return `${stopped.reference} was stopped by ${LIMIT_NAMES[limit.kind]}.${lifts}\n${limit.message}`;
}

/** Describes what stopped the turn, how to resume it, and which other models could continue it. */
export function describePause(
  { stopped, limit }: Pause,
  { found: { chain, skipped, ratings }, wakesAt, needsYes, spell, now }: PauseDetails,
): string {
  const lifts = (limit.resetsAt ?? 0) > now;
  const kept = wakesAt
    ? `The turn is paused, and will resume automatically ${
      lifts ? "then" : `if the limit has reset by ${timeOfDay(wakesAt, now)}`
    }. /resume retries now.`
    : `The turn is paused: ${spell("/resume")} resumes it.`;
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
    : "of these that you have configured and";
  const advice = unasked
    ? `${spell("/continue")} switches to the first ${which} that is available, and /continue <n> to a specific one:`
    : `${spell("/continue <n>")} switches to one of these${isLocal ? ", and prompts then leave this machine" : ""}:`;
  const others = options.length
    ? [advice, ...options]
    : ["No equivalent model is configured. Choose another with /model, then run /resume."];
  const more = skipped.length > MAX_SKIPPED ? [`  and ${skipped.length - MAX_SKIPPED} more`] : [];
  return [
    describeStop({ stopped, limit }, now),
    kept,
    ...others,
    ...skipped.length ? ["Skipped:", ...skipped.slice(0, MAX_SKIPPED).map(({ name, why }) => `  ${name}: ${why}`)] : [],
    ...more,
  ].join("\n");
}
