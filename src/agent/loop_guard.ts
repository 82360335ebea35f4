import type { Arguments } from "../protocol/messages.ts";
import { isRecord } from "../util/validate.ts";

const WINDOW = 9;
const LOOKING_TOOLS = ["read", "list", "glob", "grep", "symbols", "bash"];

/** `sent` tells apart the calls whose arguments could not be read. */
type Call = { name: string; args: Arguments; sent?: string };
type Result = { text: string; ok: boolean; changed: readonly string[] };

interface SeenCall {
  key: string;
  result: string;
  /** The call changed something, so an earlier call may now return a different result. */
  progress: boolean;
  /** The call had not been made before. */
  isNew: boolean;
  /** The result differs from that of the same call last time. */
  news: boolean;
}

/** Detects a turn that keeps making the same calls and getting the same results. */
export class LoopGuard {
  #seen: SeenCall[] = [];

  /** Whether this would be the third time, with nothing new since the second. */
  wouldLoop(call: Call): boolean {
    const key = keyOf(call);
    const [second, first] = this.#seen.flatMap((seen, index) => seen.key === key ? [index] : []).reverse();
    if (first === undefined || second === undefined || this.#seen[second]?.news || this.#isExcused(call, second)) {
      return false;
    }
    return this.#seen.length - first <= WINDOW || this.#hasCycledTwice(first, second);
  }

  /** Returns true if the same call had this result before, and nothing has happened since. */
  record(call: Call, result: Result): boolean {
    const key = keyOf(call);
    const { text } = result;
    const earlier = this.#seen.findLastIndex((seen) => seen.key === key);
    const before = this.#seen[earlier]?.result;
    const same = before !== undefined && withoutTimings(before) === withoutTimings(text);
    const stale = same && !this.#isExcused(call, earlier);
    const progress = earlier < 0 && (result.changed.length > 0 || (result.ok && mayHaveSideEffects(call)));
    const news = isPoll(call) ? !same || /: running[^\n]*\]$/.test(text) : earlier >= 0 && !same;
    this.#seen = [...this.#seen.slice(1 - 2 * WINDOW), { key, result: text, progress, isNew: earlier < 0, news }];
    return stale;
  }

  reset(): void {
    this.#seen = [];
  }

  /** Waiting is not a loop while the awaited job makes progress, and nor is a look that is repeated between new steps. */
  #isExcused(call: Call, last: number): boolean {
    const waits = call.name === "bash" && /^sleep [\d.]+[sm]?$/.test(String(call.args.command).trim());
    const looks = LOOKING_TOOLS.includes(call.name) && !mayHaveSideEffects(call);
    return isPoll(call) ||
      this.#seen.slice(last + 1).some(({ progress, isNew, news }) => progress || (waits && news) || (looks && isNew));
  }

  /** Detects a cycle that is too long to appear three times in the window. */
  #hasCycledTwice(first: number, second: number): boolean {
    const lap = (from: number, to?: number): string => this.#seen.slice(from, to).map(({ key }) => key).join("\n");
    return lap(first, second) === lap(second);
  }
}

function isPoll({ name, args }: Call): boolean {
  return name === "job" && args.action === "output";
}

const READ_ONLY_COMMAND =
  /^\s*(?:$|(?:echo|printf|true|sleep|cd|pwd|ls|cat|head|tail|wc|grep|rg|which|git (?:status|diff|log|show))\b[^>]*$)/;

/** Git does not see a package installed or a server started, and outside a repository it sees nothing. */
export function mayHaveSideEffects({ name, args }: Call): boolean {
  if (name.startsWith("mcp__")) return true;
  return name === "bash" && !String(args.command).split(/[;&|\n]/).every((part) => READ_ONLY_COMMAND.test(part));
}

/** The order of the arguments does not matter. */
function keyOf({ name, args, sent }: Call): string {
  const sorted = (_: string, value: unknown): unknown =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1)) : value;
  return name + (sent ?? JSON.stringify(args, sorted));
}

const TIMINGS = [
  /\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,]*Z?/,
  /\b\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?|\.\d+|<[\d:?]+)/,
  /\b\d+(?:\.\d+)? ?(?:\w{1,12}\/s(?:ec)?|s\/it|user|system|%CPU)\b/,
  /\b(?:\d+[hm] ?)*\d+(?:[.,]\d+)? ?(?:[nuµμm]?s|m?secs?|(?:milli)?seconds?|mins?|minutes?)\b/,
  /\b(?:duration|elapsed|time|took|real|user|sys)(?:_?ms)?["':= \t]{1,8}\d[\w:.,]*/,
];
const ANY_TIMING = new RegExp(TIMINGS.map(({ source }) => source).join("|"), "gi");

export function withoutTimings(text: string): string {
  return text.replace(ANY_TIMING, "<time>");
}
