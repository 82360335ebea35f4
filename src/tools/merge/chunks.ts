import { indentOf } from "../edits/splice.ts";
import { type Heading, headingOf } from "./headings.ts";

/** One statement at the outermost level of some lines, with all that is nested in it. */
export interface Chunk extends Heading {
  /** The blank lines before it. */
  gap: string[];
  /** The comments and decorators directly above it. */
  lead: string[];
  lines: string[];
}

const COMMENT = /^(?:\/\/|\/\*|\*(?! ?\{$)|#(?!\s*(?:include|define|if|el|endif|pragma|undef)|[\w-].*\{$)|--\s|<!--)/;
const DECORATOR = /^(?:@\w|#\[)/;
const CONTINUES =
  /^(?:[)\]}{]|\.(?![\w-][^(]*[{,]$)|(?:else|elif|except|finally|catch|end|fi|done|esac|then|do)\b(?! ?=))/;
const LONG_QUOTE = /"""|'''|`/g;

export function isComment(line: string): boolean {
  return COMMENT.test(line.trim()) && !DECORATOR.test(line.trim());
}

/** Splits by indentation, which needs no parser and holds for code as people format it. `joined` undoes it. */
export function chunksOf(lines: readonly string[]): Chunk[] {
  const depth = indentOf(lines.find((line) => line.trim()) ?? "").length;
  const chunks: Chunk[] = [];
  let pending: string[] = [];
  let quote: string | undefined;
  const open = (line: string): void => {
    const firstText = pending.findIndex((held) => held.trim());
    const split = firstText < 0 ? pending.length : firstText;
    chunks.push({ ...headingOf(line), gap: pending.slice(0, split), lead: pending.slice(split), lines: [line] });
    pending = [];
  };
  for (const line of lines) {
    const text = line.trim();
    const last = chunks.at(-1);
    const nested = indentOf(line).length > depth && !(pending.at(-1)?.trim() && text.startsWith("*"));
    // YAML's lists need no indentation under their key.
    const continues = text.startsWith("- ") ? last?.kind === "container" : CONTINUES.test(text);
    if (last && (quote || (text && (nested || continues)))) last.lines.push(...pending.splice(0), line);
    else if (!text || isComment(line) || DECORATOR.test(text)) pending.push(line);
    else open(line);
    if (quote || !isComment(line)) quote = quoteAfter(line, quote);
  }
  const tail = pending.pop();
  if (tail !== undefined) open(tail);
  return chunks;
}

export function joined(chunks: readonly Chunk[]): string[] {
  return chunks.flatMap(({ gap, lead, lines }) => [...gap, ...lead, ...lines]);
}

/** The lines of a string that runs over several say nothing by their indentation. */
function quoteAfter(line: string, before: string | undefined): string | undefined {
  let quote = before;
  for (const [mark] of line.matchAll(LONG_QUOTE)) {
    quote = quote === undefined ? mark : quote === mark ? undefined : quote;
  }
  return quote;
}

/** A container's first lines, its members and its closing line. */
export function partsOf({ kind, lines }: Chunk): { head: string[]; body: string[]; foot: string[] } {
  const depth = indentOf(lines[0] ?? "").length;
  const inner = (line: string): boolean =>
    (indentOf(line).length > depth && line.trim() !== "") ||
    (kind === "container" && line.trim().startsWith("- "));
  const [first, last] = [lines.findIndex(inner), lines.findLastIndex(inner)];
  if (first < 0) return { head: lines, body: [], foot: [] };
  const start = lines.slice(0, first).findLastIndex((line) => line.trim()) + 1;
  return { head: lines.slice(0, start), body: lines.slice(start, last + 1), foot: lines.slice(last + 1) };
}

/** The lines, shifted so that the first with any text has the indentation of the first of `like`. */
export function shifted(lines: readonly string[], like: readonly string[]): string[] {
  const [from = "", to = ""] = [lines, like].map((some) => indentOf(some.find((line) => line.trim()) ?? ""));
  return lines.map((line) => line.trim() && line.startsWith(from) ? to + line.slice(from.length) : line);
}

/** From 0 to 1: the share of their words and signs that two texts have in common. */
export function likeness(one: readonly string[], other: readonly string[]): number {
  const [these = [], those = []] = [one, other].map((lines) => lines.join("\n").match(/[\p{L}\p{N}_]+|\S/gu) ?? []);
  const left = new Map<string, number>();
  for (const token of these) left.set(token, (left.get(token) ?? 0) + 1);
  let shared = 0;
  for (const token of those) {
    const count = left.get(token) ?? 0;
    if (count) shared++;
    left.set(token, Math.max(0, count - 1));
  }
  return 2 * shared / (these.length + those.length || 1);
}

/** Whether the new lines have every word of the old ones. */
export function extendsText(old: readonly string[], lines: readonly string[]): boolean {
  const [had, has] = [old, lines].map((some) =>
    new Set(some.join(" ").match(/[\p{L}\p{N}_]+(?:[.:/-][\p{L}\p{N}_]+)*/gu))
  );
  return had !== undefined && has !== undefined && had.isSubsetOf(has);
}
