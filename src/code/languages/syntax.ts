import type { Node } from "web-tree-sitter";
import type { DefinitionKind, Import } from "../definitions.ts";

export interface Declared {
  kind: DefinitionKind;
  name: string;
  /** What it belongs to, where that is not what stands around it: a Go receiver, or `Gate` in `Gate::open`. */
  owner?: string;
  /** Where that is not the node's `body` field. */
  body?: Node | null;
}

export type DefinitionReader = (node: Node) => Declared | undefined;
export type ImportReader = (node: Node) => Pick<Import, "module" | "bindings">[];

/** How to read one grammar's trees. All keys and lists name node types. */
export interface Syntax {
  definitions: Record<string, DefinitionReader>;
  imports: Record<string, ImportReader>;
  /** Nodes that belong to the only definition in them, as `export` and `const` do to `export const a = 1`. */
  wrappers: readonly string[];
  decorators: readonly string[];
  identifiers: readonly string[];
  /** Rewrites what the grammar would misread. Every offset has to stay. */
  prepare?(text: string): string;
}

/** For a definition whose name is the node's `name` field. */
export function named(kind: DefinitionKind, field = "name"): DefinitionReader {
  return (node) => {
    const name = fieldText(node, field);
    return name ? { kind, name } : undefined;
  };
}

/** The same reader for several node types. */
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

/** An import of one member by its full name, such as `java.util.List`. */
export function memberImport(path: string, separator: string, alias?: string): ReturnType<ImportReader>[number] {
  const name = path.split(separator).at(-1) ?? path;
  return { module: path, bindings: [{ name, local: alias ?? name }] };
}
