import type { Chunk } from "./chunks.ts";
import { mostLike } from "./pairing.ts";

/** What a file ends with, however much is added to it. */
const CLOSING =
  /^(?:module\.exports\b|export (?:default \w+;?$|\{)|#endif|if __name__|main\b.*[^{]$|(?:int|func|fn) main\()/;
/** A new statement goes behind one that is this much like it, as a route does behind a route. */
const KINDRED = 0.4;

export function isClosing({ lines }: Chunk): boolean {
  return CLOSING.test(lines[0] ?? "");
}

export function kindredOf(chunk: Chunk, olds: readonly Chunk[]): Chunk | undefined {
  return mostLike(chunk, olds.filter(({ kind }) => kind === "statement").toReversed(), KINDRED);
}

/** The statements that a new one had around it in its block, as they stand in the file. */
export interface Neighbours {
  previous?: Chunk;
  following?: Chunk;
}

/** Puts a new statement into `merged`, and gives it as it stands there. */
export function insert(merged: Chunk[], chunk: Chunk, neighbours: Neighbours): Chunk {
  const at = placeFor(merged, chunk, neighbours);
  const isBlock = chunk.lines.length > 1;
  const spaced = merged.findLast(({ gap, lines }) => gap.length && lines.length > 1)?.gap;
  const usualGap = spaced ?? (merged.filter(({ lines }) => lines.length > 1).length > 1 ? [] : [""]);
  const placed = { ...chunk, gap: isBlock ? usualGap : chunk.gap };
  const [first] = merged;
  if (at === 0 && first) {
    // A shebang or a licence stays at the top.
    const header = first.lead.findLastIndex((line) => !line.trim() || line.startsWith("#!")) + 1;
    placed.lead = [...first.lead.slice(0, header), ...placed.lead.filter((line) => !first.lead.includes(line))];
    Object.assign(first, { lead: first.lead.slice(header), gap: first.kind === chunk.kind ? [] : spaced ?? [""] });
  }
  merged.splice(at, 0, placed);
  return placed;
}

function placeFor(merged: Chunk[], chunk: Chunk, { previous, following }: Neighbours): number {
  const afterImports = merged.findLastIndex(({ kind }) => kind === "import") + 1;
  if (chunk.kind === "import") return afterImports;
  if (previous && (previous.kind !== "import" || following) && !isClosing(previous)) {
    return Math.max(afterImports, merged.indexOf(previous) + 1);
  }
  if (following && merged.includes(following)) return merged.indexOf(following);
  if (isClosing(chunk)) return merged.length;
  const kindred = chunk.kind === "statement" && !isListItem(chunk)
    ? kindredOf(chunk, merged)
    : merged.findLast(({ key }) => key === chunk.key);
  return (kindred ? merged.indexOf(kindred) : merged.findLastIndex((other) => !isClosing(other))) + 1;
}

export function isListItem({ lines }: Pick<Chunk, "lines">): boolean {
  return /^\s*- /.test(lines[0] ?? "");
}
