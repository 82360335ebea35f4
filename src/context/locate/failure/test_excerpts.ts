// Quotes failing tests for the model. A long test is cut down to its failing assertion and what that depends on.
import type { Node } from "web-tree-sitter";
import { ancestorsOf, type Definition, type Reference } from "../../../code/definitions.ts";
import { parserFor } from "../../../code/parser.ts";
import { byteLength, wholeCharacters } from "../../../util/text.ts";
import type { ProjectCode } from "../project_code.ts";
import type { LineRange, TestFailure } from "../types.ts";
import { type FailedTest, readFailure } from "./failed_tests.ts";

/** A test of up to this many characters is quoted whole. */
const WHOLE_LENGTH = 600;
/** Longer statements and fixtures are quoted only in single lines. */
const STATEMENT_LINES = 12;
const MAX_ROWS = 2;
const BODY = /block|body|statement_list|compound_statement/;
const COLLECTION = /^(?:list|array|literal_value|dictionary|tuple|object)$/;
const CONTROL = /^(?:for|for_in|while|if|with)_statement$/;
const ASSERTION = /^\s*(?:await )?(?:self\.|this\.)?(?:assert|expect\(|require\.|s?t\.(?!Run|test))|\.should\b/i;
const TOTAL_BYTES = 1500;
const MAX_TESTS = 3;
/** With fewer bytes left, another test would be cut too short to be useful. */
const MIN_BYTES = 300;
const MAX_LINE = 240;

/** Returns the ranges to quote from a test, most important first. `message` is the failure's output. */
export async function relevantLines(project: ProjectCode, test: FailedTest, message: string): Promise<LineRange[]> {
  const text = project.text(test.path) ?? "";
  const references = await project.references(test.path);
  const definitions = (await project.outline(test.path))?.definitions ?? [];
  const parts = (await parserFor(test.path, text))?.withTree(text, (root) => {
    const slice = new TestSlicer(root, text.split("\n"), references, test, message);
    const own = slice.ownLines();
    return [...own, ...slice.fixtures(definitions, own)];
  });
  return [...parts ?? [], ...test.line ? [lineOf(test.line)] : []];
}

/** Finds the statements of a test that its failing assertion depends on. */
class TestSlicer {
  constructor(
    private readonly root: Node,
    private readonly lines: readonly string[],
    private readonly references: readonly Reference[],
    private readonly test: FailedTest,
    private readonly message: string,
  ) {}

  ownLines(): LineRange[] {
    const { definition, lines: [first, last], line: failed } = this.test;
    const head = definition ? [lineOf(Math.max(first, (definition.decorators.at(-1)?.last ?? 0) + 1))] : [];
    if (definition && definition.end - definition.start <= WHOLE_LENGTH) return [[first, last]];
    if (!failed) {
      const statements = this.lines.slice(first - 1, last).map((_, index) => this.#statementAt(first + index));
      return [...head, ...this.#failedRows(first, last), ...statements];
    }
    const assertion = this.#statementAt(failed);
    const needed = [assertion, ...this.#dependencies(assertion)];
    const [own = [], ...others] = needed.map((lines) => [lines, ...this.#controlsAround(lines)]);
    return [...own, ...head, ...this.#failedRows(first, failed - 1), ...others.flat()];
  }

  /** Returns the short helpers and constants that these parts use, and the failing rows of a long table. */
  fixtures(definitions: readonly Definition[], parts: readonly LineRange[]): LineRange[] {
    const { definition: test } = this.test;
    const scopes = test ? ancestorsOf(test) : [];
    const names = new Set(parts.flatMap((lines) => this.#namesIn(lines)));
    return definitions
      .filter((one) => one !== test && !scopes.includes(one) && (!one.parent || scopes.includes(one.parent)))
      .filter(({ name, parent }) => names.has(name) || (parent && /^set_?up/i.test(name)))
      .flatMap(({ kind, first, last }): LineRange[] => {
        if (last - first < STATEMENT_LINES) return [[first, last]];
        return kind === "variable" ? this.#failedRows(first, last) : [];
      });
  }

  /** Returns the largest short construct that starts on or encloses this line. */
  #statementAt(line: number): LineRange {
    let found = lineOf(line);
    for (const node of this.#nodesAround(line)) {
      const [first, last] = linesOfNode(node);
      if (BODY.test(node.type) || last - first >= STATEMENT_LINES || first === this.test.definition?.first) break;
      found = [first, last];
    }
    return found;
  }

  /** Returns the loops and conditions around a statement. In Go, the condition above the report is the assertion. */
  #controlsAround([line]: LineRange): LineRange[] {
    return this.#nodesAround(line).filter(({ type }) => CONTROL.test(type)).map((node): LineRange => {
      const [first, last] = linesOfNode(node);
      return last - first < STATEMENT_LINES / 2 ? [first, last] : lineOf(first);
    }).filter(([first]) => first >= this.test.lines[0]);
  }

  /** Returns the statements above an assertion that set or change what it uses, the nearest first. */
  #dependencies(assertion: LineRange): LineRange[] {
    const needed = new Set([assertion, ...this.#controlsAround(assertion)].flatMap((lines) => this.#namesIn(lines)));
    const found: LineRange[] = [];
    for (let line = assertion[0] - 1; line >= (this.test.definition?.first ?? 1); line--) {
      const text = this.lines[line - 1] ?? "";
      const assigned = /^([^=("'`]*?)(?::?(?<![!<>])=(?![=>])| in | of )/.exec(text)?.[1] ??
        / as (\w+):/.exec(text)?.[1];
      const changed = /^\s*(?:await )?(?:self\.|this\.)?(\w+)[.[]/.exec(text)?.[1];
      const targets = (assigned ?? changed)?.match(/\w+/g)?.filter((name) => !/^(?:self|this|t|_)$/.test(name)) ?? [];
      if (!targets.some((name) => needed.has(name)) || ASSERTION.test(text)) continue;
      const statement = this.#statementAt(line);
      if (statement[0] < line) continue;
      // A plain assignment makes earlier values irrelevant.
      if (assigned && !/[.[+-]/.test(assigned)) targets.forEach((name) => needed.delete(name));
      for (const name of this.#namesIn(statement)) if (!targets.includes(name)) needed.add(name);
      found.push(statement);
    }
    return found;
  }

  /** Returns the rows of a test table whose strings appear in the failure, each with the table's header. */
  #failedRows(first: number, last: number): LineRange[] {
    const rows = this.lines.slice(first - 1, last).map((text, index) => {
      const isRow = /^\s*(?:[{[("'`]|pytest\.param|\w+:\s)/.test(text);
      const strings = isRow ? [...text.matchAll(/(["'`])(.+?)\1/g)].map((match) => match[2]!) : [];
      const repeated = strings.filter((one) => this.message.includes(one));
      // Go writes a subtest's name with underscores.
      const isNamed = strings.some((one) => this.message.includes(`/${one.replaceAll(" ", "_")} (`));
      const score = isNamed ? Infinity : repeated.join("").length * repeated.length / (strings.length || 1);
      return { line: first + index, score };
    });
    const best = rows.reduce((most, { score }) => Math.max(most, score), 3);
    return rows.filter(({ score }) => score >= best).slice(0, MAX_ROWS).flatMap(({ line }): LineRange[] => {
      const table = this.#nodesAround(line).findLast(({ type }) => COLLECTION.test(type));
      if (!table) return [];
      const row = table.namedChildren.map(linesOfNode).find(([from, to]) => from <= line && line <= to);
      const [opening] = linesOfNode(table);
      const [declared] = linesOfNode(table.parent ?? table);
      return [
        row && row[1] - row[0] < 2 * STATEMENT_LINES ? row : lineOf(line),
        [Math.max(declared, opening - STATEMENT_LINES), opening],
      ];
    });
  }

  /** Returns the nodes that enclose a line, innermost first and without the root. */
  #nodesAround(line: number): Node[] {
    const column = Math.max(0, this.lines[line - 1]?.search(/\S/) ?? 0);
    const nodes: Node[] = [];
    for (let node = this.root.descendantForPosition({ row: line - 1, column }); node?.parent; node = node.parent) {
      nodes.push(node);
    }
    return nodes;
  }

  #namesIn([first, last]: LineRange): string[] {
    return this.references.filter(({ line }) => line >= first && line <= last).map(({ name }) => name);
  }
}

function lineOf(line: number): LineRange {
  return [line, line];
}

function linesOfNode({ startPosition, endPosition }: Node): LineRange {
  return [startPosition.row + 1, endPosition.row + 1];
}

type QuotedTest = { path: string; code: string };

/** Returns the source of the first few failing tests. */
export async function failingTests(project: ProjectCode, failure: TestFailure): Promise<QuotedTest[]> {
  const { tests, message } = await readFailure(project, failure);
  const quoted = new Map<string, LineExcerptBuilder>();
  const used = (): number => [...quoted.values()].reduce((sum, { bytes }) => sum + bytes, 0);
  for (const test of tests.slice(0, MAX_TESTS)) {
    if (TOTAL_BYTES - used() < MIN_BYTES) break;
    const text = project.text(test.path) ?? "";
    const quote = quoted.getOrInsertComputed(test.path, () => new LineExcerptBuilder(text.split("\n")));
    for (const lines of await relevantLines(project, test, message)) quote.add(lines, TOTAL_BYTES - used());
  }
  return [...quoted].map(([path, { code }]) => ({ path, code })).filter(({ code }) => code);
}

/** Collects lines of one file, and renders them with `...` for each gap. */
class LineExcerptBuilder {
  readonly #chosen = new Map<number, string>();
  bytes = 0;

  constructor(private readonly lines: readonly string[]) {}

  /** Adds all of these lines, or none if they do not fit. */
  add([first, last]: LineRange, room: number): void {
    const added = this.lines.slice(first - 1, last)
      .map((text, index) => ({
        line: first + index,
        text: text.length > MAX_LINE ? `${wholeCharacters(text.slice(0, MAX_LINE))}…` : text,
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
