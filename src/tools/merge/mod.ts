import { likeness } from "./chunks.ts";
import { replaceLikeLines } from "./like_lines.ts";
import { type MayRemove, mergeCode } from "./merge_code.ts";
import { mergeJson } from "./merge_json.ts";

export type { MayRemove };

/** Files whose indentation says nothing of their structure. */
const PROSE = /\.(?:md|markdown|rst|txt|html?|xml|svg|csv|tsv)$/i;
/** Prose that has this share of the old lines is the whole of the new text. */
const MOST = 0.6;

/** A file's text, with LF endings, after a block of code is put in. Undefined when the block's place is not plain. */
export function mergeBlock(path: string, text: string, code: string, mayRemove: MayRemove): string | undefined {
  if (!text.trim()) return `${code}\n`;
  if (/\.jsonc?$/i.test(path)) return mergeJson(text, code, mayRemove);
  const body = text.trimEnd();
  const [old, lines] = [body.split("\n"), code.split("\n")];
  const merged = PROSE.test(path) ? mergeProse(old, lines) : mergeCode(old, lines, mayRemove);
  return merged && merged.join("\n") + text.slice(body.length);
}

function mergeProse(old: string[], lines: string[]): string[] | undefined {
  const given = new Set(lines.map((line) => line.trim()));
  const filled = old.filter((line) => line.trim());
  const kept = filled.filter((line) => given.has(line.trim())).length;
  const reachesEnds = [0, -1].every((end) => lines.some((line) => likeness([line], [filled.at(end) ?? ""]) > MOST));
  return reachesEnds && kept + 1 >= filled.length * MOST ? lines : replaceLikeLines(old, lines);
}

/** The shortest run of whole lines that an `edit` can name, once, to turn one text into the other. */
export function editBetween(before: string, after: string): { old: string; new: string } {
  const [was = [], is = []] = [before, after].map((text) => text.split(/(?<=\n)/));
  const shortest = Math.min(was.length, is.length);
  let [head, tail] = [0, 0];
  while (head < shortest && was[head] === is[head]) head++;
  while (tail < shortest - head && was.at(-1 - tail) === is.at(-1 - tail)) tail++;
  for (;; head = Math.max(0, head - 1), tail = Math.max(0, tail - 1)) {
    const old = was.slice(head, was.length - tail).join("");
    const unique = old.trim() && before.indexOf(old) === before.lastIndexOf(old);
    if (unique || (!head && !tail)) return { old, new: is.slice(head, is.length - tail).join("") };
  }
}
