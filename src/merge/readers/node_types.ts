// The node types that matter to merging. Grammars seldom use one name for two things, so all languages share the lists.
import type { Node } from "web-tree-sitter";
import { childOfType, fieldText } from "../../code/languages/syntax.ts";
import type { ParsedSource, Span } from "../members.ts";
import { collapseSpace } from "../similarity.ts";
import { insideOf, spanOf } from "./nodes.ts";

export const COMMA_BODIES = ["enum_body", "enumerator_list", "enum_variant_list", "enum_member_declaration_list"];
export const BODIES = [
  ...COMMA_BODIES,
  ...["class_body", "interface_body", "annotation_type_body", "declaration_list", "field_declaration_list"],
  ...["enum_declaration_list", "block", "body_statement", "statement_block", "compound_statement"],
  ...["keyframe_block_list", "object_type", "interface_type"],
];
export const PREAMBLES = [
  ...["package_clause", "package_declaration", "php_tag", "namespace_definition", "file_scoped_namespace_declaration"],
  ...["hash_bang_line", "comment"],
];
export const STRINGS = [
  ...["string", "template_string", "string_literal", "raw_string_literal", "verbatim_string_literal", "raw_string"],
  ...["interpolated_string_expression", "encapsed_string", "heredoc", "nowdoc", "heredoc_body", "heredoc_redirect"],
];

const LITERALS = [
  ...["object", "array", "dictionary", "list", "tuple", "set", "hash", "literal_value", "initializer_list"],
  ...["array_initializer", "array_expression", "array_creation_expression", "export_clause"],
];
/** The nodes that may wrap a literal, as in `Object.freeze({…})` or `{…} as const`. */
const AROUND_LITERALS = [
  ...["as_expression", "satisfies_expression", "parenthesized_expression", "expression_list", "literal_element"],
  ...["reference_expression", "composite_literal", "call_expression", "call", "arguments", "argument_list"],
];

/** Returns the object, map or list literal of a value, if it is one. */
export function literalIn(value: Node): Node | undefined {
  // A shell array has no commas, and Java's `new int[3]` no elements.
  const isOther = value.parent?.type === "variable_assignment" || value.childForFieldName("dimensions") ||
    value.childForFieldName("length") || value.childForFieldName("type");
  if (LITERALS.includes(value.type)) return isOther ? undefined : value;
  if (!AROUND_LITERALS.includes(value.type)) return undefined;
  if (/^argument|_list$/.test(value.type) && value.namedChildCount !== 1) return undefined;
  const inner = value.childForFieldName("arguments") ?? value.childForFieldName("body") ??
    (value.type === "reference_expression" ? value.lastNamedChild : value.firstNamedChild);
  return inner ? literalIn(inner) : undefined;
}

/** Returns the key and value of an element of a literal, an enum or a CSS rule. */
export function keyOf(node: Node): { key?: string; value?: Node | null } {
  switch (node.type) {
    case "pair":
    case "keyed_element":
    case "initializer_pair":
    case "enum_assignment":
      return { key: node.firstNamedChild?.text, value: node.lastNamedChild };
    case "array_element_initializer":
      return { key: node.namedChildCount > 1 ? node.firstNamedChild?.text : undefined, value: node.lastNamedChild };
    case "declaration":
      return { key: node.firstNamedChild?.text };
    case "shorthand_property_identifier":
    case "property_identifier":
    case "export_specifier":
      return { key: node.text };
    default:
      return { value: node };
  }
}

interface Part {
  list: Span;
  nodes: Node[];
}

/** Reads a preprocessor conditional, `extern "C" {…}`, or Go's `const (…)`. */
export function groupOf(node: Node, source: ParsedSource): Part & { name: string } | undefined {
  const named = (list: Span, nodes: Node[]): Part & { name: string } => (
    { name: collapseSpace(source.text.slice(node.startIndex, list.start)), list, nodes }
  );
  if (/^preproc_(?:if|ifdef|else|elif|elifdef)$/.test(node.type)) {
    const opening = node.childForFieldName("name") ?? node.childForFieldName("condition") ?? node.firstChild ?? node;
    const closer = node.lastChild?.type === "#endif" ? node.lastChild.startIndex : spanOf(node, source).end;
    const nodes = node.children.filter(({ startIndex }) => startIndex >= opening.endIndex);
    return named({ start: opening.endIndex, end: closer }, nodes);
  }
  const isGoGroup = source.format === "go" && /^(?:const|var|type)_declaration$/.test(node.type);
  const holder = isGoGroup
    ? childOfType(node, "var_spec_list") ?? node
    : node.type === "linkage_specification" && childOfType(node, "declaration_list");
  if (!holder || !holder.children.some(({ type }) => type === "(" || type === "{")) return undefined;
  return named(insideOf(holder, source), holder.children);
}

/** Returns the list of names in an import. Two imports with the same `key` can be combined. */
export function importedNames(node: Node, source: ParsedSource): Part & { key: string } | undefined {
  if (node.type === "import_from_statement" || node.type === "future_import_statement") {
    const first = node.childForFieldName("name");
    if (!first) return undefined;
    const inBrackets = node.lastChild?.type === ")";
    const list = inBrackets ? insideOf(node, source) : { start: first.startIndex, end: node.endIndex };
    const nodes = node.children.filter(({ startIndex }) => startIndex >= list.start);
    return { key: fieldText(node, "module_name") ?? "__future__", list, nodes };
  }
  const [holder] = node.descendantsOfType([
    ...["named_imports", "export_clause", "object_pattern", "use_list", "import_spec_list", "namespace_use_group"],
  ]);
  if (!holder) return undefined;
  const around = source.text.slice(node.startIndex, holder.startIndex) +
    source.text.slice(holder.endIndex, node.endIndex);
  // A default import before the list does not prevent combining two lists.
  const key = around.replace(/^import\s+[\w$]+\s*,|^import\b/, "import").replace(/^(?:const|let|var)\b|[\s;'"]/g, "");
  return { key, list: insideOf(holder, source), nodes: holder.children };
}
