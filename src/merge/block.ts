// Parses a model's code block, which is seldom a complete file.
import { elisionsIn, includeElidedBodies, withoutElisions } from "./elisions.ts";
import { indentAt } from "./indentation.ts";
import { adopt, descendantsOf, type Format, holds, type Member, type ParsedSource, type Span } from "./members.ts";
import type { Reader } from "./readers/reader.ts";

export interface Block {
  source: ParsedSource;
  members: Member[];
  /** The leading members, if they are imports that were parsed separately from `source`. */
  opening: Member[];
  /** Whether it parses only inside a class or a literal. */
  isInner: boolean;
  /** The indentation of its first line. */
  indent: string;
}

/** This is more than a model writes in one reply. The limit matters because a block is parsed once per wrapper. */
const MAX_BLOCK_LENGTH = 80_000;

/** Returns undefined for a block that cannot be parsed in time. */
export function readBlock(code: string, file: ParsedSource, reader: Reader): Block | undefined {
  if (code.length > MAX_BLOCK_LENGTH) return undefined;
  const elisions = elisionsIn(code, file.text, reader.format);
  const whole = bestParse(code, elisions, file, reader);
  // Imports above a bare method parse neither in a class nor outside one, so the two are read apart.
  const bare = whole?.isInner || whole?.indent ? undefined : whole;
  const count = bare?.members.findIndex(({ kind }) => kind !== "import" && kind !== "preamble" && kind !== "comment") ??
    -1;
  const opening = bare?.members.slice(0, Math.max(0, count)).filter(({ kind }) => kind !== "comment") ?? [];
  const last = opening.at(-1);
  if (!last || !bare || !opening.some(({ kind }) => kind === "import")) return whole;
  const end = last.tail - bare.source.given.start;
  const rest = bestParse(code.slice(0, end).replace(/./g, " ") + code.slice(end), elisions, file, reader);
  return rest && { ...rest, opening, members: [...opening, ...rest.members] };
}

/** Returns the parse with the fewest errors, and then the most names in common with the file. */
function bestParse(code: string, elisions: readonly Span[], file: ParsedSource, reader: Reader): Block | undefined {
  const { format } = reader;
  const blanked = withoutElisions(code, elisions, format);
  const indent = indentAt(blanked, Math.max(0, blanked.search(/\S/)));
  // `delay: () => 1` is a property of an object, or a field of a class and its type.
  const keyOf = ({ kind, role, name }: Member): string => `${kind} ${role} ${name}`;
  const known = new Set(descendantsOf(file.root).filter(({ name }) => name).flatMap((old) => [old.name, keyOf(old)]));
  const fitOf = (member: Member): number => Number(known.has(member.name)) + Number(known.has(keyOf(member)));

  let best: { block: Block; rank: number } | undefined;
  for (const [before, after, depth] of wrappersFor(file, code, indent)) {
    const source = reader.read(before + blanked + after);
    if (!source) return undefined;
    const given = { start: before.length, end: before.length + code.length };
    const moved = elisions.map(({ start, end }) => ({ start: start + given.start, end: end + given.start }));
    Object.assign(source, { text: before + code + after, given });
    source.elisions = moved.filter((elision) => !source.strings.some((string) => holds(string, elision)));
    if (format === "python") includeElidedBodies(source);
    const holder = depth
      ? source.root.members.find(({ list }) => list && holds(list, trimmed(source, given)))
      : source.root;
    // What follows an indented Python method may be outside its class.
    const members = [...depth ? holder?.members ?? [] : [], ...source.root.members].filter(({ start }) =>
      start >= given.start
    );
    // A function that the wrapper had to close is truncated.
    const isCut = members.flatMap((one) => [one, ...descendantsOf(one)]).some((one) =>
      !isScope(one) && one.end > given.end
    );
    if (!holder || isCut) source.errors += 1000;
    else adopt(source.root, members);
    const named = members.filter(({ name }) => name);
    const isPlain = !depth && !after;
    const rank = -1e6 * source.errors + 1e3 * named.reduce((sum, one) => sum + fitOf(one), 0) +
      (isPlain ? 0 : -0.5) +
      named.length;
    if (!best || rank > best.rank) best = { block: { source, members, opening: [], isInner: depth > 0, indent }, rank };
    if (!source.errors && members.every((one) => fitOf(one) === 2 || one.kind === "comment")) break;
  }
  return best?.block;
}

function isScope({ kind, list, members }: Member): boolean {
  return list !== undefined && (kind === "class" || kind === "module" || members.some((one) => one.kind === "block"));
}

function trimmed({ text }: ParsedSource, { start, end }: Span): Span {
  const middle = start + Math.max(0, text.slice(start, end).search(/\S/));
  return { start: middle, end: middle };
}

/** Removes the surrounding blank lines, and a first comment that only names the file. */
export function cleanBlock(code: string, path: string, text: string, format?: Format): string {
  const lines = code.replaceAll("\r\n", "\n").trimEnd().split("\n");
  const first = lines.findIndex((line) => line.trim());
  const title = /^\s*(?:#|\/\/|\/\*) *(?:[Ff]ile(?:name)?: *)?(\S+)(?: \*\/)?$/.exec(lines[first] ?? "")?.[1];
  const isTitle = title && format !== "markdown" && `/${path}`.endsWith(`/${title}`) &&
    !text.includes(lines[first] ?? "");
  const rest = lines.slice(Math.max(0, first) + Number(Boolean(isTitle)));
  const tidy = rest.slice(Math.max(0, rest.findIndex((line) => line.trim()))).join("\n");
  return format === "json" ? tidy.replace(/,$/, "") : tidy;
}

/** The text to put before and after a block, and how many levels of nesting that adds. */
type Wrapper = readonly [before: string, after: string, depth: number];

const BARE: Wrapper = ["", "", 0];
const CLASS: Wrapper = ["class W__ {\n", "\n}", 1];
const ENUM: Wrapper = ["enum W__ {\n", "\n}", 1];
const OBJECT: Wrapper = ["W__ = {\n", "\n}", 1];
/** An excerpt may open a class and never close it. */
const unclosed = (closer: string, before = ""): Wrapper[] =>
  [1, 2, 3].map((count) => [before, closer.repeat(count), 0]);
const goGroup = (keyword: string): Wrapper => [`${keyword} (\n`, "\n)", 1];
const goType = (keyword: string): Wrapper => [`type W__ ${keyword} {\n`, "\n}", 1];
const SCRIPT: Wrapper[] = [BARE, CLASS, OBJECT, ...unclosed("\n}"), ["", "\n})", 0]];
const TYPED: Wrapper[] = [...SCRIPT, ["interface W__ {\n", "\n}", 1]];
const C: Wrapper[] = [BARE, ["struct W__ {\n", "\n};", 1], ["enum W__ {\n", "\n};", 1], ...unclosed("\n};")];

const WRAPPERS: Partial<Record<Format, Wrapper[]>> = {
  c: C,
  cpp: C,
  csharp: [BARE, CLASS, ENUM, ...unclosed("\n}")],
  css: [BARE, ["W__ {\n", "\n}", 1], ["@keyframes W__ {\n", "\n}", 1], ...unclosed("\n}")],
  go: [BARE, goGroup("const"), goType("struct"), goType("interface"), goGroup("type")],
  java: [BARE, CLASS, ENUM, ...unclosed("\n}")],
  javascript: SCRIPT,
  json: [BARE, ["{\n", "\n}", 0]],
  php: [
    ["<?php\n", "", 0],
    ["<?php class W__ {\n", "\n}", 1],
    ["<?php enum W__ {\n", "\n}", 1],
    ...unclosed("\n}", "<?php\n"),
  ],
  python: [BARE, OBJECT],
  ruby: [BARE, OBJECT, ...unclosed("\nend")],
  rust: [BARE, ["struct W__ {\n", "\n}", 1], ENUM, ...unclosed("\n}")],
  tsx: TYPED,
  typescript: TYPED,
};

/** Returns the wrappers that may make a block parse, simplest first. */
function wrappersFor({ format, root, text }: ParsedSource, code: string, indent: string): readonly Wrapper[] {
  if (format === "php" && /^\s*</.test(code) && /<\?(?:php|=)/.test(code)) return [BARE, ...unclosed("\n}")];
  if (format === "python" && indent) return [["class W__:\n", "", 1], OBJECT];
  if (format === "json" && text[(root.list?.start ?? 0) - 1] === "[" && /^\s*\{/.test(code)) return [["[\n", "\n]", 0]];
  return WRAPPERS[format] ?? [BARE];
}
