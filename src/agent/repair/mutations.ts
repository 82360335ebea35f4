// Small changes to one line that need no model: the slips that people make most often.
import type { Node } from "web-tree-sitter";
import { parserFor } from "../../code/parser.ts";
import { BorrowedCode } from "./borrowed_code.ts";
import type { Candidate, Edit } from "./candidate.ts";
import type { Site } from "./sites.ts";
import { ARGUMENTS, isVariable, LOGICAL, type Mutation, nodesIn, operandsOf } from "./syntax_nodes.ts";

const WEIGHT = { operator: 0.07, constant: 0.04, order: 0.035, offByOne: 0.03, name: 0.045, logic: 0.025, line: 0.012 };

/** Each token's likeliest replacement comes first. */
const SWAPS = new Map(
  [
    "< <= > >=|<= < >= >|> >= < <=|>= > <= <|== != <= >=|!= ==|=== !==|!== ===|+ - *|- +|* / +|/ * %|// / %|% // /",
    "+= -= =|-= +=|*= += /=|/= *=|++ --|-- ++|& ^|^ &|<< >>|>> <<|&& OR|OR && ??|?? OR|and or|or and",
    "true false|false true|True False|False True|min max|max min|any all|all any|some every|every some",
    "floor ceil round|ceil floor|break continue|continue break",
  ].flatMap((row) => row.split("|")).map((group) => {
    const [token = "", ...others] = group.split(" ").map((word) => word === "OR" ? "||" : word);
    return [token, others];
  }),
);
const NUMBER = /^(?:integer|number|int_literal|integer_literal|number_literal|decimal_integer_literal)$/;
const INDEXING = /^(?:subscript|subscript_expression|index_expression|slice|slice_expression|array_access)$/;
const COMMUTES = /^(?:\*|[=!]==?|&&|\|\||and|or|[&|^])$/;
const MAX_NAMES = 12;

/** `report` describes the failure, and `related` is other code that it involves. */
export async function mutationsOf(site: Site, report: string, related = ""): Promise<Candidate[]> {
  const { path, lines, suspects, range: [first, last] } = site;
  const text = lines.join("\n");
  const chances = new Map(suspects.map(({ line, chance }) => [line - 1, chance]));
  const inLine = (await parserFor(path, text))?.withTree(text, (root) => {
    const nodes = nodesIn(root, first - 1, last - 1);
    const names = variablesAmong(nodes);
    const borrowed = new BorrowedCode(site, nodes, report, related);
    const mutations = nodes.filter(({ startPosition, endPosition }) => startPosition.row === endPosition.row)
      .flatMap((node) => [...mutate(node, names), ...borrowed.mutate(node)]);
    // Several places of one kind on a line share that kind's probability.
    const groups = Map.groupBy(mutations, ({ node, weight }) => `${node.startPosition.row} ${weight}`);
    return [...groups.values()].flatMap((group) =>
      group.flatMap(({ node: { startPosition: { row, column }, endPosition }, texts, weight }) =>
        texts.map((replacement, rank): Candidate => {
          const line = lines[row]!.slice(0, column) + replacement + lines[row]!.slice(endPosition.column);
          const chance = (chances.get(row) ?? 0) * weight / Math.sqrt(group.length * texts.length) / (1 + rank / 4);
          return { edits: [{ path, start: row, end: row + 1, lines: [line] }], origin: "mutation", chance };
        })
      )
    );
  }) ?? [];
  return [...inLine, ...wholeLines(site)].filter(({ chance }) => chance > 0);
}

/** Deletes a line, or swaps it with the next. */
function wholeLines({ path, lines, suspects }: Site): Candidate[] {
  return suspects.flatMap(({ line, chance }, index) => {
    const start = line - 1;
    const edits: Edit[] = [{ path, start, end: line, lines: [] }];
    if (suspects[index + 1]?.line === line + 1) {
      edits.push({ path, start, end: line + 1, lines: [lines[line]!, lines[start]!] });
    }
    return edits.map((edit): Candidate => ({ edits: [edit], origin: "mutation", chance: chance * WEIGHT.line }));
  });
}

/** By name, the rows on which each variable appears. */
function variablesAmong(nodes: readonly Node[]): Map<string, number[]> {
  const variables = Map.groupBy(nodes.filter(isVariable), ({ text }) => text);
  return new Map([...variables].map(([name, uses]) => [name, uses.map(({ startPosition }) => startPosition.row)]));
}

function mutate(node: Node, names: ReadonlyMap<string, number[]>): Mutation[] {
  const { type, text, parent, namedChildren: parts } = node;
  const found: Mutation[] = [];
  const add = (weight: number, ...texts: string[]): void => void (texts.length && found.push({ node, texts, weight }));

  // The result of an operator is never null, so `??` after one would only disable what follows. A factor of 1 is idle.
  const isDead = (swap: string): boolean =>
    (swap === "??" && /^(?:binary|unary)_/.test(node.previousSibling?.type ?? "")) ||
    (swap === "*" && [node.previousSibling?.text, node.nextSibling?.text].includes("1"));
  if (!node.childCount) add(WEIGHT.operator, ...(SWAPS.get(text) ?? []).filter((swap) => !isDead(swap)));
  if (NUMBER.test(type) && /^\d{1,9}$/.test(text)) {
    const value = Number(text);
    add(WEIGHT.constant, ...[...new Set([value + 1, value - 1, 0])].filter((one) => one !== value).map(String));
  }
  if (ARGUMENTS.test(type)) add(WEIGHT.order, ...parts.slice(1).map((part, at) => swapped(node, parts[at]!, part)));
  if (isVariable(node) && !/param/.test(parent?.type ?? "")) add(WEIGHT.name, ...namesNear(node, names));

  const [left, operator, right] = operandsOf(node) ?? [];
  if (left && operator && right) {
    if (!COMMUTES.test(operator.text)) add(WEIGHT.order, swapped(node, left, right));
    if (LOGICAL.test(operator.text)) add(WEIGHT.logic, left.text, right.text);
    if (/^[+-]$/.test(operator.text) && right.text === "1") add(WEIGHT.offByOne, left.text);
    if (operator.text === "+" && left.text === "1") add(WEIGHT.offByOne, right.text);
  }
  if (/^(?:not_operator|unary_expression)$/.test(type) && /^(?:not\b|!)/.test(text) && parts[0]) {
    add(WEIGHT.logic, parts[0].text);
  }
  const isPosition = parent &&
    (INDEXING.test(parent.type)
      ? parent.firstChild?.id !== node.id || parent.type === "slice"
      : ARGUMENTS.test(parent.type));
  const isBound = /^[<>]=?$/.test(node.previousSibling?.type ?? "");
  if ((isPosition || isBound) && (isVariable(node) || /^(?:len|size)\(|\.(?:length|len\(\)|size\(\))$/.test(text))) {
    add(WEIGHT.offByOne, `${text} + 1`, `${text} - 1`);
  }
  return found;
}

/** The other variables that have appeared by this line, the nearest first. */
function namesNear({ text, startPosition: { row } }: Node, names: ReadonlyMap<string, number[]>): string[] {
  const distance = (rows: number[]): number => row - Math.max(...rows.filter((other) => other <= row));
  return [...names].filter(([name, rows]) => name !== text && rows.some((other) => other < row))
    .sort(([, a], [, b]) => distance(a) - distance(b)).slice(0, MAX_NAMES).map(([name]) => name);
}

/** The text of `whole`, with two of its parts exchanged. */
function swapped({ text, startIndex }: Node, one: Node, other: Node): string {
  const slice = (from: number, to?: number): string => text.slice(from - startIndex, to && to - startIndex);
  return slice(startIndex, one.startIndex) + other.text + slice(one.endIndex, other.startIndex) + one.text +
    slice(other.endIndex);
}
