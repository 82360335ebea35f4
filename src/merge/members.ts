// The tree that merging uses for every format: a file is a list of members, and a member may contain a list.
import type { DefinitionKind, Import } from "../code/definitions.ts";
import type { LanguageName } from "../code/language.ts";
import { lineAt } from "../tools/edits/splice.ts";
import { oneLine } from "../util/text.ts";

export interface Span {
  start: number;
  end: number;
}

export type Format = LanguageName | "json" | "markdown" | "lines";

/**
 * Beyond the kinds of definition:
 * - `entry` has a key, and `item` is an element of a list, which has none.
 * - `group` only holds its members together, as `#ifdef` or Go's `const (…)` does.
 * - `preamble` opens a file, as a package clause does.
 */
export type Kind = DefinitionKind | "entry" | "item" | "group" | "import" | "preamble" | "statement" | "comment";

/** A node of the tree. Its span includes its decorators, but not its comments or its comma. */
export interface Member extends Span {
  source: ParsedSource;
  kind: Kind;
  /** The grammar's node type. */
  type: string;
  /** The name is empty for items, statements and comments. */
  name: string;
  /** The type named in the definition itself, such as a Go receiver or `Gate` in `Gate::open`. */
  owner: string;
  /** Members with the same name but different roles, such as a getter and a setter, never replace each other. */
  role: string;
  /** Members with the same name but different variants can coexist, as overloads do. */
  variant: string;
  /** The offset of the comment above it, or else `start`. */
  lead: number;
  /** The offset after its decorators. */
  head: number;
  /** The offset after its comma and trailing comment. */
  tail: number;
  /** Whether a comma must separate it from the next member. `comma` is the offset of an existing one. */
  needsComma: boolean;
  comma?: number;
  /** The number of blank lines around it, if the file has no example to follow. */
  spacing: number;
  /** Whether it has a syntax error, in which case its span may include the code after it. */
  isBroken?: boolean;
  decorators: Span[];
  /** The base classes of a class, or the middleware of a route. */
  bases: string[];
  imports: Import[];
  body?: Span;
  docstring?: Span;
  /** The span between its brackets. A member with a list is merged member by member, and any other is replaced. */
  list?: Span;
  /** The members of its list, or else the definitions nested in it. */
  members: Member[];
  parent?: Member;
}

/** A file or code block, parsed into a tree of members. */
export class ParsedSource {
  readonly root: Member;
  /** The number of syntax errors. */
  errors = 0;
  /** The multi-line string literals, whose indentation is part of their content. */
  strings: Span[] = [];
  elisions: Span[] = [];
  /** The span of the original text, without the wrapper that was added to make a block parse. */
  given: Span;

  constructor(readonly format: Format, public text: string) {
    this.given = { start: 0, end: text.length };
    this.root = { ...newMember(this, "group", this.given), list: this.given };
  }
}

export function newMember(source: ParsedSource, kind: Kind, { start, end }: Span, rest: Partial<Member> = {}): Member {
  const names = { type: kind, name: "", owner: "", role: "", variant: "" };
  const layout = { start, end, lead: start, head: start, tail: end, needsComma: false, spacing: 0 };
  return { source, kind, ...names, ...layout, decorators: [], bases: [], imports: [], members: [], ...rest };
}

export function adopt(parent: Member, members: Member[]): Member {
  for (const member of members) member.parent = parent;
  parent.members = members;
  return parent;
}

export function textOf({ source, start, end }: Member, span: Span = { start, end }): string {
  return source.text.slice(span.start, span.end);
}

export function commentOf({ source, lead, start }: Member): string {
  return source.text.slice(lead, start).trimEnd();
}

/** Returns the text between the decorators and the body. */
export function headerOf({ source, head, list, body, end }: Member): string {
  return source.text.slice(head, list?.start ?? body?.start ?? end);
}

export function descendantsOf({ members }: Member): Member[] {
  return members.flatMap((member) => [member, ...descendantsOf(member)]);
}

/** Returns the members of a list, with those of its groups. */
export function scopeOf({ members }: Member): Member[] {
  return members.flatMap((member) => member.kind === "group" ? [member, ...scopeOf(member)] : member);
}

/** Returns the named members around one, the innermost first. */
export function enclosing({ parent }: Member): Member[] {
  if (!parent) return [];
  return parent.name && parent.kind !== "group" ? [parent, ...enclosing(parent)] : enclosing(parent);
}

export function qualifiedName(member: Member): string {
  return [member, ...enclosing(member)].flatMap(({ name, owner }) => [name, owner]).filter(Boolean).reverse().join(".");
}

export function isDefinition({ kind }: Member): boolean {
  return kind === "function" || kind === "class" || kind === "module" || kind === "block" || kind === "rule";
}

export function holds(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export function lineRange({ source, start, end }: Member): [first: number, last: number] {
  return [lineAt(source.text, start), lineAt(source.text, end)];
}

/** Returns one line that distinguishes a member from its siblings. */
export function describe(member: Member): string {
  return oneLine(isDefinition(member) ? headerOf(member) : textOf(member), 160);
}

/** Returns the name that a request to remove the member would use. */
export function removalName(member: Member): string {
  const text = textOf(member);
  if (member.kind === "import") return member.imports[0]?.bindings[0]?.local ?? member.imports[0]?.module ?? "";
  if (member.kind === "block") return /\((.*)\)$/s.exec(member.name)?.[1] ?? member.name;
  if (member.kind === "statement") return /[\p{L}_][\p{L}\p{N}_.]*/u.exec(text)?.[0] ?? "";
  // An item with keys is named by its first value, as in `- name: Lint`.
  const [first] = member.members;
  const label = first?.kind === "entry" ? textOf(first).replace(/^[^:=]*[:=]/, "") : text;
  return member.name || oneLine(label, 160).replace(/^[-*+] +/, "").replace(/^["'`]|["'`]$/g, "");
}

export function decoratorName(text: string): string {
  return /[\p{L}_][\p{L}\p{N}_.:\\]*/u.exec(text)?.[0] ?? text;
}

/** Returns the prefix that exports a definition, such as `export` or `pub`. */
export function exportOf(member: Member): string {
  const prefix = /^(?:export\s+(?:default\s+)?|pub(?:\([\w: ]+\))?\s+|(?:module\.)?exports(?:\.[\w$]+)?\s*=\s*)/;
  return member.kind === "entry" || member.kind === "item" ? "" : prefix.exec(headerOf(member))?.[0] ?? "";
}
