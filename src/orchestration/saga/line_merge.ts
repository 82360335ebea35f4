import { diffArrays } from "diff";

/** Lines `from` up to `to` of the base become `lines`. */
interface Edit {
  from: number;
  to: number;
  lines: string[];
}

const MAX_EDITED_LINES = 5000;

/**
 * Makes in `target` the change that leads from `base` to `changed`. Undefined where it touches lines in which the
 * target differs from the base. Unlike git's merge, it takes changes that merely lie side by side.
 */
export function mergeLines(base: string, changed: string, target: string): string | undefined {
  const lines = linesOf(base);
  const [ours, theirs] = [editsTo(changed, lines), editsTo(target, lines)];
  if (!ours || !theirs || ours.some((one) => theirs.some((other) => collide(one, other)))) return undefined;
  const merged = [...ours, ...theirs].sort((a, b) => b.from - a.from || b.to - a.to)
    .reduce((all, { from, to, lines }) => all.slice(0, from).concat(lines, all.slice(to)), lines);
  // A last line with no line break would run into what now follows it.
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

/** Two insertions at one place have no known order. */
function collide(one: Edit, other: Edit): boolean {
  return (one.from < other.to && other.from < one.to) || (one.from === other.from && one.to === other.to);
}
