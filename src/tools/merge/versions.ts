// What stays of an old statement when a new version of it is put in its place.
import type { Aim } from "./aim.ts";
import { type Chunk, isComment, partsOf, shifted } from "./chunks.ts";
import { isClosing } from "./insertion.ts";
import { isRemark } from "./remarks.ts";

const EXPORT_LIST = /^(module\.exports = |export )\{([\w$,\s]*)\}(;?)$/;
const VISIBILITY = /^(\s*)((?:export(?: default)?|pub(?:\(\w+\))?) )?/;
const DOCSTRING = /^\s*[ru]?("{3}|'{3})(?:(?!\1)[^])*\1\s*$/;

/** The comments and decorators above it. Those that the block lacks stay, unless it is the `whole` file. */
export function leadOf(old: Chunk, chunk: Chunk, whole: boolean): string[] {
  if (chunk.lead.every((line) => old.lead.includes(line))) return old.lead;
  const isNote = (line: string): boolean => !line.trim() || isComment(line);
  const noted = chunk.lead.some(isComment) && !old.lead.includes("") ? chunk : old;
  const decorated = whole || !chunk.lead.every(isNote) ? chunk : old;
  return [...noted.lead.filter(isNote), ...decorated.lead.filter((line) => !isNote(line))];
}

/** Two imports of different names from one module are both needed. */
export function standsBeside(old: Chunk, chunk: Chunk): boolean {
  const [had, has] = [wordsOf(old), wordsOf(chunk)];
  return old.kind === "import" && !has.isSubsetOf(had) && !had.isSubsetOf(has);
}

/** Of an import or a list of exports that a part of a file repeats with only the names that the part needs. */
export function joinedNames(old: Chunk, chunk: Chunk, aim: Aim): string[] | undefined {
  if (old.kind !== "import" && !isClosing(old)) return undefined;
  const [had, has] = [wordsOf(old), wordsOf(chunk)];
  const dropped = [...had.difference(has)];
  if (has.isSubsetOf(had)) return dropped.length && dropped.every(aim.mayRemove) ? undefined : old.lines;
  const [was, is] = [old, chunk].map(({ lines }) => EXPORT_LIST.exec(lines.join(" ")));
  if (!was || !is || !dropped.length) return undefined;
  const names = new Set(`${was[2]},${is[2]}`.match(/[\w$]+/g));
  return [`${was[1]}{ ${[...names].filter((name) => has.has(name) || !aim.mayRemove(name)).join(", ")} }${was[3]}`];
}

/** A model that is asked for one function often writes it without its `export`. */
export function asVisibleAs(old: Chunk, [first = "", ...rest]: string[], aim: Aim): string[] {
  const [had, has] = [old.lines[0] ?? "", first].map((line) => VISIBILITY.exec(line)?.[2]);
  const hides = had && !has && !["export", "exported", "pub", "private"].some(aim.mentions);
  return [hides ? first.replace(VISIBILITY, `$1${had}`) : first, ...rest];
}

/** A function's lines. Undefined where a remark stands for a part of its body, since nothing tells for which. */
export function withBody(old: Chunk, chunk: Chunk): string[] | undefined {
  const [was, is] = [partsOf(old), partsOf(chunk)];
  const isGap = (line: string): boolean => isRemark(line) && !old.lines.some((own) => own.trim() === line.trim());
  const written = is.body.filter((line) => line.trim() && !isGap(line));
  if (was.body.length && is.body.length && !written.length) return [...is.head, ...was.body, ...was.foot];
  if (was.body.length && written.length && isOnlyNotes(written) && !isOnlyNotes(was.body)) {
    const oldNotes = was.body.findIndex((_, end) => DOCSTRING.test(was.body.slice(0, end + 1).join("\n"))) + 1;
    return [...is.head, ...shifted(written, was.body), ...was.body.slice(oldNotes), ...was.foot];
  }
  return chunk.lines.some(isGap) ? undefined : chunk.lines;
}

/** Members that commas divide need one behind each but the last, whichever block they came from. */
export function withCommas(members: Chunk[], models: readonly Chunk[]): Chunk[] {
  const hasComma = ({ lines }: Chunk): boolean => /,\s*(?:\s(?:\/\/|#).*)?$/.test(lines.at(-1) ?? "");
  return members.map((member, index) => {
    const last = member.lines.at(-1) ?? "";
    const needs = index < members.length - 1 && !hasComma(member) && !isComment(last) && !last.endsWith(";");
    const isListed = models.some(hasComma) || /^\s*["']/.test(member.lines[0] ?? "");
    return needs && isListed
      ? { ...member, lines: member.lines.with(-1, last.replace(/(?=\s+(?:\/\/|#) .*$)|$/, ",")) }
      : member;
  });
}

function isOnlyNotes(lines: string[]): boolean {
  return lines.every((line) => !line.trim() || isComment(line)) || DOCSTRING.test(lines.join("\n"));
}

function wordsOf({ lines }: Chunk): Set<string> {
  return new Set(lines.join(" ").match(/\w+/g));
}
