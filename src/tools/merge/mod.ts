import { KolkError } from "../../protocol/errors.ts";
import { editText } from "../edits/edit_text.ts";
import { mergeBlock as byIndentation } from "./by_indentation.ts";
import { likeness } from "./chunks.ts";
import type { MergeContext, MergeResult } from "./context.ts";
import { definedNames } from "./headings.ts";
import type { Hunk } from "./hunks.ts";
import { parserFor } from "../../code/parser.ts";

export type { MergeContext, MergeResult };

export function mergeBlock(path: string, text: string, code: string, context: MergeContext): Promise<MergeResult> {
  const aim = { adds: false, duplicates: false, mayRemove: () => false, mentions: context.mentions };
  const merged = byIndentation(path, text, code, aim);
  return Promise.resolve(
    merged === undefined ? { refusal: `Cannot tell where that code goes in ${path}.` } : { text: merged },
  );
}

export function matchBlock(
  path: string,
  text: string,
  code: string,
): Promise<{ matches: number; similarity: number; defines: boolean }> {
  const names = definedNames(code);
  const matches = names.intersection(definedNames(text)).size;
  return Promise.resolve({ matches, similarity: likeness([text], [code]), defines: path !== "" && names.size > 0 });
}

export async function removeDefinition(path: string, text: string, name: string): Promise<MergeResult> {
  const all = (await parserFor(path, text))?.outline(text).definitions ?? [];
  const [only, other] = all.filter(({ qualifiedName }) => `.${qualifiedName}`.endsWith(`.${name}`));
  if (!only || other) return { refusal: `${path} does not define ${name} exactly once.` };
  return { text: text.split("\n").toSpliced(only.first - 1, only.last - only.first + 1).join("\n") };
}

export function applyHunks(
  path: string,
  text: string,
  hunks: readonly Hunk[],
  _context: MergeContext,
): Promise<MergeResult> {
  try {
    return Promise.resolve({ text: hunks.reduce((edited, hunk) => editText(edited, hunk, path).text, text) });
  } catch (error) {
    if (error instanceof KolkError) return Promise.resolve({ refusal: error.message });
    throw error;
  }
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
