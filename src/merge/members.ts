// One tree for every format: a file is a list of members, and a member may hold a list of its own.
import type { LanguageName } from "../code/language.ts";
import type { DefinitionKind, Import } from "../code/definitions.ts";
import { oneLine } from "../util/text.ts";
import { lineAt } from "../tools/edits/splice.ts";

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

/** Its span has its decorators, but neither its comments nor its comma. */
export interface Member extends Span {
  source: ParsedSource;
  kind: Kind;
  /** The grammar's name for it. */
  type: string;
  /** Empty for items, statements and comments. */
  name: string;
  /** What its own text says that it belongs to: a Go receiver, or `Gate` in `Gate::open`. */
  owner: string;
  /** Namesakes with different roles are never versions of each other: a getter and a setter, say. */
  role: string;
  /** Namesakes that differ in this may stand side by side, as overloads do. */
  variant: string;
  /** Where the comment above it starts, or else `start`. */
  lead: number;
  /** Past its decorators. */
  head: number;
  /** Past its comma and the comment behind it. */
  tail: number;
  /** Whether a comma has to part it from the next member, and where that comma is. */
  needsComma: boolean;
  comma?: number;
  /** How many blank lines suit it, where the file gives no example. */
  spacing: number;
  /** Whether it has a syntax error, so that its span may take in what follows it. */
  isBroken?: boolean;
  decorators: Span[];
  /** The base classes of a class, or the middleware of a route. */
  bases: string[];
  imports: Import[];
  body?: Span;
  docstring?: Span;
  /** What lies between its brackets. With a list it is merged member by member, and without one it is replaced. */
  list?: Span;
  /** The members of its list, or else the definitions nested in it. */
  members: Member[];
  parent?: Member;
}

export class ParsedSource {
  readonly root: Member;
  /** How many syntax errors it has. */
  errors = 0;
  /** The literals that span lines. Their indentation is content. */
  strings: Span[] = [];
  /** In a block, the elisions that stand for code that was left out. */
  elisions: Span[] = [];
  /** The part of the text that was given, without what was put around a block to make it parse. */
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

/** From past its decorators up to its body. */
export function headerOf({ source, head, list, body, end }: Member): string {
  return source.text.slice(head, list?.start ?? body?.start ?? end);
}

export function descendantsOf({ members }: Member): Member[] {
  return members.flatMap((member) => [member, ...descendantsOf(member)]);
}

/** The members of a list, with those of its groups. */
export function scopeOf({ members }: Member): Member[] {
  return members.flatMap((member) => member.kind === "group" ? [member, ...scopeOf(member)] : member);
}

/** The named members around one, the innermost first. */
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

/** One line that tells a member from its siblings. */
export function describe(member: Member): string {
  return oneLine(isDefinition(member) ? headerOf(member) : textOf(member), 160);
}

/** What a request to remove it would call it. */
export function removalName(member: Member): string {
  const text = textOf(member);
  if (member.kind === "import") return member.imports[0]?.bindings[0]?.local ?? member.imports[0]?.module ?? "";
  if (member.kind === "block") return /\((.*)\)$/s.exec(member.name)?.[1] ?? member.name;
  if (member.kind === "statement") return /[\p{L}_][\p{L}\p{N}_.]*/u.exec(text)?.[0] ?? "";
  // An item that has keys goes by its first value, as in `- name: Lint`.
  const [first] = member.members;
  const label = first?.kind === "entry" ? textOf(first).replace(/^[^:=]*[:=]/, "") : text;
  return member.name || oneLine(label, 160).replace(/^[-*+] +/, "").replace(/^["'`]|["'`]$/g, "");
}

export function decoratorName(text: string): string {
  return /[\p{L}_][\p{L}\p{N}_.:\\]*/u.exec(text)?.[0] ?? text;
}

/** What stands before a definition to export it. */
export function exportOf(member: Member): string {
  const prefix = /^(?:export\s+(?:default\s+)?|pub(?:\([\w: ]+\))?\s+|(?:module\.)?exports(?:\.[\w$]+)?\s*=\s*)/;
  return member.kind === "entry" || member.kind === "item" ? "" : prefix.exec(headerOf(member))?.[0] ?? "";
}
