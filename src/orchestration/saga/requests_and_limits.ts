// Interprets a `/saga` request, and decides when a saga must stop.
import type { Settings } from "../../config/schema.ts";
import { plural } from "../../util/text.ts";
import type { LogEntry, Saga } from "./saga_format.ts";

export type SagaLimits = Required<NonNullable<Settings["saga"]>>;

export type SagaRequest =
  | { kind: "needs goal" }
  | { kind: "subcommand" }
  | { kind: "finished" }
  | { kind: "begin"; goal: string }
  | { kind: "advance"; note: string };

export const NO_SAGA =
  "This project has no saga yet. Start one with a goal, for example: /saga port the parser to TypeScript";

/** These only ask to continue. A loop that sends them must not start a new saga after the old one finishes. */
const CONTINUE_WORDS =
  /^(?:please )?(?:continue|go on|keep going|carry on|next(?: chapter)?|resume|again)?(?: please)?$/;
/** Users type these expecting a subcommand, so they must not be taken as a goal or a note. */
const STATUS_WORDS = /^(?:--?)?(?:status|show|log|list|info|progress|help|h|\?)\??$/;
const STOP_WORDS = /^(?:stop|cancel|abort|pause|quit|end|reset|clear)$/;

export function asksForStatus(words: string): boolean {
  return STATUS_WORDS.test(normalize(words));
}

export function limitsIn({ saga = {} }: Settings): SagaLimits {
  const { maxChapters = 15, maxCost = 5, timeoutMinutes = 60, maxFruitless = 3 } = saga;
  return { maxChapters, maxCost, timeoutMinutes, maxFruitless };
}

export function parseSagaRequest(saga: Saga | undefined, words: string): SagaRequest {
  if (asksForStatus(words) || STOP_WORDS.test(normalize(words))) return { kind: "subcommand" };
  const isNews = !CONTINUE_WORDS.test(normalize(words)) && !(saga && isSameWording(words, saga.goal));
  if (saga && !isFinished(saga)) return { kind: "advance", note: isNews ? words : "" };
  if (isNews) return { kind: "begin", goal: words };
  return { kind: saga ? "finished" : "needs goal" };
}

export function isSameWording(one: string, other: string): boolean {
  return normalize(one) === normalize(other);
}

export function isSuccessful({ outcome }: Pick<LogEntry, "outcome">): boolean {
  return outcome === "committed" || outcome === "uncommitted";
}

export function chaptersOf({ log }: Saga): LogEntry[] {
  return log.filter((entry) => isSuccessful(entry) || entry.outcome === "fruitless");
}

export function costOf({ log }: Saga): number {
  return log.reduce((sum, { cost }) => sum + cost, 0);
}

export function whyStopped(saga: Saga, limits: SagaLimits, file: string): string | undefined {
  const chapters = chaptersOf(saga);
  const fruitless = chapters.length - 1 - chapters.findLastIndex(isSuccessful);
  const orAnew = `To start a different goal, rename or delete ${file}.`;
  if (fruitless >= limits.maxFruitless) {
    return `The saga has stopped after ${plural(fruitless, "fruitless chapter")} in a row. To try again, delete ` +
      `those lines from the log in ${file}, or raise saga.maxFruitless in the settings. ${orAnew}`;
  }
  if (chapters.length >= limits.maxChapters) {
    return `The saga has stopped at its limit of ${plural(limits.maxChapters, "chapter")}. ` +
      `To continue, raise saga.maxChapters in the settings. ${orAnew}`;
  }
  const spent = whyOverBudget(costOf(saga), limits);
  return spent && `${spent} ${orAnew}`;
}

/** A free model never exceeds a budget, even a budget of zero. */
export function whyOverBudget(cost: number, { maxCost }: SagaLimits): string | undefined {
  if (!cost || cost < maxCost) return undefined;
  return `The saga has cost $${cost.toFixed(4)}, and its budget is $${maxCost}. ` +
    "To continue, raise saga.maxCost in the settings.";
}

export function isFinished({ log, queued }: Saga): boolean {
  return log.at(-1)?.outcome === "finished" && !queued.length;
}

function normalize(text: string): string {
  return text.normalize().toLowerCase().replace(/\s+/g, " ").replace(/[ .,;:!]+$/, "").trim();
}
