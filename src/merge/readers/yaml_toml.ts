import type { Node } from "web-tree-sitter";
import { childOfType, unquoted } from "../../code/languages/syntax.ts";
import { isComment } from "../../code/outline.ts";
import { adopt, type Member, newMember, type ParsedSource } from "../members.ts";
import { insideOf, membersOf, spanOf, syntaxErrors } from "./nodes.ts";

/** Both grammars extend a table or mapping over the comments that introduce the next one. */
function contentEnd(node: Node, source: ParsedSource): number {
  const last = /^(?:block_(?!scalar)|table|document)/.test(node.type) &&
    node.children.findLast((one) => !isComment(one));
  return last ? contentEnd(last, source) : spanOf(node, source).end;
}

/** Returns the nodes in order, each followed by the comments that the grammar put at its end. */
function withTrailingComments(nodes: readonly Node[], source: ParsedSource): Node[] {
  return nodes.flatMap((node) => {
    const end = contentEnd(node, source);
    const isLonger = end < spanOf(node, source).end;
    return [node, ...isLonger ? node.descendantsOfType("comment").filter(({ startIndex }) => startIndex >= end) : []];
  });
}

function withList(member: Member, holder: Node, read: (node: Node) => Member): Member {
  const { source } = member;
  const isBracketed = !holder.type.startsWith("block_");
  member.list = isBracketed ? insideOf(holder, source) : { start: holder.startIndex, end: member.end };
  const nodes = withTrailingComments(holder.children, source).filter(({ startIndex }) => startIndex < member.end);
  return adopt(member, membersOf(nodes, source, (node) => Object.assign(read(node), { needsComma: isBracketed })));
}

export function readYaml(root: Node, source: ParsedSource): void {
  const read = (node: Node): Member => {
    const key = node.childForFieldName("key");
    const span = { start: node.startIndex, end: contentEnd(node, source) };
    const name = unquoted(key?.text ?? "");
    const member = newMember(source, key ? "entry" : "item", span, { type: node.type, name });
    const inner = key ? node.childForFieldName("value") : childOfType(node, "block_node", "flow_node") ?? node;
    const holder = childOfType(inner, "block_mapping", "block_sequence", "flow_mapping", "flow_sequence");
    if (!holder) return member;
    withList(member, holder, read);
    // The comments between a key and its first child are not part of the header.
    const comment = childOfType(node, "comment");
    if (comment && member.list && comment.startIndex < member.list.start) member.list.start = comment.startIndex;
    return member;
  };
  const documents = root.namedChildren.filter(({ type }) => type === "document").map(read);
  const [only, other] = documents;
  adopt(source.root, only?.list && !other ? only.members : documents);
  source.errors = syntaxErrors(root);
}

export function readToml(root: Node, source: ParsedSource): void {
  const nameOf = ({ firstNamedChild }: Node): string => firstNamedChild?.text.replace(/["'\s]/g, "") ?? "";
  const read = (node: Node): Member => {
    const { type } = node;
    const span = { start: node.startIndex, end: contentEnd(node, source) };
    if (type === "table" || type === "table_array_element") {
      const header = node.children.find((child) => child.type.startsWith("]"))?.endIndex ?? span.end;
      const list = { start: header, end: span.end };
      const table = type === "table"
        ? newMember(source, "module", span, { type, name: nameOf(node), list, spacing: 1 })
        : newMember(source, "item", span, { type: `[[${nameOf(node)}]]`, list, spacing: 1 });
      const nodes = node.children.filter(({ startIndex }) => header <= startIndex && startIndex < span.end);
      return adopt(table, membersOf(nodes, source, read));
    }
    const value = type === "pair" ? node.namedChildren[1] ?? node : node;
    const own = { start: span.start, end: value.endIndex };
    const member = newMember(source, type === "pair" ? "entry" : "item", own, { type, tail: span.end });
    if (type === "pair") member.name = nameOf(node);
    return value.type === "array" || value.type === "inline_table" ? withList(member, value, read) : member;
  };
  adopt(source.root, membersOf(withTrailingComments(root.children, source), source, read));
  source.errors = syntaxErrors(root);
  source.strings = root.descendantsOfType("string").map((node) => spanOf(node, source));
}
