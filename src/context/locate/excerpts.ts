import { ancestorsOf, type Definition } from "../../code/model.ts";
import { byteLength } from "../../util/text.ts";
import { ExcerptBuilder } from "./page.ts";
import type { ProjectCode } from "./project_code.ts";
import type { Excerpt, Lines, Place } from "./ranking.ts";
import { supportFor } from "./support.ts";
import { linesOf } from "./units.ts";
import { commentLines } from "./words.ts";

/** A file up to this size is shown whole if it holds the best place. */
export const SMALL_FILE = 1500;
/** Of the budget, where many places compete for it. */
const SHARE = { best: 0.3, other: 0.15 };
/** In lines of distance: what each further line of the focus lags behind, and a line amid a comment. */
const LAG = { focus: 3, comment: 100 };
/** With less, a long definition shows too little to go by. */
const MIN_SHARE = 500;
const MAX_SUPPORTED = 3;
const MAX_SUPPORT_BYTES = 500;
const LONGEST_COMMENT = 600;
const LONGEST_HEAD = 8;

export interface ExcerptOptions {
  /** Each place as one run of lines, without the lines that give it context. */
  isBare?: boolean;
  measure?(text: string): number;
}

/** What to show of these places, the best first, in at most `budget` bytes as `rendered`. */
export async function excerptsOf(
  project: ProjectCode,
  places: readonly Place[],
  budget: number,
  { isBare = false, measure = byteLength }: ExcerptOptions = {},
): Promise<Excerpt[]> {
  const page = new ExcerptBuilder(project, budget, measure);
  for (const [index, place] of places.entries()) {
    const { path, lines, definition, focus = [] } = place;
    const text = project.text(path);
    if (text === undefined) continue;
    const all = linesOf(text);
    const fair = Math.max(
      MIN_SHARE,
      budget * (index ? SHARE.other : SHARE.best),
      page.room / (places.length - index),
    );
    const share = Math.min(page.room, fair);
    const wantsFile = place.wantsFile || (!index && text.length <= SMALL_FILE);
    if (wantsFile && page.add(path, [[1, all.length]])) continue;
    const heads = isBare || !definition ? [] : [
      ...ancestorsOf(definition).map((one) => headOf(one, false)),
      headOf(definition, lines[0] <= definition.first),
    ];
    const comment = index < MAX_SUPPORTED ? commentOf(place) : [];
    if (page.add(path, [...heads, ...comment, lines], share) || page.add(path, [...heads, lines], share)) continue;
    if (share < Math.min(MIN_SHARE, budget / 2)) continue;
    const order = isBare ? nearestLines(lines, focus.slice(0, 1), []) : nearestLines(lines, focus, commentLines(all));
    page.addMost(path, heads, order, share);
  }
  for (const place of isBare ? [] : places.slice(0, MAX_SUPPORTED).filter(({ path }) => page.has(path))) {
    const until = page.room - MAX_SUPPORT_BYTES;
    if (page.room < MAX_SUPPORT_BYTES / 5) break;
    for (const { path, lines } of await supportFor(project, place)) page.add(path, [lines], page.room - until);
  }
  // What is left goes to the definitions that had to be cut.
  for (const { path, lines } of places) if (page.has(path)) page.add(path, [lines]);
  return page.excerpts();
}

function commentOf({ definition, lines }: Place): Lines[] {
  const comment = lines[0] === definition?.first ? definition.comment : undefined;
  return comment && comment.end - comment.start <= LONGEST_COMMENT ? [[comment.first, comment.last]] : [];
}

/** The lines in the order of their distance from the focus. Long comments come last, since a fault is in the code. */
export function nearestLines([first, last]: Lines, focus: readonly number[], isComment: readonly boolean[]): number[] {
  const centers = focus.length ? focus : [first];
  const cost = (line: number): number =>
    Math.min(...centers.map((at, rank) => Math.abs(line - at) + LAG.focus * rank)) +
    (isComment[line - 2] && isComment[line - 1] && isComment[line] ? LAG.comment : 0);
  return Array.from({ length: last - first + 1 }, (_, index) => ({ line: first + index, cost: cost(first + index) }))
    .sort((a, b) => a.cost - b.cost).map(({ line }) => line);
}

/** The line that opens a definition. In full, with its decorators and all of its signature. */
function headOf({ first, last, decorators, body }: Definition, isFull: boolean): Lines {
  const opening = Math.min(last, Math.max(first, ...decorators.map((one) => one.last + 1)));
  if (!isFull) return [opening, opening];
  return [first, Math.min(Math.max(opening, (body?.first ?? opening) - 1), opening + LONGEST_HEAD)];
}
