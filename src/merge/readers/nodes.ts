import type { Node } from "web-tree-sitter";
import { isComment, rangeOf } from "../../code/outline.ts";
import { type Member, newMember, type ParsedSource, type Span } from "../members.ts";

const OPENERS = ["{", "[", "("];
const CLAUSES = ["elif_clause", "else_clause", "except_clause", "finally_clause"];

export function spanOf(node: Node, { text }: ParsedSource): Span {
  const { start, end } = rangeOf(node, text);
  return { start, end };
}

/** Returns the span between a node's brackets. A body without brackets starts where its header ends. */
export function insideOf(node: Node, source: ParsedSource): Span {
  const opener = node.children.find(({ type }) => OPENERS.includes(type));
  if (opener) return { start: opener.endIndex, end: Math.max(opener.endIndex, node.lastChild?.startIndex ?? 0) };
  const before = (commentsBeside(node, "previousSibling").at(-1) ?? node).previousSibling;
  const last = commentsBeside(node, "nextSibling").at(-1) ?? node;
  return { start: before?.endIndex ?? node.startIndex, end: spanOf(last, source).end };
}

/** Grammars leave the first and last comments of a body without brackets outside it. */
export function childrenOf(node: Node): Node[] {
  if (node.children.some(({ type }) => OPENERS.includes(type))) return node.children;
  const [before, after] = [commentsBeside(node, "previousSibling"), commentsBeside(node, "nextSibling")];
  return [...before.reverse(), ...node.children, ...after];
}

function commentsBeside(node: Node, side: "previousSibling" | "nextSibling"): Node[] {
  const comments: Node[] = [];
  for (let other = node[side]; other && isComment(other); other = other[side]) comments.push(other);
  return comments;
}

/** Reads the nodes of a list, and attaches punctuation and comments to each member. */
export function membersOf(
  nodes: readonly Node[],
  source: ParsedSource,
  read: (node: Node) => Member | undefined,
): Member[] {
  const members: Member[] = [];
  for (const node of nodes) {
    const last = members.findLast(({ kind }) => kind !== "comment");
    const span = spanOf(node, source);
    if (span.start === span.end) continue;
    if (isComment(node) && !node.text.startsWith("#!/")) members.push(newMember(source, "comment", span));
    else if (node.isNamed) members.push(...[read(node) ?? []].flat());
    else if (last && node.type === ",") Object.assign(last, { needsComma: true, comma: span.start, tail: span.end });
    else if (last && span.start - last.end < 2 && (node.type === ";" || node.type === ":" || node.type === "&")) {
      last.end = last.tail = span.end;
    }
  }
  return withComments(members, source);
}

/** A comment belongs to the member on its line, or to the one right below. Any other is a member itself. */
export function withComments(members: readonly Member[], { text }: ParsedSource): Member[] {
  const kept: Member[] = [];
  const breaks = (from: number, to: number): number => text.slice(from, to).split("\n").length - 1;
  for (const member of members) {
    let last = kept.at(-1);
    if (member.kind === "comment" && last && !breaks(last.tail, member.start)) {
      last.tail = Math.max(last.tail, member.end);
      if (last.kind === "comment") last.end = last.tail;
      continue;
    }
    // A comment between decorators lies within the member.
    for (; last && last.start >= member.start; last = kept.at(-1)) kept.pop();
    if (last?.kind === "comment" && breaks(last.end, member.start) <= 1 && startsLine(text, last.start)) {
      member.lead = last.start;
      if (member.kind === "comment") member.start = member.head = last.start;
      kept.pop();
    }
    kept.push(member);
  }
  return kept;
}

export function startsLine(text: string, offset: number): boolean {
  let at = offset;
  while (text[at - 1] === " " || text[at - 1] === "\t") at--;
  return at === 0 || text[at - 1] === "\n";
}

export function syntaxErrors(node: Node): number {
  if (!node.hasError) return 0;
  const within = node.children.reduce((sum, child) => sum + syntaxErrors(child), 0);
  // A missing token that the grammar hides shows only in its parent.
  return node.isError ? within + 1 : Math.max(within, 1);
}

/** Counts the errors that Python rejects but tree-sitter accepts: empty bodies and misaligned statements. */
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
