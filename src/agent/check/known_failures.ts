import { FUNCTION_WORDS, namesIn, splitIdentifier } from "../../context/tokenizer.ts";
import { basename } from "../../platform/paths.ts";
import type { CheckRun } from "./check_runner.ts";

/** A request that is about a red check, or that carries on from an earlier turn. */
const ABOUT_FAILURES =
  /\b(?:fail\w*|red|green|pass(?:es|ing)?|broke\w*|go on|continue|again|(?:fix|mend|repair) (?:it|that|this|them|those|(?:\w+ ){0,3}(?:tests?|specs?|checks?|ci|lint\w*|build|errors?))|compiles?)\b/i;
const IGNORED_WORDS = new Set(
  FUNCTION_WORDS.concat("test tests spec return returns error fail failed index main".split(" ")),
);

interface Request {
  prompt: string;
  changed: readonly string[];
}

/** Whether every failure is the turn's to fix, so that it makes no difference which were there before. */
export function coversAll(
  { check, output }: Pick<CheckRun, "check" | "output">,
  { prompt, changed }: Request,
): boolean {
  // A configured check that fails silently states a goal, and leaves nothing to compare.
  const isGoal = !check.detected && /^\[Exit code \d+\.\]$/.test(output.trim());
  return isGoal || ABOUT_FAILURES.test(prompt) || check.command.split(/\s+/).some((word) => changed.includes(word));
}

/** Returns the failures that predate the turn and are unrelated to its request and its changes. */
export function outsideRequest(
  failures: readonly string[],
  known: readonly string[],
  { prompt, changed }: Request,
): string[] {
  const subjects = new Set(wordsOf([prompt, ...changed.map((path) => basename(path))].join(" ")));
  return failures.filter((name) => known.includes(name) && !wordsOf(name).some((word) => subjects.has(word)));
}

function wordsOf(text: string): string[] {
  // Splitting alone would keep "OAuth" from matching "oauth".
  return namesIn(text.replace(/\.\w{1,4}\b/g, " ")).flatMap((name) => [name.toLowerCase(), ...splitIdentifier(name)])
    .filter((word) => /^[a-z]{3}|[^\0-\x7f]/.test(word) && !IGNORED_WORDS.has(word));
}

const ASKS =
  /(?:^|[.,;!?]\s+|\band )(?:please )?(?:why|which|what|where|how many|explain|list|summari[sz]e|(?:tell|show) me)\b/im;
const WANTS_FAILING_TEST =
  /\b(?:write|add|create)(?: [\w-]+){0,3} (?:(?:failing|red)(?: \w+)? (?:tests?|specs?)|(?:tests?|specs?)(?: cases?)? (?:that|which) (?:fails?|reproduces?))\b/i;
const WANTS_CODE_CHANGE =
  /\b(?:fix|mend|repair|resolve|solve|correct|implement|change|update|edit|refactor|rename|remove|make|get|ensure|pass|green|then)\b/i;
const PROHIBITION = /(?:\bnot|n['’]t|\bnever|\bwithout)\b[^.,;!?\n]*/gi;

function wantsCodeChange(request: string): boolean {
  return WANTS_CODE_CHANGE.test(request.replace(PROHIBITION, ""));
}

/** As in "Which tests fail, and why?". */
export function onlyAsks(request: string): boolean {
  return ASKS.test(request) && !wantsCodeChange(request) && !/\b(?:add|write|create)\b/i.test(request);
}

/** As in "Write a failing test for this bug, and do not fix it yet". */
export function wantsOnlyFailingTest(request: string): boolean {
  return WANTS_FAILING_TEST.test(request) && !wantsCodeChange(request);
}
