// What kolk knows of a source file. It is plain data, so it outlives the syntax tree that it was read from.

/** Offsets index the text as a JavaScript string, and `end` is exclusive. Lines count from 1, and `last` is inclusive. */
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

/** Its range has its decorators and keywords such as `export`, but not the comment above it. */
export interface Definition extends Range {
  kind: DefinitionKind;
  name: string;
  /** What its own text says that it belongs to: a Go receiver, or `Gate` in `Gate::open`. */
  owner?: string;
  /** With the names around it, joined by dots in every language, as in `Cart.total`. */
  qualifiedName: string;
  /** From past its decorators up to its body, on one line. */
  signature: string;
  decorators: Range[];
  /** The comment lines right above it. */
  comment: Range | undefined;
  body: Range | undefined;
  parent: Definition | undefined;
  children: Definition[];
}

export interface Import extends Range {
  /** As written, without quotes: `os.path`, `./cart.js`, `std::fmt`. */
  module: string;
  /** The names that it binds. `name` is the module's own name for one, or `*` for the whole module. */
  bindings: { name: string; local: string }[];
}

export interface Outline {
  /** Every definition, nested ones included, in the order of the text. */
  definitions: Definition[];
  imports: Import[];
}

/** An identifier in code. Words in strings and comments are none. */
export interface Reference {
  name: string;
  start: number;
  line: number;
}

/** The innermost definition that holds a line. */
export function definitionAt({ definitions }: Outline, line: number): Definition | undefined {
  return definitions.findLast(({ first, last }) => first <= line && line <= last);
}

/** The definitions around one, the outermost first. */
export function ancestorsOf({ parent }: Definition): Definition[] {
  return parent ? [...ancestorsOf(parent), parent] : [];
}
