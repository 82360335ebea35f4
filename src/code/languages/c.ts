import type { Node } from "web-tree-sitter";
import { type Declared, each, fieldText, memberImport, named, type Syntax, unquoted } from "./syntax.ts";

const TYPES = "struct_specifier class_specifier union_specifier enum_specifier";
const EXPORT_MACRO = /(?<=\b(?:class|struct) )[A-Z][A-Z\d_]{2,}(?= (?!final\b)\w+(?: final)?\s*(?::(?!:)|\{))/g;

export const c: Syntax = {
  definitions: {
    ...each(
      "function_definition declaration field_declaration",
      (node: Node) => isLocal(node) ? undefined : declaration(node),
    ),
    ...each(TYPES, (node: Node) => {
      const isOwn = node.childForFieldName("body") && node.parent?.type !== "type_definition";
      return isOwn ? named("class")(node) : undefined;
    }),
    type_definition(node) {
      const declared = declaration(node);
      return declared &&
        { ...declared, kind: "class", body: node.childForFieldName("type")?.childForFieldName("body") };
    },
    alias_declaration: named("class"),
    namespace_definition: (node) => ({ kind: "module", name: fieldText(node, "name") ?? "(anonymous)" }),
    enumerator: named("variable"),
    preproc_def: named("variable"),
    preproc_function_def: named("function"),
  },
  imports: {
    preproc_include: (node) => [{ module: unquoted(fieldText(node, "path") ?? ""), bindings: [] }],
    using_declaration: (node) => [memberImport(node.lastNamedChild?.text ?? "", "::")],
  },
  wrappers: ["template_declaration", "friend_declaration"],
  decorators: ["attribute_declaration"],
  identifiers: ["identifier", "field_identifier", "type_identifier", "namespace_identifier"],
  // The grammar reads `class LIB_EXPORT Cart {` as a function.
  prepare: (text) => text.replace(EXPORT_MACRO, (name) => " ".repeat(name.length)),
};

/** `Lock lock(mutex);` parses as a prototype, and macros can hide the enclosing function from the parser. */
function isLocal(node: Node): boolean {
  let holder = node.parent;
  while (holder?.type.startsWith("preproc_")) holder = holder.parent;
  const isOuter = holder?.type === "translation_unit" || holder?.isError;
  const isAstray = isOuter && node.startPosition.column > 0 && holder?.hasError;
  return node.type === "declaration" && (holder?.type === "compound_statement" || Boolean(isAstray));
}

/** The name is the innermost of a chain of declarators, as in `char *(*name)(int)`. */
function declaration(node: Node): Declared | undefined {
  let declarator = node.childForFieldName("declarator");
  let isFunction = node.type === "function_definition";
  const value = declarator?.childForFieldName("value");
  while (declarator?.type.endsWith("_declarator")) {
    const inner = declarator.childForFieldName("declarator") ?? declarator.lastNamedChild;
    isFunction ||= declarator.type === "function_declarator" && inner?.type !== "parenthesized_declarator";
    declarator = inner;
  }
  if (!declarator?.text) return undefined;
  const [, scope = "", operator] = /^(.*?)(\boperator\b.*)?$/s.exec(declarator.text) ?? [];
  const path = scope.replace(/<[^]*?>+/g, "").split("::").map((part) => part.trim());
  const name = operator?.replace(/(?<!operator\s*)\(.*/s, "").replace(/\s+/g, " ").trim() ?? path.at(-1) ?? "";
  return { kind: isFunction ? "function" : "variable", name, owner: path.slice(0, -1).join("."), body: value };
}
