import type { Aim } from "./aim.ts";
import { extendsText, likeness } from "./chunks.ts";
import { addListItems, replaceLikeLines } from "./like_lines.ts";

/** Text that has this share of the old lines is the whole of the new text. */
const MOST = 0.6;

/** Text whose indentation says nothing of its structure. Undefined unless it is the whole text, or like some lines. */
export function mergeText(old: string[], lines: string[], aim: Aim): string[] | undefined {
  const given = new Set(lines.map((line) => line.trim()));
  const filled = old.filter((line) => line.trim());
  const lost = filled.filter((line) => !given.has(line.trim()));
  const hasLike = (line = ""): boolean => lines.some((other) => likeness([other], [line]) > MOST);
  const isWhole = aim.adds
    ? lost.every((line) => lines.some((other) => extendsText([line], [other])))
    : [filled[0], filled.at(-1)].every(hasLike) && filled.length - lost.length + 1 >= filled.length * MOST;
  return isWhole ? lines : replaceLikeLines(old, lines, aim);
}

/** A file with one entry a line, such as `.gitignore`. */
export function mergeList(old: string[], lines: string[], aim: Aim): string[] | undefined {
  const had = new Set(old.map((line) => line.trim()));
  const fresh = lines.filter((line) => !had.has(line.trim()));
  const losesOnlyNamed = old.every((line) =>
    lines.includes(line) || aim.mayRemove(/^[^\s=<>~!]*/.exec(line)?.[0] ?? "")
  );
  if (losesOnlyNamed) return lines;
  return mergeText(old, lines, aim) ?? (aim.adds ? [...old, ...fresh] : undefined);
}

export function mergeMarkdown(old: string[], lines: string[], aim: Aim): string[] | undefined {
  const [title = ""] = lines;
  const level = /^#+ /.exec(title)?.[0];
  const isPart = level && title !== old.find((line) => line.trim());
  if (!isPart) return mergeText(old, lines, aim) ?? (aim.adds ? addParagraph(old, lines) : undefined);
  const headings = headingsOf(old);
  const own = headings.find((at) => old[at]?.trim() === title.trim());
  if (own === undefined) return aim.adds ? addSection(old, lines, headings) : mergeText(old, lines, aim);

  // The block ends where the first section starts that it does not hold.
  const next = headings.find((at) => at > own && !lines.includes(old[at] ?? "")) ?? old.length;
  const section = old.slice(own, old.slice(0, next).findLastIndex((line) => line.trim()) + 1);
  const fresh = lines.filter((line) => !section.includes(line));
  const merged = aim.adds ? mergeText(section, lines, aim) ?? addParagraph(section, fresh) : lines;
  return old.toSpliced(own, section.length, ...merged);
}

function addParagraph(old: string[], lines: string[]): string[] {
  return (/^\s*[-*] /.test(lines[0] ?? "") && addListItems(old, lines)) || [...old, "", ...lines];
}

/** A new version comes first in a changelog, and a licence stays last. */
function addSection(old: string[], lines: string[], headings: number[]): string[] {
  const version = /^#+ \[?v?\d+\.\d/;
  const before = version.test(lines[0] ?? "") ? version : /^#+ licen[cs]e/i;
  const at = headings.find((index) => before.test(old[index] ?? ""));
  return at === undefined ? [...old, "", ...lines] : old.toSpliced(at, 0, ...lines, "");
}

function headingsOf(lines: string[]): number[] {
  let fenced = false;
  return lines.flatMap((line, index) => {
    if (line.startsWith("```")) fenced = !fenced;
    return !fenced && /^#+ /.test(line) ? index : [];
  });
}
