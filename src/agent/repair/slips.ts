// Mutations that undo the slips that people make most often: a wrong operator, constant, variable or order.
import type { Node } from "web-tree-sitter";
import type { MutationKind } from "./mutation_kinds.ts";
import { ARGUMENTS, isVariable, LOGICAL, type Mutation, operandsOf } from "./syntax_nodes.ts";

/** Each token's likeliest replacement comes first. */
const SWAPS = new Map(
  [
    "< > >=|<= >= >|> < <=|>= <= <|== != <= >=|!= ==|=== !==|!== ===|+ - *|- +|* / +|/ * %|// / %|% // /",
    "+= -= =|-= +=|*= += /=|/= *=|++ --|-- ++|& ^|^ &|<< >>|>> <<|&& OR|OR && ??|?? OR|and or|or and",
    "true false|false true|True False|False True|min max|max min|any all|all any|some every|every some",
    "floor ceil round|ceil floor|break continue|continue break",
  ].flatMap((row) => row.split("|")).map((group) => {
    const [token = "", ...others] = group.split(" ").map((word) => word === "OR" ? "||" : word);
    return [token, others];
  }),
);
const BOUNDARY = /^[<>]=?$/;
const NUMBER = /^(?:integer|number|int_literal|integer_literal|number_literal|decimal_integer_literal)$/;
const INDEXING = /^(?:subscript|subscript_expression|index_expression|slice|slice_expression|array_access)$/;
const COMMUTES = /^(?:\*|[=!]==?|&&|\|\||and|or|[&|^])$/;
const MAX_NAMES = 12;

/** By name, the rows on which each variable appears. */
export function variablesAmong(nodes: readonly Node[]): Map<string, number[]> {
  const variables = Map.groupBy(nodes.filter(isVariable), ({ text }) => text);
  return new Map([...variables].map(([name, uses]) => [name, uses.map(({ startPosition }) => startPosition.row)]));
}

export function slipsAt(node: Node, names: ReadonlyMap<string, number[]>): Mutation[] {
  const { type, text, parent, namedChildren: parts } = node;
  const found: Mutation[] = [];
  const add = (kind: MutationKind, ...texts: string[]): void => void found.push({ node, texts, kind });

  // The result of an operator is never null, so `??` after one would only disable what follows. A factor of 1 is idle.
  const isDead = (swap: string): boolean =>
    (swap === "??" && /^(?:binary|unary)_/.test(node.previousSibling?.type ?? "")) ||
    (swap === "*" && [node.previousSibling?.text, node.nextSibling?.text].includes("1"));
  const isSign = /^[+-]$/.test(text) && /^unary_/.test(parent?.type ?? "");
  if (!node.childCount && !isSign) add("operator", ...(SWAPS.get(text) ?? []).filter((swap) => !isDead(swap)));
  if (BOUNDARY.test(type)) add("boundary", text.endsWith("=") ? text[0]! : `${text}=`);
  if (NUMBER.test(type) && /^\d{1,9}$/.test(text)) {
    const value = Number(text);
    const isLimit = [node.previousSibling, node.nextSibling].some((other) => BOUNDARY.test(other?.type ?? ""));
    add(isLimit ? "boundary" : "constant", String(value + 1), String(value - 1));
    if (value > 1) add("constant", "0");
  }
  if (ARGUMENTS.test(type)) add("order", ...parts.slice(1).map((part, at) => swapped(node, parts[at]!, part)));
  if (isVariable(node) && !/param/.test(parent?.type ?? "")) add("name", ...namesNear(node, names));

  const [left, operator, right] = operandsOf(node) ?? [];
  if (left && operator && right) {
    if (!COMMUTES.test(operator.text)) add("order", swapped(node, left, right));
    if (LOGICAL.test(operator.text)) add("logic", left.text, right.text);
    if (/^[+-]$/.test(operator.text) && right.text === "1") add("offByOne", left.text);
    if (operator.text === "+" && left.text === "1") add("offByOne", right.text);
  }
  if (/^(?:not_operator|unary_\w+)$/.test(type) && /^(?:not\b|!|-(?!\d))/.test(text) && parts[0]) {
    add("logic", parts[0].text);
  }
  const isPosition = parent &&
    (INDEXING.test(parent.type)
      ? parent.firstChild?.id !== node.id || parent.type === "slice"
      : ARGUMENTS.test(parent.type));
  const isBound = BOUNDARY.test(node.previousSibling?.type ?? "");
  if ((isPosition || isBound) && (isVariable(node) || /^(?:len|size)\(|\.(?:length|len\(\)|size\(\))$/.test(text))) {
    add("offByOne", `${text} + 1`, `${text} - 1`);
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
