// What mutations need to know about a syntax tree. The grammars name their nodes alike, so one pattern serves all.
import type { Node } from "web-tree-sitter";
import type { MutationKind } from "./mutation_kinds.ts";

/** Replaces the text of a node. */
export interface Mutation {
  node: Node;
  /** The likeliest first. */
  texts: string[];
  kind: MutationKind;
}

export const ARGUMENTS = /^(?:argument_list|arguments|tuple|expression_list)$/;
export const LOGICAL = /^(?:&&|\|\||and|or)$/;
const BLOCK = /^(?:block|statement_block|statement_list|compound_statement|body_statement)$/;
const VALUE =
  /^(?:identifier|attribute|call|subscript)$|^(?:member|selector|call|subscript|index|ternary|conditional)_expression$/;
const TEXT = /comment|^(?:\w+_)?string(?:_literal)?$|^regex$/;

/** The nodes that start on these rows, without comments, strings and what is inside them. */
export function nodesIn(node: Node, firstRow: number, lastRow: number): Node[] {
  if (node.endPosition.row < firstRow || node.startPosition.row > lastRow || TEXT.test(node.type)) return [];
  const inner = node.children.flatMap((child) => nodesIn(child, firstRow, lastRow));
  return node.startPosition.row >= firstRow ? [node, ...inner] : inner;
}

export function isField({ parent, id }: Node, ...fields: string[]): boolean {
  return fields.some((field) => parent?.childForFieldName(field)?.id === id);
}

export function isVariable(node: Node): boolean {
  const { type, parent, previousSibling, text } = node;
  return type === "identifier" && previousSibling?.type !== "." && !/^(?:self|_)$/.test(text) &&
    !isField(node, "function") && !(isField(node, "name") && !/declarator/.test(parent?.type ?? ""));
}

/** Returns the left operand, the operator and the right operand. */
export function operandsOf(node: Node): [Node, Node, Node] | undefined {
  const [left, operator, right, more] = /binary|boolean_operator|comparison/.test(node.type) ? node.children : [];
  return left && operator && right && !more ? [left, operator, right] : undefined;
}

export function isCondition(node: Node): boolean {
  const isBracketed = node.parent?.type === "parenthesized_expression" && node.isNamed;
  return isBracketed
    ? isField(node.parent!, "condition")
    : node.type !== "parenthesized_expression" && isField(node, "condition");
}

/** Whether an expression is returned, assigned or compared. */
export function isValue(node: Node): boolean {
  if (!VALUE.test(node.type) || (node.type === "identifier" && !isVariable(node))) return false;
  const holder = node.parent?.type === "expression_list" ? node.parent : node;
  const [, operator] = holder.parent && operandsOf(holder.parent) || [];
  return operator ? /^[=!]==?$/.test(operator.text) : holder.parent?.type === "return_statement" ||
    isField(holder, "right", "value") && !/subscript|for/.test(holder.parent?.type ?? "");
}

export function isStatement({ isNamed, type, parent }: Node): boolean {
  return isNamed && !TEXT.test(type) && !BLOCK.test(type) && BLOCK.test(parent?.type ?? "");
}

/** The statements of a block, without its docstring. */
export function statementsOf(block: Node): Node[] {
  const list = block.namedChildren.find(({ type }) => type === "statement_list") ?? block;
  return list.namedChildren.filter((node) => isStatement(node) && !TEXT.test(node.firstChild?.type ?? ""));
}

/** The words for "and", "or" and "not". */
export function logicOf(language: string): { and: string; or: string; not: string } {
  return language === "python" ? { and: "and", or: "or", not: "not " } : { and: "&&", or: "||", not: "!" };
}
