import type { Node } from "web-tree-sitter";
import { ancestorsOf, type Definition, type Reference } from "../../../code/model.ts";
import { parserFor } from "../../../code/parser.ts";
import { byteLength } from "../../../protocol/text.ts";
import type { ProjectCode } from "../project_code.ts";
import type { Lines, TestFailure } from "../ranking.ts";
import { type FailedTest, readFailure } from "./failed_tests.ts";

const TOTAL_BYTES = 1500;
const MAX_TESTS = 3;
/** A test up to this size is quoted whole. */
const WHOLE_BYTES = 600;
/** Below this, another test would be cut to nothing of use. */
const MIN_BYTES = 300;
const STATEMENT_LINES = 12;
const MAX_ROWS = 2;
const MAX_LINE = 240;

/** The source of the first few failing tests. A long one is cut to its failing assertion and what that depends on. */
export async function failingTests(
  project: ProjectCode,
  failure: TestFailure,
): Promise<{ path: string; code: string }[]> {
  const { tests, message } = await readFailure(project, failure);
  const quoted = new Map<string, Quote>();
  const used = (): number => [...quoted.values()].reduce((sum, { bytes }) => sum + bytes, 0);
  for (const test of tests.slice(0, MAX_TESTS)) {
    if (TOTAL_BYTES - used() < MIN_BYTES) break;
    const text = project.text(test.path) ?? "";
    const quote = quoted.getOrInsertComputed(test.path, () => new Quote(text.split("\n")));
    for (const lines of await partsOf(project, test, message)) quote.add(lines, TOTAL_BYTES - used());
  }
  return [...quoted].map(([path, { code }]) => ({ path, code })).filter(({ code }) => code);
}

/** Chosen lines of one file. */
class Quote {
  readonly #chosen = new Map<number, string>();
  bytes = 0;

  constructor(private readonly lines: readonly string[]) {}

  /** Takes all of these lines, or none if they do not fit. */
  add([first, last]: Lines, room: number): void {
    const added = this.lines.slice(first - 1, last)
      .map((text, index) => ({
        line: first + index,
        text: text.length > MAX_LINE ? `${text.slice(0, MAX_LINE).toWellFormed()}…` : text,
      }))
      .filter(({ line }) => !this.#chosen.has(line));
    const bytes = added.reduce((sum, { text }) => sum + byteLength(text) + 1, 0);
    if (bytes > room) return;
    this.bytes += bytes;
    for (const { line, text } of added) this.#chosen.set(line, text);
  }

  get code(): string {
    const chosen = [...this.#chosen].sort(([a], [b]) => a - b);
    return chosen.map(([line, text], index) => {
      const skipped = index ? this.lines.slice(chosen[index - 1]![0], line - 1) : [];
      return skipped.join("").trim() ? `${/^\s*/.exec(text)?.[0]}...\n${text}` : text;
    }).join("\n");
  }
}

/** What to quote of a test, the most needed first. */
async function partsOf(project: ProjectCode, test: FailedTest, message: string): Promise<Lines[]> {
  const { path, definition, lines: [first, last], line: failed } = test;
  const text = project.text(path) ?? "";
  const lines = text.split("\n");
  const references = await project.references(path);
  const fixtures = ((await project.outline(path))?.definitions ?? []).filter((one) => isFixture(one, definition));
  const parser = await parserFor(path, text);
  const parts = parser?.withTree(text, (root) => {
    const statementAt = (line: number): Lines => statementIn(root, line, lines[line - 1] ?? "", test);
    const rowsIn = (range: Lines): Lines[] => failedRows(lines, range, message).map(statementAt);
    const isShort = definition && byteLength(lines.slice(first - 1, last).join("\n")) <= WHOLE_BYTES;
    const head = definition ? [headOf(definition)] : [];
    const own = isShort
      ? [test.lines]
      : failed
      ? [statementAt(failed), ...head, ...rowsIn([first, failed - 1])]
      : [...head, ...rowsIn(test.lines), ...lines.slice(first - 1, last).map((_, i) => statementAt(first + i))];
    if (!isShort && failed) {
      own.push(...dependencies(references, lines, own[0]!, definition ? first : 1, statementAt));
    }
    const names = new Set(own.flatMap((range) => namesIn(references, range)));
    const usedFixtures = fixtures.filter((one) => names.has(one.name) || isSetUp(one)).flatMap((one): Lines[] => {
      if (one.last - one.first < STATEMENT_LINES) return [[one.first, one.last]];
      const rows = one.kind === "variable" ? rowsIn([one.first, one.last]) : [];
      return rows.length ? [[one.first, one.first], ...rows] : [];
    });
    return [...own, ...usedFixtures];
  });
  return [...parts ?? [], ...failed ? [[failed, failed] as Lines] : []];
}

function headOf({ first, decorators }: Definition): Lines {
  const line = Math.max(first, (decorators.at(-1)?.last ?? 0) + 1);
  return [line, line];
}

function isFixture(one: Definition, test: Definition | undefined): boolean {
  const scopes = test ? ancestorsOf(test) : [];
  return one !== test && one.kind !== "block" && !scopes.includes(one) && (!one.parent || scopes.includes(one.parent));
}

function isSetUp({ name, parent }: Definition): boolean {
  return !!parent && /^set_?up/i.test(name);
}

/** The widest short construct that starts on this line or, for a line inside a call or a literal, around it. */
function statementIn(root: Node, line: number, text: string, { definition }: FailedTest): Lines {
  let found: Lines = [line, line];
  let node = root.descendantForPosition({ row: line - 1, column: Math.max(0, text.search(/\S/)) });
  for (; node?.parent; node = node.parent) {
    const [first, last] = [node.startPosition.row + 1, node.endPosition.row + 1];
    const isBody = /block|body|statement_list|compound_statement/.test(node.type);
    if (isBody || last - first >= STATEMENT_LINES || first === definition?.first) {
      // In Go the line that fails is the report, and the condition above it is the assertion.
      const guard = node.parent.type === "block" ? node.parent.parent : node.parent;
      const top = guard?.type === "if_statement" ? guard.startPosition.row + 1 : 0;
      return isBody && top && line - top <= 3 && last - line <= 3 ? [top, guard!.endPosition.row + 1] : found;
    }
    if (first === line || !/list|array|literal_value|dictionary|tuple/.test(node.type) || /argument/.test(node.type)) {
      found = [first, last];
    } else break;
  }
  return found;
}

/** The rows of a table of cases whose strings the failure repeats. Go writes a subtest's name with underscores. */
function failedRows(lines: readonly string[], [first, last]: Lines, message: string): number[] {
  const rows = lines.slice(first - 1, last).map((text, index) => {
    const isRow = /^\s*(?:[{[("'`]|pytest\.param|\w+:\s)/.test(text);
    const strings = isRow ? [...text.matchAll(/(["'`])(.+?)\1/g)].map((match) => match[2]!) : [];
    const repeated = strings.filter((one) => message.includes(one) || message.includes(`/${one.replaceAll(" ", "_")}`));
    return { line: first + index, score: repeated.join("").length * repeated.length / (strings.length || 1) };
  });
  const best = rows.reduce((most, { score }) => Math.max(most, score), 3);
  return rows.filter(({ score }) => score >= best).slice(0, MAX_ROWS).map(({ line }) => line);
}

/** The statements above an assertion that set or change what it uses, the nearest first. */
function dependencies(
  references: readonly Reference[],
  lines: readonly string[],
  assertion: Lines,
  top: number,
  statementAt: (line: number) => Lines,
): Lines[] {
  const needed = new Set(namesIn(references, assertion));
  const found: Lines[] = [];
  for (let line = assertion[0] - 1; line >= top; line--) {
    const text = lines[line - 1] ?? "";
    const assigned = /^([^=(]*?)(?::?=(?![=>])| in | of )/.exec(text)?.[1] ?? / as (\w+):/.exec(text)?.[1];
    const changed = /^\s*(?:await )?((?:self\.|this\.)?\w+)[.[]/.exec(text)?.[1];
    const targets = (assigned ?? changed)?.match(/\w+/g)?.filter((name) => !/^(?:self|this|t|_|assert)$/.test(name));
    if (!targets?.some((name) => needed.has(name)) || (!assigned && /assert|expect|should|require/i.test(text))) {
      continue;
    }
    const statement = statementAt(line);
    // What was there before a plain assignment no longer matters.
    if (assigned && !/[.[+-]/.test(assigned)) targets.forEach((name) => needed.delete(name));
    for (const name of namesIn(references, statement)) if (!targets.includes(name)) needed.add(name);
    found.push(statement);
  }
  return found;
}

function namesIn(references: readonly Reference[], [first, last]: Lines): string[] {
  return references.filter(({ line }) => line >= first && line <= last).map(({ name }) => name);
}
