import { ancestorsOf, type Definition } from "../../code/model.ts";
import { byteLength, fenced } from "../../protocol/text.ts";
import type { ProjectCode } from "./project_code.ts";
import type { Excerpt, Lines, Place } from "./ranking.ts";
import { supportFor } from "./support.ts";
import { linesOf } from "./units.ts";
import { commentLines } from "./words.ts";
import { t } from "./tune.ts";

/** A file up to this size is shown whole if it holds the best place. */
const SMALL_FILE = 1500;
/** With less, a long definition shows too little to go by. */
const LEAST_SHARE = 500;
const MOST_SUPPORTED = 3;
const MOST_SUPPORT_BYTES = 500;
const LONGEST_COMMENT = 600;
const LONGEST_HEAD = 8;
const GAP = "...";

/** An excerpt as a model reads it: its path, and its lines in a fence, with `...` for each gap. */
export function rendered({ path, ranges }: Excerpt, text: string): string {
  const lines = linesOf(text);
  const parts = (ranges ?? [[1, lines.length]]).flatMap(([first, last], index, all) => [
    ...first > 1 ? [GAP] : [],
    ...lines.slice(first - 1, last),
    ...index === all.length - 1 && last < lines.length ? [GAP] : [],
  ]);
  return `${path}\n${fenced(parts.join("\n"))}\n\n`;
}

/** What to show of these places, the best first, in at most `budget` bytes as `rendered`. */
export async function excerptsOf(project: ProjectCode, places: readonly Place[], budget: number): Promise<Excerpt[]> {
  const page = new Page(project, budget);
  for (const [index, place] of places.entries()) {
    const { path, lines, definition } = place;
    const text = project.text(path);
    if (text === undefined) continue;
    const all = linesOf(text);
    const isLast = index === places.length - 1;
    const share = Math.min(
      page.room,
      isLast ? budget : Math.max(LEAST_SHARE, budget * (index ? t("share", 0.2) : t("share0", 0.35))),
    );
    const isSmall = !index && byteLength(text) <= SMALL_FILE;
    if ((isSmall || place.wantsFile) && page.add(path, [[1, all.length]])) continue;
    const heads = definition
      ? [...ancestorsOf(definition), definition].map((one) => headOf(one, one === definition && lines[0] <= one.first))
      : [];
    const comment = definition?.comment && definition.comment.end - definition.comment.start <= LONGEST_COMMENT &&
        index < MOST_SUPPORTED && lines[0] === definition.first
      ? [rangeOf(definition.comment)]
      : [];
    if (page.add(path, [...heads, ...comment, lines], share) || page.add(path, [...heads, lines], share)) continue;
    if (share >= Math.min(LEAST_SHARE, budget / 2)) addAroundFocus(page, place, all, heads, share);
  }
  for (const place of places.slice(0, MOST_SUPPORTED).filter(({ path }) => page.has(path))) {
    const until = page.room - MOST_SUPPORT_BYTES;
    for (const { path, lines } of await supportFor(project, place)) page.add(path, [lines], page.room - until);
  }
  // What is left goes to the definitions that had to be cut.
  for (const { path, lines } of places) if (page.has(path)) page.add(path, [lines]);
  return page.excerpts();
}

/** Grows outward from the best lines. Long comments come last, since a fault is in the code. */
function addAroundFocus(page: Page, place: Place, all: string[], heads: Lines[], share: number): void {
  const { path, lines: [first, last], focus: given = [] } = place;
  const focus = given.length ? given : [first];
  const isComment = commentLines(all);
  const isProse = (line: number): boolean => [-2, -1, 0].every((by) => isComment[line + by]);
  const cost = (line: number): number =>
    Math.min(...focus.map((at, rank) => Math.abs(line - at) + t("frank", 3) * rank)) +
    (isProse(line) ? t("prose", 100) : 0);
  const order = Array.from({ length: last - first + 1 }, (_, index) => first + index)
    .map((line) => ({ line, cost: cost(line) })).sort((a, b) => a.cost - b.cost).map(({ line }): Lines => [line, line]);
  let [low, high] = [0, order.length];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (page.costOf(path, [...heads, ...order.slice(0, middle)]) <= share) low = middle;
    else high = middle - 1;
  }
  if (low) page.add(path, [...heads, ...order.slice(0, low)]);
}

/** The line that opens a definition. In full, with its decorators and all of its signature. */
function headOf({ first, last, decorators, body }: Definition, isFull: boolean): Lines {
  const opening = Math.min(last, Math.max(first, ...decorators.map((one) => one.last + 1)));
  if (!isFull) return [opening, opening];
  return [first, Math.min(Math.max(opening, (body?.first ?? opening) - 1), opening + LONGEST_HEAD)];
}

function rangeOf({ first, last }: { first: number; last: number }): Lines {
  return [first, last];
}

/** The lines chosen so far, and what they cost. */
class Page {
  readonly #files = new Map<string, { excerpt: Excerpt; ranges: Lines[]; bytes: number }>();

  constructor(private readonly project: ProjectCode, public room: number) {}

  has(path: string): boolean {
    return this.#files.has(path);
  }

  costOf(path: string, more: readonly Lines[]): number {
    return this.#with(path, more).bytes - (this.#files.get(path)?.bytes ?? 0);
  }

  /** Adds all of the lines, or none if they cost too much. */
  add(path: string, more: readonly Lines[], most = Infinity): boolean {
    const file = this.#with(path, more);
    const cost = file.bytes - (this.#files.get(path)?.bytes ?? 0);
    if (cost > Math.min(most, this.room)) return false;
    this.#files.set(path, file);
    this.room -= cost;
    return true;
  }

  excerpts(): Excerpt[] {
    return [...this.#files.values()].map(({ excerpt }) => excerpt);
  }

  #with(path: string, more: readonly Lines[]): { excerpt: Excerpt; ranges: Lines[]; bytes: number } {
    const text = this.project.text(path) ?? "";
    const lines = linesOf(text);
    const ranges = joined([...this.#files.get(path)?.ranges ?? [], ...more], lines);
    const [[first, last] = [0, 0]] = ranges;
    const excerpt = first === 1 && last >= lines.length ? { path } : { path, ranges };
    return { excerpt, ranges, bytes: byteLength(rendered(excerpt, text)) };
  }
}

/** In order, and as one where they touch or only a trifle lies between them. */
function joined(ranges: readonly Lines[], lines: readonly string[]): Lines[] {
  const result: Lines[] = [];
  for (const [first, last] of ranges.toSorted(([a], [b]) => a - b)) {
    const previous = result.at(-1);
    const isNear = previous && first - previous[1] <= 4 && lines.slice(previous[1], first - 1).join("").length <= 40;
    if (previous && isNear) previous[1] = Math.max(previous[1], last);
    else result.push([first, last]);
  }
  return result;
}
