import type { Arguments } from "../protocol/messages.ts";
import { isRecord } from "../protocol/validate.ts";

const WINDOW = 9;

type Call = { name: string; args: Arguments };

interface Seen {
  key: string;
  result: string;
  /** After it, an earlier call may well give another result. */
  progress: boolean;
}

/** Notices a turn that makes the same calls and gets the same results. */
export class LoopGuard {
  #seen: Seen[] = [];

  /** Whether this would be the third time, with nothing new since the second. */
  wouldLoop(call: Call): boolean {
    if (isPoll(call)) return false;
    const key = keyOf(call);
    const [second, first] = this.#seen.flatMap((seen, index) => seen.key === key ? [index] : []).reverse();
    if (first === undefined || second === undefined) return false;
    if (this.#seen[first]?.result !== this.#seen[second]?.result) return false;
    if (this.#seen.slice(second + 1).some(({ progress }) => progress)) return false;
    return this.#seen.length - first <= WINDOW || this.#cameRoundTwice(first, second);
  }

  /** Gives true when the result is no news: the same call gave it before, and nothing has happened since. */
  record(call: Call, result: { text: string; changed: readonly string[] }): boolean {
    const key = keyOf(call);
    const text = withoutTimings(result.text);
    const earlier = this.#seen.findLastIndex((seen) => seen.key === key);
    const same = this.#seen[earlier]?.result === text;
    const stale = same && !this.#seen.slice(earlier + 1).some(({ progress }) => progress);
    // Waiting for a job is progress too: the `sleep` between two polls is no loop.
    const progress = isPoll(call) || (earlier < 0 ? result.changed.length > 0 : !same);
    this.#seen = [...this.#seen.slice(1 - 2 * WINDOW), { key, result: text, progress }];
    return stale && !isPoll(call);
  }

  /** Starts afresh, once a person has said to go on. */
  forget(): void {
    this.#seen = [];
  }

  /** A cycle too long to show three times in the window. */
  #cameRoundTwice(first: number, second: number): boolean {
    const lap = (from: number, to?: number): string => this.#seen.slice(from, to).map(({ key }) => key).join("\n");
    return lap(first, second) === lap(second);
  }
}

function isPoll({ name, args }: Call): boolean {
  return name === "job" && args.action === "output";
}

/** The order of the keys makes no other call. */
function keyOf({ name, args }: Call): string {
  const sorted = (_: string, value: unknown): unknown =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1)) : value;
  return name + JSON.stringify(args, sorted);
}

const TIMINGS = [
  /\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,]*Z?/,
  /\b\d{1,2}:\d\d:\d\d(?:[.,]\d+)?/,
  /\b(?:\d+[hm] ?)*\d+(?:[.,]\d+)? ?(?:[nuµμm]?s|m?secs?|(?:milli)?seconds?|mins?|minutes?)\b/,
  /\b(?:duration|elapsed|time|took|real|user|sys)(?:_?ms)?["':= \t]{1,8}\d[\w:.,]*/,
];
const ANY_TIMING = new RegExp(TIMINGS.map(({ source }) => source).join("|"), "gi");

function withoutTimings(text: string): string {
  return text.replace(ANY_TIMING, "<time>");
}
