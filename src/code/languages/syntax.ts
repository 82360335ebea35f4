import type { Node } from "web-tree-sitter";
import type { DefinitionKind, Import } from "../definitions.ts";

export interface Declared {
  kind: DefinitionKind;
  name: string;
  /** The type named in the definition itself, such as a Go receiver or `Gate` in `Gate::open`. */
  owner?: string;
  /** Overrides the node's `body` field. */
  body?: Node | null;
}

export type DefinitionReader = (node: Node) => Declared | undefined;
export type ImportReader = (node: Node) => Pick<Import, "module" | "bindings">[];

/** How to read one grammar's trees. All keys and lists name node types. */
export interface Syntax {
  definitions: Record<string, DefinitionReader>;
  imports: Record<string, ImportReader>;
  /** Nodes that are part of the one definition they wrap, such as `export` and `const` in `export const a = 1`. */
  wrappers: readonly string[];
  decorators: readonly string[];
  identifiers: readonly string[];
  /** Rewrites text that the grammar would misread. It must preserve every offset. */
  prepare?(text: string): string;
}

/** Returns a reader for definitions that keep their name in a field. */
export function named(kind: DefinitionKind, field = "name"): DefinitionReader {
  return (node) => {
    const name = fieldText(node, field);
    return name ? { kind, name } : undefined;
  };
}

/** Maps several space-separated node types to the same reader. */
export function each<Reader>(types: string, reader: Reader): Record<string, Reader> {
  return Object.fromEntries(types.split(" ").map((type) => [type, reader]));
}

export function fieldText(node: Node | null | undefined, field: string): string | undefined {
  return node?.childForFieldName(field)?.text;
}

export function childOfType(node: Node | null | undefined, ...types: string[]): Node | undefined {
  return node?.namedChildren.find((child) => types.includes(child.type));
}

export function unquoted(text: string): string {
  return text.replace(/^["'`<]|["'`>]$/g, "");
}

/** Describes an import of one member by its full name, such as `java.util.List`. */
export function memberImport(path: string, separator: string, alias?: string): ReturnType<ImportReader>[number] {
  const name = path.split(separator).at(-1) ?? path;
  return { module: path, bindings: [{ name, local: alias ?? name }] };
}
