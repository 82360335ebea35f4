// Reads a model's block, which is seldom a file that parses by itself.
import { isPlaceholder } from "../edits/placeholder.ts";
import { indentAt } from "./indentation.ts";
import { adopt, descendantsOf, type Format, holds, type Member, type Source, type Span } from "./members.ts";
import type { Reader } from "./readers/mod.ts";

export interface Block {
  source: Source;
  /** The members at its top level. */
  members: Member[];
  /** The first of those, if they are imports that were read apart from `source`. */
  opening: Member[];
  /** Whether it parses only inside a class or a literal. */
  isInner: boolean;
  /** The indentation of its first line. */
  indent: string;
}

/** What is put before and after a block, and how many levels of members that adds. */
type Wrapper = readonly [before: string, after: string, depth: number];

const MOST_REMARKS = 200;

const BARE: Wrapper = ["", "", 0];
const CLASS: Wrapper = ["class W__ {\n", "\n}", 1];
const ENUM: Wrapper = ["enum W__ {\n", "\n}", 1];
const OBJECT: Wrapper = ["W__ = {\n", "\n}", 1];
/** An excerpt may open a class and never close it. */
const unclosed = (closer: string, before = ""): Wrapper[] =>
  [1, 2, 3].map((count) => [before, closer.repeat(count), 0]);
const SCRIPT: Wrapper[] = [BARE, CLASS, OBJECT, ...unclosed("\n}"), ["", "\n})", 0]];
const TYPED: Wrapper[] = [...SCRIPT, ["interface W__ {\n", "\n}", 1]];
const C: Wrapper[] = [BARE, ["struct W__ {\n", "\n};", 1], ["enum W__ {\n", "\n};", 1], ...unclosed("\n};")];

const WRAPPERS: Partial<Record<Format, Wrapper[]>> = {
  c: C,
  cpp: C,
  csharp: [BARE, CLASS, ENUM, ...unclosed("\n}")],
  css: [BARE, ["W__ {\n", "\n}", 1], ["@keyframes W__ {\n", "\n}", 1], ...unclosed("\n}")],
  go: [BARE, ["const (\n", "\n)", 1], ["type W__ struct {\n", "\n}", 1], ["type W__ interface {\n", "\n}", 1], [
    "type (\n",
    "\n)",
    1,
  ]],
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

/** Undefined for a block that cannot be read in time. */
export function readBlock(code: string, file: Source, reader: Reader): Block | undefined {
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
function bestReading(code: string, remarks: readonly Span[], file: Source, reader: Reader): Block | undefined {
  const { format } = reader;
  const blanked = withoutRemarks(code, remarks, format);
  const indent = indentAt(blanked, Math.max(0, blanked.search(/\S/)));
  const known = new Set(descendantsOf(file.root).map(({ name }) => name));
  const wrappers: readonly Wrapper[] = format === "php" && /<\?(?:php|=)/.test(code) && /^\s*</.test(code)
    ? [BARE, ...unclosed("\n}")]
    : format === "python" && indent
    ? [["class W__:\n", "", 1], OBJECT]
    : WRAPPERS[format] ?? [BARE];

  let best: { block: Block; rank: number } | undefined;
  for (const [before, after, depth] of wrappers) {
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
    const members = holder?.members.filter(({ start }) => start >= given.start) ?? [];
    // A function that had to be closed is cut short.
    const isCut = members.flatMap((one) => [one, ...descendantsOf(one)]).some((one) =>
      !isScope(one) && one.end > given.end
    );
    if (!holder || isCut) source.errors += 1000;
    else adopt(source.root, members);
    const named = members.filter(({ name }) => name);
    const isPlain = !depth && !after;
    const rank = -1e6 * source.errors + 1e3 * named.filter(({ name }) => known.has(name)).length +
      (isPlain ? 0 : -0.5) +
      named.length;
    if (!best || rank > best.rank) best = { block: { source, members, opening: [], isInner: depth > 0, indent }, rank };
    if (!source.errors && members.every(({ name, kind }) => known.has(name) && name || kind === "comment")) break;
  }
  return best?.block;
}

function isScope({ kind, list, members }: Member): boolean {
  return list !== undefined && (kind === "class" || kind === "module" || members.some((one) => one.kind === "block"));
}

function trimmed({ text }: Source, { start, end }: Span): Span {
  const middle = start + Math.max(0, text.slice(start, end).search(/\S/));
  return { start: middle, end: middle };
}

/** The lines, and the bodies on one line, that stand for code that was left out. */
export function remarksIn(code: string, text: string, format?: Format): Span[] {
  const own = new Set(text.split("\n").map((line) => line.trim()));
  const remarks: Span[] = [];
  for (const { 0: whole, index } of code.matchAll(/\S.*/g)) {
    const line = whole.trimEnd();
    const isEllipsis = /^(?:\.\.\.|…)[,;]?$/.test(line);
    if (line.length > 300 || (own.has(line) && !isEllipsis)) continue;
    // In Markdown, `#` starts a heading and `[` a link.
    const isProse = format === "markdown" && /^#|^\[.*\]\(/.test(line);
    if (isEllipsis || (!isProse && isRemark(line))) {
      remarks.push({ start: index, end: index + line.length });
    } else if (format && format !== "markdown" && format !== "lines") {
      const inline =
        /(?<=[{[]\s*)(?:\.\.\.|\/\*[^*]*\*\/)(?=\s*[}\]][,;)]*$)|(?<=(?:\)|^class \w+|-> .*): +)(?:\.\.\.|pass +#).*$/
          .exec(line);
      const isElision = inline && (/^\.\.\.(?: *#.*)?$/.test(inline[0]) || isRemark(inline[0]));
      if (isElision) remarks.push({ start: index + inline.index, end: index + inline.index + inline[0].length });
    }
  }
  return remarks;
}

/** The whole line must be the remark: code with a remark in it is still code. */
function isRemark(line: string): boolean {
  const text = line.replace(/^(?:pass|\.\.\.)\s+(?=#)/, "");
  const isCodeLike = /^[([]|^\.\.\.\S/.test(text) && /[=;,{]$|\w[.(]\w|["'`]/.test(text);
  const hasCodeAround = /\/\*/.test(text) && !/^(?:\{?\/\*|\/\/)/.test(text);
  return !isCodeLike && !hasCodeAround && isPlaceholder(text);
}

/** Blanks out the remarks, so that every offset stays. A Python body that has nothing else becomes `...`. */
function withoutRemarks(code: string, remarks: readonly Span[], format: Format): string {
  let [blanked, copied] = ["", 0];
  for (const { start, end } of remarks) {
    blanked += code.slice(copied, start) + " ".repeat(end - start);
    copied = end;
  }
  blanked += code.slice(copied);
  if (format !== "python") return blanked;
  for (const { start, end } of remarks.slice(0, MOST_REMARKS)) {
    const colon = blanked.slice(0, start).trimEnd().length - 1;
    if (blanked[colon] !== ":" || end - start < 3) continue;
    const [outer, next] = [
      indentAt(blanked, colon),
      /^([ \t]*)[^\s#]/m.exec(blanked.slice(end).replace(/.*/, ""))?.[1] ?? "",
    ];
    const filler = indentAt(code, start).length > outer.length || !code.slice(colon, start).includes("\n");
    if (filler && next.length <= outer.length) blanked = `${blanked.slice(0, start)}...${blanked.slice(start + 3)}`;
  }
  return blanked;
}

/** Python has no closing bracket, so a remark at the end of a body belongs to it by its indentation alone. */
function includeElidedBodies(source: Source): void {
  const { text, remarks } = source;
  for (const member of descendantsOf(source.root).filter(({ kind }) => kind === "function" || kind === "class")) {
    member.members = member.members.filter((one) => !remarks.some((remark) => holds(remark, one)));
    for (const remark of remarks) {
      if (remark.end <= member.end || text.slice(member.end, remark.start).trim()) continue;
      const isDeeper = indentAt(text, remark.start).length > indentAt(text, member.start).length;
      if (isDeeper || remark.start < member.end) member.end = member.tail = remark.end;
    }
  }
}

/** Whether a remark stands between two offsets of a block. */
export function hasRemark({ remarks }: Source, start: number, end: number): boolean {
  return remarks.some((remark) => holds({ start, end }, remark));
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
