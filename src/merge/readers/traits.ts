// Reads what distinguishes definitions with the same name, and what a definition must not lose in a merge.
import type { Node } from "web-tree-sitter";
import { childOfType, fieldText } from "../../code/languages/syntax.ts";
import { isComment } from "../../code/outline.ts";
import { headerOf, type Member, textOf } from "../members.ts";
import { collapseSpace } from "../similarity.ts";
import { spanOf } from "./nodes.ts";

const HERITAGE = [
  ...["extends_clause", "implements_clause", "extends_type_clause", "class_heritage", "superclass", "type_list"],
  ...["base_class_clause", "base_list", "base_clause", "class_interface_clause"],
];
const PARAMETER_LISTS = ["formal_parameters", "parameter_list", "bracketed_parameter_list", "parameters"];

export function traitsOf(member: Member, node: Node): Partial<Member> {
  if (member.kind === "class") return { role: implOf(node), bases: basesOf(member, node) };
  if (member.kind === "block") return { bases: guardsOf(node) };
  if (member.kind !== "function") return {};
  return { role: roleOf(member), variant: variantOf(member, node), docstring: docstringOf(member, node) };
}

/** A trait may be spelled with its module or without. */
function implOf(node: Node): string {
  return node.type === "impl_item" ? `impl ${fieldText(node, "trait")?.replace(/\w+::|\s/g, "") ?? ""}` : "";
}

function inHeader({ head, body, end }: Member, node: Node, types: string[]): Node[] {
  const headerEnd = body?.start ?? end;
  return node.children.filter((child) => child.startIndex < headerEnd && child.endIndex > head)
    .flatMap((child) => child.descendantsOfType(types))
    .filter(({ startIndex }) => head <= startIndex && startIndex < headerEnd);
}

function basesOf(member: Member, node: Node): string[] {
  const lists = inHeader(member, node, member.source.format === "python" ? ["argument_list"] : HERITAGE);
  return lists.flatMap(({ namedChildren }) => namedChildren)
    .filter(({ type }) => !HERITAGE.includes(type) && !/access_specifier|arguments$|argument_list|comment/.test(type))
    .flatMap(({ text }) => /([\p{L}\p{N}_$]+)\s*$/u.exec(text.split(/[<[(=]/)[0] ?? "")?.[1] ?? []);
}

/** Returns the middleware of a route, such as `auth` in `app.get("/", auth, handle => {})`. */
function guardsOf(statement: Node): string[] {
  const values = statement.firstNamedChild?.childForFieldName("arguments")?.namedChildren.slice(1, -1) ?? [];
  return values.flatMap(({ text }) => /^[\w$]+/.exec(text)?.[0] ?? []);
}

function roleOf(member: Member): string {
  const { source: { format }, decorators, body } = member;
  if (format === "python") {
    const marks = decorators.map((span) => textOf(member, span)).join("\n");
    return /\.(setter|deleter)$/m.exec(marks)?.[1] ?? /[@.](overload)$/m.exec(marks)?.[1] ?? "";
  }
  if (format === "c" || format === "cpp") return member.type.startsWith("preproc") ? "macro" : body ? "" : "prototype";
  if (!/^(?:javascript|typescript|tsx)$/.test(format)) return "";
  return /^(?:\w+ )*?([gs]et) +[^\s(<]/.exec(headerOf(member))?.[1] ?? (body ? "" : "prototype");
}

function variantOf(member: Member, node: Node): string {
  const { source: { format }, role, name } = member;
  if (format === "ruby") return node.type;
  const hasOverloads = /^(?:java|csharp|cpp)$/.test(format) && role !== "macro" ||
    (role === "prototype" && format !== "c") || role === "overload" || name === "_";
  if (!hasOverloads) return "";
  const [list] = inHeader(member, node, PARAMETER_LISTS);
  const qualifier = format === "cpp" ? childOfType(list?.parent, "type_qualifier")?.text : undefined;
  const types = list?.namedChildren.filter((child) => !isComment(child)).map(typeOf) ?? [];
  return `(${types.join(",")})${qualifier ?? ""}`;
}

/** Overloads differ only in parameter types, not in names or default values. */
function typeOf(parameter: Node): string {
  const type = fieldText(parameter, "type");
  const marks = fieldText(parameter, "declarator")?.replace(/[^*&[\]]/g, "") ?? "";
  return collapseSpace(type ?? parameter.text).replace(/\w+(?:::|\.(?=\w))| /g, "") + marks;
}

function docstringOf({ source }: Member, node: Node): Member["docstring"] {
  if (source.format !== "python") return undefined;
  const first = (node.childForFieldName("definition") ?? node).childForFieldName("body")?.firstNamedChild;
  return first && isDocstring(first) ? spanOf(first, source) : undefined;
}

export function isDocstring(node: Node): boolean {
  if (node.type !== "expression_statement" || node.firstChild?.type !== "string") return false;
  return node.parent?.namedChildren.find((child) => !isComment(child))?.id === node.id;
}
