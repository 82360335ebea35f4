import { ancestorsOf, type Definition, type Outline } from "../../code/definitions.ts";
import { isTestFile } from "../../code/file_names.ts";
import { languageOf } from "../../code/language.ts";
import { basename, dirname } from "../../platform/paths.ts";
import { mayHoldCredentials } from "../../safety/secrets/secret_files.ts";
import { byteLength, fenced } from "../../util/text.ts";
import { namesIn } from "../tokenizer.ts";
import { moduleOf } from "./path_finder.ts";
import type { ProjectCode } from "./project_code.ts";
import type { Excerpt, LineRange, Region } from "./types.ts";
import { commentLines, linesOf } from "./units.ts";

/** A file up to this size is shown whole if it holds the best region. */
export const SMALL_FILE = 1500;
/** The share of the budget that a region gets when many compete for it. */
const SHARE = { best: 0.3, other: 0.15 };
/** Penalties, in lines of distance, for each lower-ranked focus line and for a line inside a comment. */
const DISTANCE_PENALTY = { focus: 3, comment: 100 };
/** With fewer bytes, an excerpt of a long definition is too short to be useful. */
const MIN_SHARE = 500;
const MAX_SUPPORTED = 3;
const MAX_SUPPORT_BYTES = 500;
const MAX_COMMENT_LENGTH = 600;
const MAX_HEAD_LINES = 8;
const GAP = "...";
/** A gap of at most this size between two ranges is shown rather than elided. */
const SMALL_GAP = { lines: 3, characters: 40 };
const MAX_NEIGHBORS = 12;

export interface ExcerptOptions {
  /** Shows each region as one run of lines, without enclosing signatures, imports or constants. */
  isBare?: boolean;
  measure?(text: string): number;
}

/** Returns excerpts of these regions, best first, in at most `budget` rendered bytes. */
export async function excerptsOf(
  project: ProjectCode,
  regions: readonly Region[],
  budget: number,
  { isBare = false, measure = byteLength }: ExcerptOptions = {},
): Promise<Excerpt[]> {
  const builder = new ExcerptBuilder(project, budget, measure);
  for (const [index, region] of regions.entries()) {
    const { path, lines, definition, focus = [] } = region;
    const text = project.text(path);
    if (text === undefined) continue;
    const all = linesOf(text);
    const guaranteed = Math.max(MIN_SHARE, budget * (index ? SHARE.other : SHARE.best));
    const fair = Math.max(guaranteed, builder.room / (regions.length - index));
    const share = Math.min(builder.room, fair);
    const wantsFile = region.wantsFile || (!index && text.length <= SMALL_FILE);
    if (wantsFile && builder.add(path, [[1, all.length]])) continue;
    const heads = isBare || !definition ? [] : [
      ...ancestorsOf(definition).map((one) => headOf(one, false)),
      headOf(definition, lines[0] <= definition.first),
    ];
    const comment = index < MAX_SUPPORTED ? commentOf(region) : [];
    if (builder.add(path, [...heads, ...comment, lines], share) || builder.add(path, [...heads, lines], share)) {
      continue;
    }
    if (share < Math.min(MIN_SHARE, budget / 2)) continue;
    const order = isBare ? nearestLines(lines, focus.slice(0, 1), []) : nearestLines(lines, focus, commentLines(all));
    builder.addWhatFits(path, heads, order, share);
  }
  for (const region of isBare ? [] : regions.slice(0, MAX_SUPPORTED).filter(({ path }) => builder.has(path))) {
    const until = builder.room - MAX_SUPPORT_BYTES;
    if (builder.room < MAX_SUPPORT_BYTES / 5) break;
    for (const { path, lines } of await supportFor(project, region)) builder.add(path, [lines], builder.room - until);
  }
  // The remaining budget goes to the definitions that were truncated.
  for (const { path, lines } of regions) if (builder.has(path)) builder.add(path, [lines]);
  return builder.excerpts();
}

function commentOf({ definition, lines }: Region): LineRange[] {
  const comment = lines[0] === definition?.first ? definition.comment : undefined;
  return comment && comment.end - comment.start <= MAX_COMMENT_LENGTH ? [[comment.first, comment.last]] : [];
}

/** Orders lines by their distance from the focus. Long comments come last, because bugs are in the code. */
export function nearestLines(
  [first, last]: LineRange,
  focus: readonly number[],
  isComment: readonly boolean[],
): number[] {
  const centers = focus.length ? focus : [first];
  const cost = (line: number): number =>
    Math.min(...centers.map((at, rank) => Math.abs(line - at) + DISTANCE_PENALTY.focus * rank)) +
    (isComment[line - 2] && isComment[line - 1] && isComment[line] ? DISTANCE_PENALTY.comment : 0);
  return Array.from({ length: last - first + 1 }, (_, index) => ({ line: first + index, cost: cost(first + index) }))
    .sort((a, b) => a.cost - b.cost).map(({ line }) => line);
}

/** Returns a definition's first line or, with `isFull`, its decorators and whole signature. */
function headOf({ first, last, decorators, body }: Definition, isFull: boolean): LineRange {
  const opening = Math.min(last, Math.max(first, ...decorators.map((one) => one.last + 1)));
  if (!isFull) return [opening, opening];
  return [first, Math.min(Math.max(opening, (body?.first ?? opening) - 1), opening + MAX_HEAD_LINES)];
}

/** Formats an excerpt for a model: the path, then the lines in a code fence, with `...` for each gap. */
export function renderExcerpt(excerpt: Excerpt, text: string): string {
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
  ranges: LineRange[];
  size: number;
}

/** Accumulates line ranges for each file within a budget. */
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
  add(path: string, more: readonly LineRange[], most = Infinity): boolean {
    const { entry, cost } = this.#with(path, more);
    if (cost > Math.min(most, this.room)) return false;
    this.#entries.set(path, entry);
    this.room -= cost;
    return true;
  }

  /** Adds the longest prefix of `lines` that costs at most `most`. Unless that is empty, `always` is added too. */
  addWhatFits(path: string, always: readonly LineRange[], lines: readonly number[], most: number): void {
    const singles = lines.map((at): LineRange => [at, at]);
    const taking = (count: number): LineRange[] => [...always, ...singles.slice(0, count)];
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

  #with(path: string, more: readonly LineRange[]): { entry: Entry; cost: number } {
    const lines = this.#lines.getOrInsertComputed(path, () => linesOf(this.project.text(path) ?? ""));
    const before = this.#entries.get(path);
    const ranges = mergeRanges([...before?.ranges ?? [], ...more], lines);
    const [[first, last] = [0, 0]] = ranges;
    const excerpt = first === 1 && last >= lines.length ? { path } : { path, ranges };
    const size = this.measure(render(excerpt, lines));
    return { entry: { excerpt, ranges, size }, cost: size - (before?.size ?? 0) };
  }
}

/** Sorts the ranges, and joins those that touch or have only a small gap between them. */
function mergeRanges(ranges: readonly LineRange[], lines: readonly string[]): LineRange[] {
  const result: LineRange[] = [];
  for (const [first, last] of ranges.toSorted(([a], [b]) => a - b)) {
    const previous = result.at(-1);
    const isNear = previous && first - previous[1] - 1 <= SMALL_GAP.lines &&
      lines.slice(previous[1], first - 1).join("").length <= SMALL_GAP.characters;
    if (previous && isNear) previous[1] = Math.max(previous[1], last);
    else result.push([first, last]);
  }
  return result;
}

type Support = Pick<Region, "path" | "lines">;

/** Returns the constants and imports that a region uses, including constants in other files. */
async function supportFor(project: ProjectCode, { path, lines: [first, last] }: Region): Promise<Support[]> {
  const outline = await project.outline(path);
  if (!outline) return [];
  const used = new Set(namesIn(linesOf(project.text(path) ?? "").slice(first - 1, last).join("\n")));
  const imports = outline.imports.filter(({ bindings }) => bindings.some(({ local }) => used.has(local)));
  const bindings = imports.flatMap(({ bindings }) => bindings).filter(({ local }) => used.has(local));
  const foreign = new Set([...used, ...bindings.map(({ name }) => name)])
    .difference(new Set(outline.definitions.map(({ name }) => name)));
  const support = constantsIn(path, outline, used);
  const modules = imports.flatMap((one) => [...one.module.split(/\W+/), ...one.bindings.map(({ name }) => name)]);
  for (const other of await neighborsOf(project, path, new Set(modules))) {
    // A lowercase name refers to another file only if it is imported, or in the same Go package.
    const wanted = [...foreign].filter((name) =>
      /^[A-Z]/.test(name) || languageOf(path) === "go" || bindings.some((one) => one.name === name)
    );
    const text = project.text(other) ?? "";
    if (!wanted.some((name) => new RegExp(`\\b${RegExp.escape(name)}\\b[^\\n(=]{0,60}=`).test(text))) continue;
    support.push(...constantsIn(other, await project.outline(other), new Set(wanted)));
  }
  return [...support, ...imports.map(({ first, last }): Support => ({ path, lines: [first, last] }))];
}

function constantsIn(path: string, outline: Outline | undefined, names: ReadonlySet<string>): Support[] {
  return (outline?.definitions ?? []).filter(({ kind, name, parent }) =>
    kind === "variable" && !parent && names.has(name)
  )
    .map(({ first, last }) => ({ path, lines: [first, last] }));
}

/** Returns the files that these modules may resolve to, and the file's siblings if there are few. */
async function neighborsOf(project: ProjectCode, path: string, modules: ReadonlySet<string>): Promise<string[]> {
  const ending = path.slice(path.lastIndexOf("."));
  const others = (await project.paths()).filter((other) => other !== path && other.endsWith(ending));
  const folder = dirname(path);
  const siblings = others.filter((other) => dirname(other) === folder);
  const imported = [...siblings, ...others].filter((other) => modules.has(basename(moduleOf(other))));
  return [...new Set([...imported, ...siblings.length > MAX_NEIGHBORS ? [] : siblings])]
    .filter((other) => !isTestFile(other) && !mayHoldCredentials(other)).slice(0, MAX_NEIGHBORS);
}
