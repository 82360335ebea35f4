import { diffArrays } from "diff";

/** Replaces lines `from` up to `to` of the base with `lines`. */
interface Edit {
  from: number;
  to: number;
  lines: string[];
}

const MAX_EDITED_LINES = 5000;

/**
 * Applies the change from `base` to `changed` to `target`, or returns undefined on a conflict. Unlike git's merge, it
 * accepts changes to adjacent lines.
 */
export function mergeLines(base: string, changed: string, target: string): string | undefined {
  const lines = linesOf(base);
  const [ours, theirs] = [editsTo(changed, lines), editsTo(target, lines)];
  if (!ours || !theirs || ours.some((one) => theirs.some((other) => collide(one, other)))) return undefined;
  const merged = [...ours, ...theirs].sort((a, b) => b.from - a.from || b.to - a.to)
    .reduce((all, { from, to, lines }) => all.slice(0, from).concat(lines, all.slice(to)), lines);
  // A last line without a line break would be joined to the line that now follows it.
  return merged.slice(0, -1).every((line) => line.endsWith("\n")) ? merged.join("") : undefined;
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function editsTo(text: string, base: string[]): Edit[] | undefined {
  const pieces = diffArrays(base, linesOf(text), { maxEditLength: MAX_EDITED_LINES });
  if (!pieces) return undefined;
  const edits: Edit[] = [];
  let at = 0;
  for (const { added, removed, value } of pieces) {
    const to = added ? at : at + value.length;
    const earlier = edits.at(-1)?.to === at && (added || removed) ? edits.pop() : undefined;
    if (added || removed) {
      edits.push({ from: earlier?.from ?? at, to, lines: [...earlier?.lines ?? [], ...added ? value : []] });
    }
    at = to;
  }
  return edits;
}

/** Two insertions at the same position have no defined order. */
function collide(one: Edit, other: Edit): boolean {
  return (one.from < other.to && other.from < one.to) || (one.from === other.from && one.to === other.to);
}
