// Changes one line of a definition, as plain text. Nothing here comes from the merger.
import type { Node } from "web-tree-sitter";
import { SYNTAXES } from "../../../src/code/languages/mod.ts";
import { outlineOf } from "../../../src/code/outline.ts";
import type { Definition } from "../../../src/code/definitions.ts";
import type { CodeParser } from "../../../src/code/parser.ts";

export type Random = (below: number) => number;

/** The lines that take the place of one line, which counts from 1. */
export interface Mutation {
  line: number;
  lines: string[];
}

const OPERATORS: Record<string, string> = {
  "==": "!=",
  "!=": "==",
  "===": "!==",
  "<=": ">=",
  "&&": "||",
  "||": "&&",
  "+": "-",
};
/** To rename one of these is to remove it, which a merge must not do unasked. */
const PROTECTED =
  /^(?:property_name|shorthand_property_identifier|superclass|super_interfaces|base_list|base_clause|base_class_clause|class_interface_clause|class_heritage|extends_type_clause|extends_interfaces|enum_assignment)$/;
const DECORATOR = /^(?:decorator|(?:marker_)?annotation|attribute_item|attribute_list)$/;
const KEYED = /^(?:pair|keyed_element|initializer_pair|array_element_initializer)$/;

/** Undefined if the line that was drawn cannot be changed so that the file still parses and defines the same names. */
export function mutate(parser: CodeParser, text: string, definition: Definition, random: Random): Mutation | undefined {
  const lines = text.split("\n");
  const line = definition.first + random(definition.last - definition.first + 1);
  const old = lines[line - 1] ?? "";
  const start = lines.slice(0, line - 1).reduce((sum, one) => sum + one.length + 1, 0);
  const changes = [...old.matchAll(/[A-Za-z_]\w*|\b\d+\b|[=!]==?|<=|&&|\|\||(?<= )\+(?= )/g)];
  const changed = parser.withTree(text, (root) => {
    const open = changes.filter(({ 0: token, index }) =>
      isOpen(root.descendantForIndex(start + index, start + index + token.length), token)
    );
    const { 0: token = "", index = 0 } = open[random(open.length)] ?? {};
    const other = OPERATORS[token] ??
      (/^\d/.test(token) ? String(Number(token) + 1) : random(2) ? `${token}2` : "changed");
    return token && old.slice(0, index) + other + old.slice(index + token.length);
  });
  if (!changed) return undefined;
  // In a container, a line that is left out stays by design.
  const isInBody = definition.kind === "function" && line > (definition.body?.first ?? Infinity) &&
    line < definition.last;
  const mutation = { line, lines: [[changed], [changed], [old, changed], []][isInBody ? random(4) : 0] ?? [] };
  const after = lines.toSpliced(line - 1, 1, ...mutation.lines).join("\n");
  return shapeOf(parser, after) === shapeOf(parser, text) ? mutation : undefined;
}

function isOpen(leaf: Node | null, token: string): boolean {
  if (!leaf || (!leaf.isNamed && !OPERATORS[token])) return false;
  if (leaf.parent?.type === "enum_body") return false;
  let isArgument = false;
  for (let node: Node | null = leaf; node; node = node.parent) {
    const { parent } = node;
    isArgument ||= /argument|token_tree/.test(node.type);
    const isKey = parent && KEYED.test(parent.type) && parent.namedChildCount > 1 &&
      parent.firstNamedChild?.id === node.id;
    const isBase = parent?.type === "class_definition" && node.type === "argument_list";
    const isTrait = parent?.type === "impl_item" && parent.childForFieldName("trait")?.id === node.id;
    if (isKey || isBase || isTrait || PROTECTED.test(node.type) || (DECORATOR.test(node.type) && !isArgument)) {
      return false;
    }
  }
  return true;
}

/** The names that a text defines and imports, and how often it fails to parse. */
function shapeOf(parser: CodeParser, text: string): string | undefined {
  const errorsIn = (node: Node): number =>
    node.hasError ? node.children.reduce((sum, child) => sum + errorsIn(child), 1) : 0;
  const isMisaligned = ({ startPosition, namedChildren }: Node): boolean =>
    !namedChildren.length ||
    namedChildren.some((one) => one.type !== "comment" && one.startPosition.column !== startPosition.column);
  return parser.withTree(text, (root) => {
    const { definitions, imports } = outlineOf(root, text, SYNTAXES[parser.language]);
    return JSON.stringify([
      definitions.map(({ qualifiedName }) => qualifiedName),
      imports.map(({ module, bindings }) => [module, bindings]),
      errorsIn(root),
      parser.language === "python" && root.descendantsOfType("block").filter(isMisaligned).length,
    ]);
  });
}
