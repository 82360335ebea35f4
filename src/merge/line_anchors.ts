// Places a fragment that is not a whole definition, using the lines that it shares with the file as anchors.
import { indentOf } from "../tools/edits/splice.ts";
import { reindented } from "./indentation.ts";
import { holds, type ParsedSource, type Span } from "./members.ts";
import type { MergePlan } from "./plan.ts";
import { MergeRefusal } from "./merge_context.ts";
import { collapseSpace, similarity } from "./similarity.ts";

type BlockText = Pick<ParsedSource, "text" | "strings" | "elisions">;

interface Line extends Span {
  text: string;
}

/** `start` and `end` index the file's lines. `first` and `last` are the block's first and last matching lines. */
interface Match extends Span {
  first: number;
  last: number;
}

const ALIKE = 0.7;
/** The runner-up must be less similar by at least this much. */
const MIN_MARGIN = 0.1;
const MAX_UNANCHORED = 5;
const MAX_CELLS = 10_000_000;

export interface AnchorRules {
  /** Whether the lines may replace this part of the file. */
  accepts?(span: Span): boolean;
  /** Whether a line that only resembles the block is kept unless the model confirms that it is replaced. */
  isGuarded?(line: Span): boolean;
  /** Whether the first and the last line must both be in the file. */
  isFramed?: boolean;
  /** Whether a match that changes nothing counts as a failure. */
  mustChange?: boolean;
}

/** Anchors each piece between a block's elisions, in order. If any has no match, it plans nothing and returns false. */
export async function anchorPieces(
  plan: MergePlan,
  sent: BlockText,
  span: Span,
  within: Span,
  rules: AnchorRules = {},
): Promise<boolean> {
  const cuts = sent.elisions.filter((elision) => holds(span, elision));
  const pieces = [span.start, ...cuts.map(({ end }) => end)]
    .map((start, at) => linesIn(sent.text, { start, end: cuts[at]?.start ?? span.end }))
    .filter(({ length }) => length);
  const changes: { old: Span; text: string }[] = [];
  for (const piece of pieces) {
    const olds = linesIn(plan.file.text, { start: changes.at(-1)?.old.end ?? within.start, end: within.end });
    const range = await locatePiece(plan, piece, olds, rules, pieces.length > 1 || cuts.length > 0);
    const [first, last] = [olds[range?.start ?? -1], olds[(range?.end ?? 0) - 1]];
    if (!range || !first || !last) return false;
    const old = { start: first.start, end: last.end };
    if (rules.accepts?.(old) === false) return false;
    changes.push({ old, text: renderPiece(plan, sent, piece, old, piece[range.first], olds[range.anchor]) });
  }
  if (changes.every(({ old, text }) => plan.file.text.slice(old.start, old.end) === text) && rules.mustChange) {
    return false;
  }
  for (const { old, text } of changes) plan.rewrite(old, text);
  return changes.length > 0;
}

function linesIn(text: string, { start, end }: Span): Line[] {
  return [...text.slice(start, end).matchAll(/\S(?:.*\S)?/g)].map(({ 0: line, index }) => (
    { start: start + index, end: start + index + line.length, text: collapseSpace(line) }
  ));
}

/** Reindents the piece so that its first matching line aligns with the file's. */
function renderPiece(
  plan: MergePlan,
  sent: BlockText,
  piece: readonly Line[],
  old: Span,
  own?: Line,
  anchor?: Line,
): string {
  const lineStart = (text: string, at: number): number => at && text.lastIndexOf("\n", at - 1) + 1;
  const indent = (text: string, at = 0): string => indentOf(text.slice(lineStart(text, at), at));
  const { text } = plan.file;
  const [start = 0, end = 0] = [piece[0]?.start, piece.at(-1)?.end];
  // The shallowest line is the base, since a piece may close the blocks that it starts in.
  const [ownIndent, oldIndent] = [indent(sent.text, own?.start), indent(text, anchor?.start)];
  const base = piece.reduce((least, line) => Math.min(least, indent(sent.text, line.start).length), ownIndent.length);
  const columnsPerCharacter = oldIndent[0] === "\t" && ownIndent[0] === " " ? 4 : 1;
  const to = oldIndent.slice(0, Math.max(0, oldIndent.length - (ownIndent.length - base) / columnsPerCharacter));
  const replaced = text.slice(lineStart(text, old.start), old.end);
  return reindented(sent, { start, end }, { from: ownIndent.slice(0, base), to, old: replaced, unit: plan.unit });
}

async function locatePiece(
  plan: MergePlan,
  piece: readonly Line[],
  olds: readonly Line[],
  { isGuarded, isFramed }: AnchorRules,
  isBesideElision: boolean,
): Promise<Span & { first: number; anchor: number } | undefined> {
  const { questions } = plan;
  const match = bestMatch(plan, piece, olds);
  if (!match) {
    const start = isFramed ? undefined : mostAlike(piece, olds);
    if (start === undefined) return undefined;
    const textOf = (lines: readonly Line[]): string => lines.map(({ text }) => text).join(" ");
    const answer = await questions.replaces(textOf(olds.slice(start, start + piece.length)), textOf(piece));
    return !(answer ?? !olds.slice(start, start + piece.length).some((old) => isGuarded?.(old)))
      ? undefined
      : { start, end: start + piece.length, first: 0, anchor: start };
  }
  if (isFramed && (match.first > 0 || match.last < piece.length - 1)) return undefined;
  /** How many lines of the file the piece's unmatched lines at one end replace. */
  const replacedAt = async (own: readonly Line[], beside: readonly Line[]): Promise<number | undefined> => {
    let count = 0;
    for (const line of own) {
      const old = beside[count];
      if (!old || !/[\p{L}\p{N}]/u.test(old.text)) continue;
      const isAlike = similarity(old.text, line.text) >= ALIKE;
      if (!isAlike && isBesideElision) return undefined;
      const answer = (isAlike && !isGuarded?.(old)) || await questions.replaces(old.text, line.text);
      if (answer === undefined) return undefined;
      if (!answer) break;
      count++;
    }
    return count;
  };
  const before = await replacedAt(piece.slice(0, match.first).reverse(), olds.slice(0, match.start).reverse());
  const after = await replacedAt(piece.slice(match.last + 1), olds.slice(match.end));
  if (before === undefined || after === undefined) return undefined;
  return { start: match.start - before, end: match.end + after, first: match.first, anchor: match.start };
}

/** Aligns the whole piece with part of the file by dynamic programming. Matching lines score, and others cost. */
function bestMatch(plan: MergePlan, piece: readonly Line[], olds: readonly Line[]): Match | undefined {
  if (piece.length * olds.length > MAX_CELLS) return undefined;
  type Cell = Match & { score: number; matched: number };
  const empty: Cell = { start: -1, end: -1, first: -1, last: -1, score: 0, matched: 0 };
  let row = Array.from({ length: olds.length + 1 }, () => empty);
  let costs = new Int32Array(olds.length + 1);
  for (const [at, { text }] of piece.entries()) {
    const isDistinctive = /[\p{L}\p{N}]/u.test(text) && text !== "end";
    const [next, nextCosts] = [[empty], new Int32Array(olds.length + 1).fill(at + 1)];
    for (const [index, old] of olds.entries()) {
      const diagonal = row[index] ?? empty;
      const hit = old.text !== text ? undefined : {
        ...diagonal.start < 0 ? { start: index, first: at } : diagonal,
        end: index + 1,
        last: at,
        score: diagonal.score + (isDistinctive ? 5 : 2),
        matched: diagonal.matched + Number(isDistinctive),
      };
      // The four cases are a match, a substitution, an insertion and a deletion.
      let [cell, cost] = hit ? [hit, costs[index] ?? 0] : [diagonal, (costs[index] ?? 0) + 1];
      const [above, aboveCost] = [row[index + 1] ?? empty, (costs[index + 1] ?? 0) + 1];
      const [left, leftCost] = [next[index] ?? empty, (nextCosts[index] ?? 0) + 1];
      if (above.score - aboveCost > cell.score - cost) [cell, cost] = [above, aboveCost];
      if (left.score - leftCost > cell.score - cost) [cell, cost] = [left, leftCost];
      next.push(cell);
      nextCosts[index + 1] = cost;
    }
    [row, costs] = [next, nextCosts];
  }
  const ranked = row.map((cell, at) => ({ ...cell, score: cell.score - (costs[at] ?? 0) })).filter((cell) => {
    const isFramed = cell.first === 0 && cell.last === piece.length - 1 && cell.matched > 1;
    return cell.matched > 0 && (isFramed || cell.matched * 2 >= piece.filter(({ text }) => /\w/.test(text)).length);
  }).sort((a, b) => b.score - a.score);
  const lineOf = ({ start }: Match): number => plan.file.text.slice(0, olds[start]?.start).split("\n").length;
  const tied = ranked.filter(({ score }) => score >= (ranked[0]?.score ?? 0) - 1)
    .filter((one, at, all) => all.findIndex(({ start, end }) => start < one.end && one.start < end) === at);
  const shown = tied.length > 1 ? tied.filter((one) => plan.questions.wasShown(lineOf(one))) : tied;
  if (tied.length > 1 && shown.length !== 1) {
    const lines = tied.slice(0, 6).map(lineOf).join(" and ");
    throw new MergeRefusal(`Those lines fit at lines ${lines}. Send the whole function.`);
  }
  return shown[0];
}

/** Returns where a short piece closely resembles the file, if there is only one such place. */
function mostAlike(piece: readonly Line[], olds: readonly Line[]): number | undefined {
  if (piece.length > MAX_UNANCHORED || piece.some(({ text }) => text.length > 500)) return undefined;
  const scoreAt = (start: number): number =>
    Math.min(...piece.map(({ text }, at) => similarity(text, olds[start + at]?.text ?? "")));
  const [best, rival] = olds.map((_, start) => ({ start, score: scoreAt(start) })).sort((a, b) => b.score - a.score);
  return best && best.score >= ALIKE && best.score - (rival?.score ?? 0) >= MIN_MARGIN ? best.start : undefined;
}
