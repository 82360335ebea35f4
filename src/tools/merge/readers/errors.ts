import type { Node } from "web-tree-sitter";
import { isComment } from "../../../code/outline.ts";
import { startsLine } from "./nodes.ts";

export function syntaxErrors(node: Node): number {
  if (!node.hasError) return 0;
  const within = node.children.reduce((sum, child) => sum + syntaxErrors(child), 0);
  // A missing token that the grammar hides shows only in its parent.
  return node.isError ? within + 1 : Math.max(within, 1);
}

const CLAUSES = ["elif_clause", "else_clause", "except_clause", "finally_clause"];

/** What Python rejects and its tree-sitter grammar lets pass: an empty body, and statements that do not line up. */
export function indentationErrors(root: Node, text: string): number {
  const indentOf = ({ startIndex, startPosition }: Node): string =>
    /^[ \t]*/.exec(text.slice(startIndex - startPosition.column, startIndex))?.[0] ?? "";
  const errorsIn = (node: Node): number => {
    if (CLAUSES.includes(node.type)) return Number(indentOf(node) !== indentOf(node.parent ?? node));
    if (node.type === "decorated_definition") return new Set(statementsOf(node).map(indentOf)).size - 1;
    const statements = statementsOf(node);
    if (node.type === "block" && !statements.length) return 1;
    const indents = statements.filter(({ startIndex }) => startsLine(text, startIndex)).map(indentOf);
    return indents.filter((indent) => indent !== (node.type === "module" ? "" : indents[0])).length;
  };
  return root.descendantsOfType(["module", "block", "decorated_definition", ...CLAUSES])
    .reduce((sum, node) => sum + errorsIn(node), 0);
}

function statementsOf(node: Node): Node[] {
  return node.namedChildren.filter((child) => !isComment(child) && child.type !== "line_continuation");
}
