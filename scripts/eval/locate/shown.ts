// What a request to a model shows of the files that a fix changes.
import { parsePatch } from "diff";

export interface Block {
  path: string;
  lines: string[];
}

/** One place that a fix changes. It is in view if any of its `lines` is; they count from 0, in the old file. */
export interface Fault {
  path: string;
  lines: number[];
}

const OPENING_FENCE = /^(`{3,})[^`]*$/;

/** The fenced blocks that come under a file's path, which may have a note in brackets after it. */
export function blocksIn(text: string, isFile: (path: string) => boolean): Block[] {
  const lines = text.split(/\r?\n/);
  const blocks: Block[] = [];
  for (let at = 1; at < lines.length; at++) {
    const fence = OPENING_FENCE.exec(lines[at]!)?.[1];
    const label = lines[at - 1]!.replace(/:$/, "");
    const path = fence && [label, label.replace(/ [([].*[)\]]$/, "")].find(isFile);
    if (!path) continue;
    const end = lines.indexOf(fence, at + 1);
    blocks.push({ path, lines: lines.slice(at + 1, end < 0 ? undefined : end) });
    at = end < 0 ? lines.length : end;
  }
  return blocks;
}

/** Each run of lines that a patch changes or removes, and the lines next to each pure insertion. */
export function faultsOf(patch: string): Fault[] {
  return parsePatch(patch).flatMap(({ oldFileName = "/dev/null", hunks }) =>
    oldFileName === "/dev/null" ? [] : hunks.flatMap(({ oldStart, lines }) => {
      const old = lines.filter((line) => /^[ -]|^$/.test(line));
      const hasText = (at: number): boolean => Boolean(old[at]?.slice(1).trim());
      return changesIn(lines).map(({ from, to }) => {
        const removed = old.map((_, at) => at).slice(from, to).filter(hasText);
        const beside = [from - 1, to].filter(hasText);
        const above = old.findLastIndex((_, at) => at < from && hasText(at));
        const chosen = [removed, beside, above < 0 ? [] : [above]].find(({ length }) => length) ?? [];
        return { path: oldFileName.replace(/^a\//, ""), lines: chosen.map((at) => oldStart - 1 + at) };
      });
    })
  ).filter(({ lines }) => lines.length);
}

/** The range of a hunk's old lines that each run of changes replaces. */
function changesIn(lines: string[]): { from: number; to: number }[] {
  const changes: { from: number; to: number }[] = [];
  let at = 0;
  for (const line of lines.filter((line) => !line.startsWith("\\"))) {
    if (/^[+-]/.test(line) && changes.at(-1)?.to !== at) changes.push({ from: at, to: at });
    if (!line.startsWith("+")) at++;
    if (line.startsWith("-")) changes.at(-1)!.to = at;
  }
  return changes;
}

/** A line of a block is the file's line only if its neighbours match further there than at any line like it. */
export function isShown({ path, lines }: Fault, source: string, blocks: Block[]): boolean {
  const trimmed = (text: string): string => text.replace(/^\uFEFF/, "").trimEnd();
  const file = source.split("\n").map(trimmed);
  return blocks.filter((block) => block.path === path).some((block) => {
    const shown = block.lines.map(trimmed);
    const reach = (at: number, line: number, step: number): number => {
      let count = 0;
      while (shown[at + count * step] !== undefined && shown[at + count * step] === file[line + count * step]) count++;
      return count;
    };
    const match = (at: number, line: number): number => reach(at, line, 1) + reach(at, line, -1);
    return lines.some((line) =>
      shown.some((_, at) => {
        const own = match(at, line);
        return own > 0 && file.every((_, other) => other === line || match(at, other) < own);
      })
    );
  });
}
