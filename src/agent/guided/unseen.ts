import { diffArrays } from "diff";
import { definitionAt } from "../../code/model.ts";
import { parserFor } from "../../code/parser.ts";
import type { Lines } from "../../context/locate/ranking.ts";

const MAX_PARTS = 3;

/**
 * The parts of a file in which a change replaces lines that the model was not shown, each widened to its definition.
 * A model that rewrites a function without having seen it is guessing. Imports are joined, so they are no such loss.
 */
export async function unseenChanges(
  path: string,
  before: string | undefined,
  after: string,
  shown: readonly Lines[],
): Promise<Lines[]> {
  const lines = before?.split("\n") ?? [];
  const replaced: number[] = [];
  let next = 1;
  for (const { added, removed, value } of diffArrays(lines, after.split("\n"))) {
    if (removed) value.forEach((text, index) => /[\p{L}\p{N}]/u.test(text) && replaced.push(next + index));
    if (!added) next += value.length;
  }
  const unseen = replaced.filter((line) => !shown.some(([first, last]) => first <= line && line <= last));
  const outline = unseen.length ? (await parserFor(path, before))?.outline(before ?? "") : undefined;
  const parts: Lines[] = [];
  for (const line of unseen) {
    if (line <= (parts.at(-1)?.[1] ?? 0)) continue;
    if (outline?.imports.some(({ first, last }) => first <= line && line <= last)) continue;
    const definition = outline && definitionAt(outline, line);
    const isSmall = definition && definition.kind !== "class" && definition.kind !== "module";
    parts.push(isSmall ? [definition.first, definition.last] : [Math.max(1, line - 5), line + 20]);
  }
  return parts.slice(0, MAX_PARTS);
}
