import type { Aim } from "./aim.ts";
import { type Chunk, chunksOf, joined, partsOf, shifted } from "./chunks.ts";
import { insert } from "./insertion.ts";
import { mayGo, pairUp } from "./pairing.ts";
import { isRemark, withoutRemarks } from "./remarks.ts";
import { asVisibleAs, joinedNames, leadOf, standsBeside, withBody, withCommas } from "./versions.ts";

const DEMONSTRATES = /^(?:print|console\.log|fmt\.Print\w*)\(/;

/**
 * Merges the statements of a file, or the members of a container. Code that `admitsGaps` is known to be a part.
 * Undefined if one of them cannot be merged.
 */
export function mergeLevel(olds: Chunk[], news: Chunk[], aim: Aim, admitsGaps: boolean): Chunk[] | undefined {
  const pairs = pairUp(olds, news, aim);
  const paired = new Set(pairs.values());
  const accounted = (chunk: Chunk | undefined): boolean => !chunk || paired.has(chunk) || mayGo(chunk, aim);
  // Only code that runs from the first statement to the last can mean that what it lacks is to go.
  const whole = !admitsGaps && !aim.adds && paired.size * 2 >= olds.length &&
    [olds[0], olds.at(-1), ...olds.filter(({ name, kind }) => name || kind === "container")].every(accounted);

  const merged = olds.filter((chunk) => !whole || paired.has(chunk));
  let previous: Chunk | undefined;
  for (const [index, chunk] of news.entries()) {
    const old = pairs.get(chunk);
    if (old && (whole || !standsBeside(old, chunk))) {
      const lines = (whole ? undefined : joinedNames(old, chunk, aim)) ?? newLines(old, chunk, aim);
      if (!lines) return undefined;
      merged[merged.indexOf(old)] = previous = { ...old, lead: leadOf(old, chunk, whole), lines };
    } else if (!DEMONSTRATES.test(chunk.lines[0] ?? "") || !news.some(isBlockDefinition)) {
      const following = news.slice(index).map((later) => pairs.get(later)).find(Boolean);
      previous = insert(merged, chunk, { previous, following });
    }
  }
  return merged.map((chunk, index) => index ? chunk : { ...chunk, gap: olds[0]?.gap ?? [] });
}

/** A container's lines after these members are merged into it. */
export function mergeMembers(container: Chunk, code: string[], aim: Aim, admitsGaps: boolean): string[] | undefined {
  const { head, body, foot } = partsOf(container);
  const [olds, news] = [chunksOf(body), chunksOf(shifted(withoutRemarks(code, body), body))];
  const members = mergeLevel(olds, news, aim, admitsGaps);
  const isBracketed = /[{[(]$/.test(head.at(-1) ?? "");
  return members && [...head, ...joined(isBracketed ? withCommas(members, [...olds, ...news]) : members), ...foot];
}

export function isBlockDefinition({ name, lines }: Chunk): boolean {
  const [first = ""] = lines;
  const isFunction = /\(.*(?:\{|=>|\);$)|\bdef /.test(first) && !/^\s*(?:const|let|var) .*[^>]= [^(]/.test(first);
  return name !== undefined && (lines.length > 1 || isFunction);
}

function newLines(old: Chunk, chunk: Chunk, aim: Aim): string[] | undefined {
  const [was, is] = [partsOf(old), partsOf(chunk)];
  const hasMembers = old.kind === "container" || (aim.adds && /[[]$/.test(old.lines[0] ?? ""));
  const lines = hasMembers && was.body.length && is.body.length
    ? mergeMembers({ ...old, lines: [...is.head, ...was.body, ...was.foot] }, is.body, aim, is.body.some(isRemark))
    : withBody(old, chunk);
  return lines && asVisibleAs(old, lines, aim);
}
