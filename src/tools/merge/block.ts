// Reads a model's block, which is seldom a file that parses by itself.
import { indentAt } from "./indentation.ts";
import { adopt, descendantsOf, type Format, holds, type Member, type ParsedSource, type Span } from "./members.ts";
import type { Reader } from "./readers/mod.ts";
import { includeElidedBodies, remarksIn, withoutRemarks } from "./remarks.ts";
import { wrappersFor } from "./wrappers.ts";

export interface Block {
  source: ParsedSource;
  /** The members at its top level. */
  members: Member[];
  /** The first of those, if they are imports that were read apart from `source`. */
  opening: Member[];
  /** Whether it parses only inside a class or a literal. */
  isInner: boolean;
  /** The indentation of its first line. */
  indent: string;
}

/** More than a model writes in one reply. A block is parsed once for each wrapper. */
const LONGEST_BLOCK = 80_000;

/** Undefined for a block that cannot be read in time. */
export function readBlock(code: string, file: ParsedSource, reader: Reader): Block | undefined {
  if (code.length > LONGEST_BLOCK) return undefined;
  const remarks = remarksIn(code, file.text, reader.format);
  const whole = bestReading(code, remarks, file, reader);
  // Imports above a bare method parse neither in a class nor outside one, so the two are read apart.
  const bare = whole?.isInner || whole?.indent ? undefined : whole;
  const count = bare?.members.findIndex(({ kind }) => kind !== "import" && kind !== "preamble" && kind !== "comment") ??
    -1;
  const opening = bare?.members.slice(0, Math.max(0, count)).filter(({ kind }) => kind !== "comment") ?? [];
  const last = opening.at(-1);
  if (!last || !bare || !opening.some(({ kind }) => kind === "import")) return whole;
  const end = last.tail - bare.source.given.start;
  const rest = bestReading(code.slice(0, end).replace(/./g, " ") + code.slice(end), remarks, file, reader);
  return rest && { ...rest, opening, members: [...opening, ...rest.members] };
}

/** The reading with the fewest errors, and then with the most names that the file has. */
function bestReading(code: string, remarks: readonly Span[], file: ParsedSource, reader: Reader): Block | undefined {
  const { format } = reader;
  const blanked = withoutRemarks(code, remarks, format);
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
    const moved = remarks.map(({ start, end }) => ({ start: start + given.start, end: end + given.start }));
    Object.assign(source, { text: before + code + after, given });
    source.remarks = moved.filter((remark) => !source.strings.some((string) => holds(string, remark)));
    if (format === "python") includeElidedBodies(source);
    const holder = depth
      ? source.root.members.find(({ list }) => list && holds(list, trimmed(source, given)))
      : source.root;
    // What follows an indented Python method may be outside its class.
    const members = [...depth ? holder?.members ?? [] : [], ...source.root.members].filter(({ start }) =>
      start >= given.start
    );
    // A function that had to be closed is cut short.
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

/** Without the blank lines around it, and without a first comment that only names the file. */
export function tidied(code: string, path: string, text: string, format?: Format): string {
  const lines = code.replaceAll("\r\n", "\n").trimEnd().split("\n");
  const first = lines.findIndex((line) => line.trim());
  const title = /^\s*(?:#|\/\/|\/\*) *(?:[Ff]ile(?:name)?: *)?(\S+)(?: \*\/)?$/.exec(lines[first] ?? "")?.[1];
  const isTitle = title && format !== "markdown" && `/${path}`.endsWith(`/${title}`) &&
    !text.includes(lines[first] ?? "");
  const rest = lines.slice(Math.max(0, first) + Number(Boolean(isTitle)));
  const tidy = rest.slice(Math.max(0, rest.findIndex((line) => line.trim()))).join("\n");
  return format === "json" ? tidy.replace(/,$/, "") : tidy;
}
