// The outline of a source file. It is plain data, so it outlives the syntax tree that it was read from.

/** Offsets are JavaScript string indexes, and `end` is exclusive. Lines count from 1, and `last` is inclusive. */
export interface Range {
  start: number;
  end: number;
  first: number;
  last: number;
}

/**
 * - `class` is any named type, and `module` a namespace or a CSS at-rule.
 * - `variable` is a constant, variable or field outside functions.
 * - `block` is a named call with a function for its body, such as a test or a route.
 * - `rule` is a CSS rule.
 */
export type DefinitionKind = "function" | "class" | "module" | "variable" | "block" | "rule";

/** A named definition. Its range includes decorators and keywords such as `export`, but not the comment above it. */
export interface Definition extends Range {
  kind: DefinitionKind;
  name: string;
  /** The type named in the definition itself, such as a Go receiver or `Gate` in `Gate::open`. */
  owner?: string;
  /** The name with its enclosing names, joined by dots in every language, as in `Cart.total`. */
  qualifiedName: string;
  /** The text between the decorators and the body, on one line. */
  signature: string;
  decorators: Range[];
  comment: Range | undefined;
  body: Range | undefined;
  parent: Definition | undefined;
  children: Definition[];
}

export interface Import extends Range {
  /** The module as written, without quotes: `os.path`, `./cart.js`, `std::fmt`. */
  module: string;
  /** The imported names. `name` is the exported name, or `*` for the whole module. */
  bindings: { name: string; local: string }[];
}

export interface Outline {
  /** Every definition, nested ones included, in the order of the text. */
  definitions: Definition[];
  imports: Import[];
}

/** An identifier in code, as opposed to a word in a string or a comment. */
export interface Reference {
  name: string;
  start: number;
  line: number;
}

/** Returns the innermost definition that contains a line. */
export function definitionAt({ definitions }: Outline, line: number): Definition | undefined {
  return definitions.findLast(({ first, last }) => first <= line && line <= last);
}

/** Returns the enclosing definitions, outermost first. */
export function ancestorsOf({ parent }: Definition): Definition[] {
  return parent ? [...ancestorsOf(parent), parent] : [];
}
