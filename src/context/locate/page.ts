import { fenced } from "../../util/text.ts";
import type { ProjectCode } from "./project_code.ts";
import type { Excerpt, Lines } from "./ranking.ts";
import { linesOf } from "./units.ts";

const GAP = "...";
/** Lines between two ranges are shown too if they are no more than this. */
const TRIFLE = { lines: 3, characters: 40 };

/** An excerpt as a model reads it: its path, and its lines in a fence, with `...` for each gap. */
export function rendered(excerpt: Excerpt, text: string): string {
  return render(excerpt, linesOf(text));
}

function render({ path, ranges }: Excerpt, lines: readonly string[]): string {
  const parts = (ranges ?? [[1, lines.length]]).flatMap(([first, last], index, all) => [
    ...first > 1 ? [GAP] : [],
    lines.slice(first - 1, last).join("\n"),
    ...index === all.length - 1 && last < lines.length ? [GAP] : [],
  ]);
  return `${path}\n${fenced(parts.join("\n"))}\n\n`;
}

interface Entry {
  excerpt: Excerpt;
  ranges: Lines[];
  size: number;
}

/** The lines that are chosen so far, within a budget. */
export class ExcerptBuilder {
  readonly #entries = new Map<string, Entry>();
  readonly #lines = new Map<string, string[]>();

  constructor(
    private readonly project: ProjectCode,
    public room: number,
    private readonly measure: (text: string) => number,
  ) {}

  has(path: string): boolean {
    return this.#entries.has(path);
  }

  /** Adds all of the lines, or none if they cost more than `most`. */
  add(path: string, more: readonly Lines[], most = Infinity): boolean {
    const { entry, cost } = this.#with(path, more);
    if (cost > Math.min(most, this.room)) return false;
    this.#entries.set(path, entry);
    this.room -= cost;
    return true;
  }

  /** Adds as many of the first `lines` as `most` allows, and with any of them, `always`. */
  addMost(path: string, always: readonly Lines[], lines: readonly number[], most: number): void {
    const taking = (count: number): Lines[] => [...always, ...lines.slice(0, count).map((at): Lines => [at, at])];
    let [low, high] = [0, lines.length];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#with(path, taking(middle)).cost <= most) low = middle;
      else high = middle - 1;
    }
    if (low) this.add(path, taking(low));
  }

  excerpts(): Excerpt[] {
    return [...this.#entries.values()].map(({ excerpt }) => excerpt);
  }

  #with(path: string, more: readonly Lines[]): { entry: Entry; cost: number } {
    const lines = this.#lines.getOrInsertComputed(path, () => linesOf(this.project.text(path) ?? ""));
    const before = this.#entries.get(path);
    const ranges = joined([...before?.ranges ?? [], ...more], lines);
    const [[first, last] = [0, 0]] = ranges;
    const excerpt = first === 1 && last >= lines.length ? { path } : { path, ranges };
    const size = this.measure(render(excerpt, lines));
    return { entry: { excerpt, ranges, size }, cost: size - (before?.size ?? 0) };
  }
}

/** In order, and as one where they touch or only a trifle lies between them. */
function joined(ranges: readonly Lines[], lines: readonly string[]): Lines[] {
  const result: Lines[] = [];
  for (const [first, last] of ranges.toSorted(([a], [b]) => a - b)) {
    const previous = result.at(-1);
    const isNear = previous && first - previous[1] - 1 <= TRIFLE.lines &&
      lines.slice(previous[1], first - 1).join("").length <= TRIFLE.characters;
    if (previous && isNear) previous[1] = Math.max(previous[1], last);
    else result.push([first, last]);
  }
  return result;
}
