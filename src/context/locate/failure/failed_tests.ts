import { ancestorsOf, type Definition, definitionAt } from "../../../code/definitions.ts";
import { isTestFile } from "../../../code/file_names.ts";
import { languageOf } from "../../../code/language.ts";
import { basename } from "../../../platform/paths.ts";
import { stripEscapes } from "../../../util/text.ts";
import type { ProjectCode } from "../project_code.ts";
import { parseStackFrames } from "../stack_frames.ts";
import type { LineRange, TestFailure } from "../types.ts";

export interface FailedTest {
  path: string;
  /** This is undefined for a plain script. */
  definition: Definition | undefined;
  lines: LineRange;
  /** The line that failed, if the output names it. */
  line: number | undefined;
}

/** The parsed output of a failed test run. */
export interface FailureReport {
  tests: FailedTest[];
  /** The frames that are not in test code. */
  frames: ProjectFrame[];
  /** The output without its passing tests. */
  message: string;
}

const MAX_TESTS = 8;
const MAX_TEST_FILES = 400;
/** In a plain script, this many lines above the failing one count as the test. */
const SCRIPT_LINES = 12;
const PASSED = /^\s*(?:ok \d|ok\s|[✔✓√▶] |--- PASS|=== RUN|PASS\b|# Subtest)|\.\.\. ok$| PASSED\b/;
const FAILED = /\b(?:FAIL(?:ED)?|ERROR|Fail(?:ed|ure))\b|^\s*(?:not ok|[✖✘●×]|\d+\)|_{3,}|----) /;
const MAX_LINE = 500;
const MAX_FRAMES = 200;
const DEPENDENCY = /(?:^|\/)(?:node_modules|(?:site|dist)-packages|python3[\d.]*|pkg\/mod|rustc|\.cargo|gems)\//;
/** Matches a line that starts a new failure. */
const BOUNDARY = /^\s*(?:Traceback \(|_{3,} |(?:FAIL|ERROR|not ok|✖|●|--- FAIL|panic|\d+\)):? |---- |={5,})/;
/** The locations under this heading belong to warnings, not to failures. */
const WARNINGS = /^=+ warnings summary/;

export async function readFailure(project: ProjectCode, { output }: TestFailure): Promise<FailureReport> {
  const lines = stripEscapes(output).split(/\r?\n/).filter((line) => !PASSED.test(line));
  const tests: FailedTest[] = [];
  const frames: ProjectFrame[] = [];
  for (const frame of await projectFrames(project, lines)) {
    const outline = await project.outline(frame.path);
    const inner = outline && definitionAt(outline, frame.line);
    if (project.text(frame.path) === undefined) continue;
    if (isTestCode(frame.path, inner)) tests.push(testAround(frame, inner));
    else frames.push(frame);
  }
  const cases = tests.filter(({ definition }) => definition && isTestCase(definition));
  const named = cases.length ? [] : await testsNamedIn(project, lines);
  const found = cases.length ? cases : [...named, ...tests];
  // Node prints the line where a test starts as well as the line where it failed.
  const best = [...Map.groupBy(found, ({ path, lines }) => `${path}:${lines[0]}`).values()]
    .flatMap((same) => same.find(({ line, lines }) => line !== lines[0]) ?? { ...same[0]!, line: undefined });
  // A suite fails along with its test, so only the innermost failures are kept.
  const innermost = best.filter(({ definition }) =>
    !best.some((other) => definition && other.definition && ancestorsOf(other.definition).includes(definition))
  );
  return { tests: innermost.slice(0, MAX_TESTS), frames, message: lines.join("\n") };
}

/** The lines of source code that the request names, as in `cart.py:12`. Those in the failure may just be pasted. */
export async function linesNamedIn(
  project: ProjectCode,
  request: string,
  { frames }: FailureReport,
): Promise<ProjectFrame[]> {
  return (await projectFrames(project, request.split(/\r?\n/))).filter(({ path, line }) =>
    !isTestCode(path) && !frames.some((frame) => frame.path === path && frame.line === line)
  );
}

/** Rust keeps its unit tests in the source file. */
export function isTestCode(path: string, definition?: Definition): boolean {
  if (isTestFile(path)) return true;
  return !!definition && path.endsWith(".rs") &&
    [...ancestorsOf(definition), definition].some(({ kind, name }) => kind === "module" && /^tests?$/.test(name));
}

/** Distinguishes a test from a helper that tests call. */
function isTestCase({ kind, name, decorators }: Definition): boolean {
  return kind === "block" || (kind === "function" && (/^(?:test|Example|Fuzz)/i.test(name) || decorators.length > 0));
}

function testAround({ path, line }: ProjectFrame, inner: Definition | undefined): FailedTest {
  const around = inner ? [...ancestorsOf(inner), inner] : [];
  const definition = around.findLast(({ kind }) => kind === "block") ?? around.find(({ kind }) => kind === "function");
  const lines: LineRange = definition ? [definition.first, definition.last] : [Math.max(1, line - SCRIPT_LINES), line];
  return { path, definition, lines, line };
}

/** Finds tests by name when no frame points to them, as after a timeout or with a truncated stack. */
async function testsNamedIn(project: ProjectCode, lines: readonly string[]): Promise<FailedTest[]> {
  // Mocha continues a test's title on the lines below its number.
  const headings = lines.filter((line, index) =>
    FAILED.test(line) || (line.endsWith(":") && lines.slice(Math.max(0, index - 4), index).some((l) => FAILED.test(l)))
  ).slice(0, 100).join("\n");
  const words = new Set(headings.match(/\w{3,}/g));
  const isMentioned = (path: string): number => Number(words.has(/(\w+)\.[^/]+$/.exec(path)?.[1] ?? ""));
  const paths = (await project.paths()).filter((path) => isTestFile(path) && languageOf(path))
    .sort((a, b) => isMentioned(b) - isMentioned(a)).slice(0, MAX_TEST_FILES);
  const found: { test: FailedTest; length: number }[] = [];
  for (const path of words.size ? paths : []) {
    const declared = project.text(path)?.match(/(?<=\(["'`])[^"'`\n]{4,}|\w{5,}(?=[( \n])/g) ?? [];
    if (!declared.some((title) => /test|\s/i.test(title) && headings.includes(title))) continue;
    for (const definition of (await project.outline(path))?.definitions ?? []) {
      if (!isTestCase(definition) || definition.children.some(({ kind }) => kind === "block")) continue;
      const title = titleOf(definition);
      if (definition.kind === "block" ? !headings.includes(title) : !words.has(title)) continue;
      const titles = [...ancestorsOf(definition), definition].map(titleOf).filter((one) => headings.includes(one));
      const test: FailedTest = { path, definition, lines: [definition.first, definition.last], line: undefined };
      found.push({ test, length: titles.join("").length });
    }
  }
  return found.sort((a, b) => b.length - a.length).map(({ test }) => test);
}

/** Returns `adds` for the block `it(adds)`. */
export function titleOf({ kind, name }: Definition): string {
  return kind === "block" ? name.replace(/^[^(]*\(|\)$/g, "") : name;
}

/** A stack frame that points into the project. */
interface ProjectFrame {
  path: string;
  line: number;
  /** The number of project frames between this one and the point of failure. */
  depth: number;
}

/** Returns the project's lines in tracebacks, assertion messages and compile errors, in the order of the output. */
async function projectFrames(project: ProjectCode, lines: readonly string[]): Promise<ProjectFrame[]> {
  const byName = Map.groupBy(await project.paths(), (path) => basename(path));
  const stacks: Omit<ProjectFrame, "depth">[][] = [[]];
  let inWarnings = false;
  for (const text of lines) {
    if (BOUNDARY.test(text)) {
      stacks.push([]);
      inWarnings = WARNINGS.test(text);
    }
    if (inWarnings || /\bwarning:|Warning: /.test(text.slice(0, MAX_LINE))) continue;
    for (const frame of parseStackFrames(text.slice(0, MAX_LINE))) {
      const written = frame.path.replace(/^(?:\.\.?\/)+/, "");
      if (DEPENDENCY.test(written)) continue;
      const path = resolvePath(written, byName.get(basename(written)) ?? [], lines);
      if (path) stacks.at(-1)?.push({ path, line: frame.line });
    }
  }
  return stacks.flatMap((stack) => {
    // Python prints the innermost frame last, and other languages print it first.
    const isReversed = stack[0]?.path.endsWith(".py");
    return stack.map((frame, index) => ({ ...frame, depth: isReversed ? stack.length - 1 - index : index }));
  }).slice(0, MAX_FRAMES);
}

/** Go and Java print a file's name alone, and the package elsewhere in the output. */
function resolvePath(written: string, namesakes: readonly string[], lines: readonly string[]): string | undefined {
  const within = namesakes.filter((path) => `/${written}`.endsWith(`/${path}`)).sort((a, b) => b.length - a.length);
  if (within[0] && written.includes("/")) return within[0];
  const longer = namesakes.filter((path) => path.endsWith(`/${written}`));
  if (within.length + longer.length < 2) return within[0] ?? longer[0];
  const packages = lines.filter((line) => /^FAIL\s|^\s+at /.test(line)).join("\n").replaceAll(".", "/");
  return longer.find((path) => packages.includes(`/${path.split("/").at(-2)}`)) ?? within[0] ?? longer[0];
}
