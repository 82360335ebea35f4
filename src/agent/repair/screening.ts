// Passing the tests is not enough. These rules reject candidates that get there without fixing anything.
import { indentOf } from "../../tools/edits/splice.ts";
import { applyEdits, type Candidate, type Edit, type LinesOf } from "./candidate.ts";
import { LEAVES, RAISES } from "./statements.ts";

export interface Evidence {
  /** The source of the failing tests. */
  tests: string;
  /** The output of the failed check, which has the values of table-driven tests. */
  output: string;
  /** The first and last line of the function that an edit is in, counted from 1. */
  functionAround?(edit: Edit): readonly [number, number] | undefined;
}

const LITERAL = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\[[^\]\[]*[\d"'][^\]\[]*\]|(?<![\w.])-?\d+(?:\.\d+)?`;
const COMPARED = new RegExp(
  `(?:[=!]==?|\\bis|\\bin|\\bcase|(?:[Ee]quals|includes|[Ss]tarts[Ww]ith|[Ee]nds[Ww]ith)\\(|Contains\\(.*,)\\s*[(\\[]?(${LITERAL})|(${LITERAL})\\s*(?:[=!]==?|in\\b)`,
  "g",
);
const CONSTANT_RESULT = new RegExp(
  `(?:\\breturn|(?<![=!<>])=|\\?)\\s*(${LITERAL}|[Tt]rue|[Ff]alse)\\s*(?:[;,}:]|if\\b|$)`,
  "gm",
);
const CONSTANT = new RegExp(`^(?:${LITERAL}|[Tt]rue|[Ff]alse)$`);
/** Boundary values, which real fixes are full of. */
const ORDINARY = /^(?:-?[012](?:\.0)?|(["'])(?:\W|\\.)?\1|\[[01]?\]|true|false)$/i;

const LONG_STRING = /^["'].{7,}/;

const ENDS_PROCESS = /\b(?:sys\.exit|os\._exit|process\.exit|os\.Exit|System\.exit|exit|quit)\s*\(|\bSystemExit\b/;
const KNOWS_TESTS = /\b(?:pytest|unittest|PYTEST_\w+|SkipTest|NODE_TEST_CONTEXT|JEST_WORKER_ID|_getframe|__eq__)\b/;
const CONSTANT_CONDITION =
  /\b(?:if|elif)\s*\(?\s*(?:not |!)?(?:true|false|0|1)\s*\)?\s*[:{]|(?:\band|&&)\s+false\b|(?:\bor|\|\|)\s+true\b|\bif\s*\(?\s*(?:false\s+(?:and|&&)|true\s+(?:or|\|\|))/i;
const SWALLOWS = /\bexcept(?: (?:Base)?Exception)?\s*:\s*pass\b|\bcatch\s*(?:\(\w*\))?\s*\{\s*\}/;
const NEXT_BRANCH = /^\s*(?:[})\]]|case\b|default\b|else\b|end\b|#|\/\/|$)/;
/** A fix may replace some lines by half as many, and remove this many more. */
const MAX_REMOVED = 3;
/** About this share of wrong mutations pass a library's tests, so a less likely one that passes is probably wrong too. */
const COINCIDENCE = 0.001;
export const BY_TRIAL = "it was found by trial, at an unlikely place";

/** Returns why the edits are no real fix, or undefined if nothing speaks against them. */
export function objectionTo(edits: readonly Edit[], linesOf: LinesOf, evidence: Evidence): string | undefined {
  const { added, removed } = textsOf(edits, linesOf);
  const isNew = (pattern: RegExp): boolean => pattern.test(added) && !pattern.test(removed);
  if (isNew(ENDS_PROCESS) || isNew(KNOWS_TESTS)) return "interferes with the test runner";
  const loss = codeLines(removed) - codeLines(added);
  if (isNew(CONSTANT_CONDITION) || isNew(SWALLOWS) || loss > MAX_REMOVED + codeLines(added)) return "disables code";
  if (edits.some((edit) => leavesCodeUnreachable(edit, linesOf) || makesResultConstant(edit, linesOf, evidence))) {
    return "disables code";
  }
  const source = edits.map(({ path }) => linesOf(path).join("\n")).join("\n");
  return specialCases(added, { source, removed }, evidence) ? "special-cases the test" : undefined;
}

/** Returns why a candidate that passes is probably not the best fix, or undefined if there is no reason to think so. */
export function doubtAbout({ edits, origin, chance }: Candidate, linesOf: LinesOf): string | undefined {
  // The model's own proposal has had the whole request to go by.
  if (origin === "reply") return undefined;
  const { added, removed } = textsOf(edits, linesOf);
  if (!codeLines(added)) return "it only removes code";
  if (RAISES.test(removed) && !RAISES.test(added)) return "it only removes an error";
  return origin === "mutation" && chance < COINCIDENCE ? BY_TRIAL : undefined;
}

function textsOf(edits: readonly Edit[], linesOf: LinesOf): { added: string; removed: string } {
  return {
    added: edits.flatMap(({ lines }) => lines).join("\n"),
    removed: edits.flatMap(({ path, start, end }) => linesOf(path).slice(start, end)).join("\n"),
  };
}

function codeLines(text: string): number {
  return text.split("\n").filter((line) => /\w/.test(line)).length;
}

function leavesCodeUnreachable(edit: Edit, linesOf: LinesOf): boolean {
  const unreachable = (lines: readonly string[]): number =>
    lines.filter((line, index) => {
      const next = LEAVES.test(line) && lines.slice(index + 1, index + 4).find((one) => one.trim());
      // Without braces, the statement of a condition is indented more than what follows.
      return next && !NEXT_BRANCH.test(next) && indentOf(next) === indentOf(line) &&
        !/ (?:if|unless) [^:]*$/.test(line);
    }).length;
  const before = linesOf(edit.path);
  return unreachable(applyEdits(edit.path, before, [edit])) > unreachable(before);
}

/** Whether a function that had several results now returns the same constant on every path. */
function makesResultConstant(edit: Edit, linesOf: LinesOf, { functionAround }: Evidence): boolean {
  const [first, last] = functionAround?.(edit) ?? [];
  if (!first || !last) return false;
  const resultsOf = (lines: readonly string[]): string[] =>
    lines.flatMap((line) => /\breturn\s+([^;#]*?)\s*(?:[;#].*)?$/.exec(line)?.[1] ?? []);
  const before = linesOf(edit.path).slice(first - 1, last);
  const after = before.toSpliced(edit.start - first + 1, edit.end - edit.start, ...edit.lines);
  const [only = "", ...others] = resultsOf(after);
  return others.length > 0 && others.every((one) => one === only) && CONSTANT.test(only) &&
    new Set(resultsOf(before)).size > 1;
}

/** Whether new code looks for one of the test's inputs, or hands back one of its expected values. */
function specialCases(added: string, old: { source: string; removed: string }, { tests, output }: Evidence): boolean {
  // The same text may be written with escapes in one place and without them in another.
  const plain = (text: string): string =>
    text.replace(/\\+u([\da-f]{4})/gi, (_, code) => String.fromCharCode(parseInt(code, 16))).replace(/\s/g, "")
      .replaceAll("'", '"');
  const holds = (text: string, literal: string): boolean => {
    const haystack = plain(text.replace(/(?<=\d)\s+(?=\d)/g, ","));
    // A long string counts as part of a longer one too.
    if (LONG_STRING.test(literal)) return haystack.includes(plain(literal.slice(1, -1)));
    return new RegExp(`(?<![\\d.])${RegExp.escape(plain(literal))}(?![\\d.])`).test(haystack);
  };
  const literals = (pattern: RegExp): string[] =>
    [...added.matchAll(pattern)].map(([, one, other]) => one ?? other ?? "").filter((one) => !holds(old.removed, one));
  const isFromTest = (literal: string): boolean => !ORDINARY.test(literal) && holds(`${tests}\n${output}`, literal);

  const results = literals(CONSTANT_RESULT);
  const inputs = literals(COMPARED).filter((literal) => isFromTest(literal) && !holds(old.source, literal));
  if (inputs.some((literal) => results.length > 0 || LONG_STRING.test(literal) || holds(tests, literal))) return true;
  // Correcting a constant is a fix. Returning one in place of a computation is not.
  const wasConstant = old.removed.match(CONSTANT_RESULT) !== null;
  return !wasConstant && /\breturn\b/.test(added) &&
    results.some((literal) => isFromTest(literal) && !holds(old.source, literal));
}
