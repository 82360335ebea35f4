// Cuts a long test down to its failing assertion and what that depends on.
import type { Node } from "web-tree-sitter";
import { ancestorsOf, type Definition, type Reference } from "../../../code/model.ts";
import { parserFor } from "../../../code/parser.ts";
import type { ProjectCode } from "../project_code.ts";
import type { Lines } from "../ranking.ts";
import type { FailedTest } from "./failed_tests.ts";

/** A test of up to this many characters is quoted whole. */
const WHOLE_LENGTH = 600;
/** Of a longer statement or fixture, only single lines are quoted. */
const STATEMENT_LINES = 12;
const MAX_ROWS = 2;
const BODY = /block|body|statement_list|compound_statement/;
const COLLECTION = /^(?:list|array|literal_value|dictionary|tuple|object)$/;
const CONTROL = /^(?:for|for_in|while|if|with)_statement$/;
const ASSERTION = /^\s*(?:await )?(?:self\.|this\.)?(?:assert|expect\(|require\.|s?t\.(?!Run|test))|\.should\b/i;

/** What to quote of a test, the most needed first. `message` is the failure's output. */
export async function partsOf(project: ProjectCode, test: FailedTest, message: string): Promise<Lines[]> {
  const text = project.text(test.path) ?? "";
  const references = await project.references(test.path);
  const definitions = (await project.outline(test.path))?.definitions ?? [];
  const parts = (await parserFor(test.path, text))?.withTree(text, (root) => {
    const slice = new Slice(root, text.split("\n"), references, test, message);
    const own = slice.ownParts();
    return [...own, ...slice.fixtures(definitions, own)];
  });
  return [...parts ?? [], ...test.line ? [lineOf(test.line)] : []];
}

class Slice {
  constructor(
    private readonly root: Node,
    private readonly lines: readonly string[],
    private readonly references: readonly Reference[],
    private readonly test: FailedTest,
    private readonly message: string,
  ) {}

  ownParts(): Lines[] {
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

  /** The short helpers and constants that these parts use, and the failing rows of a long table. */
  fixtures(definitions: readonly Definition[], parts: readonly Lines[]): Lines[] {
    const { definition: test } = this.test;
    const scopes = test ? ancestorsOf(test) : [];
    const names = new Set(parts.flatMap((lines) => this.#namesIn(lines)));
    return definitions
      .filter((one) => one !== test && !scopes.includes(one) && (!one.parent || scopes.includes(one.parent)))
      .filter(({ name, parent }) => names.has(name) || (parent && /^set_?up/i.test(name)))
      .flatMap(({ kind, first, last }): Lines[] => {
        if (last - first < STATEMENT_LINES) return [[first, last]];
        return kind === "variable" ? this.#failedRows(first, last) : [];
      });
  }

  /** The widest short construct that starts on this line or, for a line inside a call or a row, around it. */
  #statementAt(line: number): Lines {
    let found = lineOf(line);
    for (const node of this.#nodesAround(line)) {
      const [first, last] = linesOfNode(node);
      if (BODY.test(node.type) || last - first >= STATEMENT_LINES || first === this.test.definition?.first) break;
      found = [first, last];
    }
    return found;
  }

  /** The loops and conditions around a statement. In Go, the condition above the report is the assertion. */
  #controlsAround([line]: Lines): Lines[] {
    return this.#nodesAround(line).filter(({ type }) => CONTROL.test(type)).map((node): Lines => {
      const [first, last] = linesOfNode(node);
      return last - first < STATEMENT_LINES / 2 ? [first, last] : lineOf(first);
    }).filter(([first]) => first >= this.test.lines[0]);
  }

  /** The statements above an assertion that set or change what it uses, the nearest first. */
  #dependencies(assertion: Lines): Lines[] {
    const needed = new Set([assertion, ...this.#controlsAround(assertion)].flatMap((lines) => this.#namesIn(lines)));
    const found: Lines[] = [];
    for (let line = assertion[0] - 1; line >= (this.test.definition?.first ?? 1); line--) {
      const text = this.lines[line - 1] ?? "";
      const assigned = /^([^=("'`]*?)(?::?(?<![!<>])=(?![=>])| in | of )/.exec(text)?.[1] ??
        / as (\w+):/.exec(text)?.[1];
      const changed = /^\s*(?:await )?(?:self\.|this\.)?(\w+)[.[]/.exec(text)?.[1];
      const targets = (assigned ?? changed)?.match(/\w+/g)?.filter((name) => !/^(?:self|this|t|_)$/.test(name)) ?? [];
      if (!targets.some((name) => needed.has(name)) || ASSERTION.test(text)) continue;
      const statement = this.#statementAt(line);
      if (statement[0] < line) continue;
      // What was there before a plain assignment no longer matters.
      if (assigned && !/[.[+-]/.test(assigned)) targets.forEach((name) => needed.delete(name));
      for (const name of this.#namesIn(statement)) if (!targets.includes(name)) needed.add(name);
      found.push(statement);
    }
    return found;
  }

  /** The rows of a table of cases whose strings the failure repeats, each with the head of its table. */
  #failedRows(first: number, last: number): Lines[] {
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
    return rows.filter(({ score }) => score >= best).slice(0, MAX_ROWS).flatMap(({ line }): Lines[] => {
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

  /** The innermost first, without the root. */
  #nodesAround(line: number): Node[] {
    const column = Math.max(0, this.lines[line - 1]?.search(/\S/) ?? 0);
    const nodes: Node[] = [];
    for (let node = this.root.descendantForPosition({ row: line - 1, column }); node?.parent; node = node.parent) {
      nodes.push(node);
    }
    return nodes;
  }

  #namesIn([first, last]: Lines): string[] {
    return this.references.filter(({ line }) => line >= first && line <= last).map(({ name }) => name);
  }
}

function lineOf(line: number): Lines {
  return [line, line];
}

function linesOfNode({ startPosition, endPosition }: Node): Lines {
  return [startPosition.row + 1, endPosition.row + 1];
}
