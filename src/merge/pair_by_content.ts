// Pairs the members that cannot be matched by name: statements, items, comments and renamed definitions.
import { diffArrays } from "diff";
import { hasElision } from "./elisions.ts";
import type { Member, ParsedSource, Span } from "./members.ts";
import { describe, isDefinition, lineRange, removalName, textOf } from "./members.ts";
import { type Pairs, unclearReplacement } from "./pair_by_name.ts";
import { type MergeQuestions, MergeRefusal } from "./merge_context.ts";
import { isCode } from "./readers/reader.ts";
import { collapseSpace, highest, missingFrom, similarity, tokensIn } from "./similarity.ts";

const ALIKE = 0.5;
const MUCH_ALIKE = 0.7;
const RENAMED = 0.8;

/** Adds to `pairs`, and returns the file's members that should be removed. */
export async function pairByContent(lists: ListPair, pairs: Pairs, questions: MergeQuestions): Promise<Set<Member>> {
  const { container, givens, isEnclosed } = lists;
  pairByIdentity(lists, pairs);
  const gaps = gapsIn(lists, pairs);
  const removed = new Set<Member>();
  for (const gap of gaps) {
    const taken = new Set(pairs.values());
    const open = (): Member[] => gap.olds.filter((old) => !taken.has(old));
    const isInPlace = !gap.isElided && gap.olds.length === gap.givens.length && (isEnclosed || gap.ends > 0);
    for (const [at, given] of gap.givens.entries()) {
      const candidates = (isInPlace ? gap.olds.slice(at, at + 1) : open()).filter((old) => isComparable(given, old));
      const [old] = highest(candidates, (one) => similarity(withoutName(one), withoutName(given)));
      const isSame = given.name ? isRenamed : isEdited;
      if (old && await isSame(given, old, questions, isInPlace ? gap : undefined)) {
        pairs.set(given, old), taken.add(old);
      }
    }
    const unpaired = gap.givens.filter((given) => !pairs.has(given));
    for (const old of await replacedRun(open(), unpaired, gap, lists, questions)) removed.add(old);
  }

  // An omission can mean a removal only if the block includes most of the list.
  const count = (members: readonly Member[]): number => members.filter(({ kind }) => kind !== "comment").length;
  const kept = givens.filter((given) => pairs.has(given));
  const isRepeated = (given: Member): boolean =>
    collapseSpace(textOf(given)) === collapseSpace(textOf(pairs.get(given) ?? container));
  const isWhole = isEnclosed || count(kept) > 1 || kept.some(isRepeated);
  if (!isWhole || 2 * count(kept) + 1 < count(container.members)) return removed;
  const taken = new Set(pairs.values());
  for (const old of gaps.flatMap(({ olds, isElided }) => isElided ? [] : olds)) {
    if (taken.has(old) || removed.has(old) || ["comment", "preamble", "group"].includes(old.kind)) continue;
    const isInUse = old.imports.some(({ bindings }) => bindings.length > 1) || old.imports.length > 1;
    if (!isInUse && await questions.removes(removalName(old)) && questions.wasShown(...lineRange(old))) {
      removed.add(old);
    }
  }
  return removed;
}

/** Items with the same `name` or `id` are the same item, wherever they are in the list. */
function pairByIdentity({ container, givens }: ListPair, pairs: Pairs): void {
  const olds = Map.groupBy(container.members, identityOf);
  for (const [identity, [given, twin]] of Map.groupBy(givens, identityOf)) {
    const [old, other] = olds.get(identity) ?? [];
    if (identity && given && old && !twin && !other) pairs.set(given, old);
  }
}

function identityOf({ kind, type, members }: Member): string {
  const key = kind === "item" ? members.find(({ name }) => name === "name" || name === "id") : undefined;
  return key ? `${type} ${collapseSpace(textOf(key))}` : "";
}

function isComparable(given: Member, old: Member): boolean {
  const isTyped = old.source.format === "toml" && old.type.startsWith("[[");
  return given.kind === old.kind && given.kind !== "import" && given.kind !== "preamble" &&
    (!isTyped || given.type === old.type);
}

function withoutName(member: Member): string {
  const title = member.name && removalName(member);
  return title ? collapseSpace(textOf(member)).replaceAll(title, "") : textOf(member);
}

/** `place` is set if the two members are at the same position in their lists. */
async function isRenamed(given: Member, old: Member, questions: MergeQuestions, place?: Gap): Promise<boolean> {
  const score = similarity(withoutName(old), withoutName(given));
  if (given.name === old.name || score < RENAMED) return false;
  // A request would not name a route, a selector or a condition as something to remove.
  const isTitle = ["block", "rule", "group"].includes(old.kind) || /^(?:css|markdown)$/.test(old.source.format);
  if (!isTitle && await questions.removes(old.name)) return true;
  const isSuspect = Boolean(place?.anchors) && score === 1 && /\w/.test(withoutName(old));
  if (!isSuspect && !(isTitle && score > 0.95 && (old.kind === "block" || old.kind === "group" || place))) return false;
  const answer = await questions.replaces(describe(old), describe(given));
  if (isSuspect && (answer === undefined || (answer && !isTitle))) {
    throw new MergeRefusal(`${given.name} is where ${old.name} was. Send both, or write DELETE ${old.name} as well.`);
  }
  return answer === true;
}

async function isEdited(given: Member, old: Member, questions: MergeQuestions, place?: Gap): Promise<boolean> {
  const [was, is] = [textOf(old), textOf(given)];
  const score = similarity(was, is);
  const isProse = old.source.format === "markdown" && old.type !== "list item";
  const opensAlike = was.includes("\n") && was.split("\n", 1)[0] === is.split("\n", 1)[0];
  if (old.kind === "comment") return place ? place.anchors > 0 : score >= MUCH_ALIKE;
  if (place?.ends === 2 && score >= ALIKE && identityOf(old) === identityOf(given)) return true;
  if (isProse && score >= MUCH_ALIKE) return true;
  if (score < ALIKE && !opensAlike && !(place && place.givens.length === 1)) return false;

  const answer = await questions.replaces(describe(old), describe(given));
  if (answer !== undefined) return answer;
  if (identityOf(old) !== identityOf(given) && !place?.anchors) return false;
  if (place?.anchors ? score >= ALIKE || (place.anchors > 1 && isCode(old.source.format)) : false) return true;
  const isExtended = score >= MUCH_ALIKE && old.kind === "statement" &&
    !missingFrom(tokensIn(is), tokensIn(was)).length;
  if (isExtended) return true;
  const isOnly = place && old.parent?.members.length === 1 && old.parent.name !== "";
  if (old.kind === "statement" && (was.includes("\n") || isOnly) && score >= (isOnly ? ALIKE : MUCH_ALIKE)) return true;
  const isDoubtful = place
    ? isCode(old.source.format) || score >= ALIKE
    : old.kind === "statement" && (opensAlike || score >= MUCH_ALIKE);
  if (isDoubtful && old.source.format !== "lines") throw unclearReplacement([old], [given]);
  return false;
}

/** Returns the old members that several new ones replace together, as when a section is rewritten. */
async function replacedRun(
  olds: Member[],
  givens: Member[],
  gap: Gap,
  lists: ListPair,
  questions: MergeQuestions,
): Promise<Member[]> {
  const { container } = lists;
  // A script has no names to match. A block that starts like the file may be a rewrite of all of it.
  const isScript = !container.parent && isCode(container.source.format) && !container.members.some(isDefinition) &&
    gap.ends === 1 &&
    !gap.olds.includes(container.members[0] ?? container) && givens.some(({ kind }) => kind === "statement");
  const steps = olds.filter(({ kind }) => kind === "statement" || kind === "variable");
  if (isScript && !gap.isElided && steps.length > 1) {
    const answer = await questions.replaces(steps.map(describe), givens.map(describe).join(", "));
    if (answer === undefined) throw unclearReplacement(steps, givens);
    return answer ? steps : [];
  }
  const isPlain = ({ kind, members, parent }: Member): boolean =>
    kind === "statement"
      ? gap.ends === 2
      : kind === "item" && !members.some(({ name }) => name) && Boolean(parent?.parent) && lists.isEnclosed;
  const [was, is] = [olds.filter(isPlain), givens.filter(isPlain)];
  if (gap.isElided || !was.length || !is.length) return [];
  const answer = await questions.replaces(was.map(describe), is.map(describe).join(", "));
  if (answer === undefined && was.length === is.length && was.length > 1 && container.source.format !== "markdown") {
    throw unclearReplacement(was, is);
  }
  return answer ? was : [];
}

/** The file's version and the block's version of one list. */
export interface ListPair {
  container: Member;
  givens: readonly Member[];
  /** The block, and the part of it that holds `givens`. */
  source: ParsedSource;
  span: Span;
  /** Whether the block includes the construct that encloses the list. */
  isEnclosed: boolean;
}

/** The unmatched members between two anchors, which are members that both lists have. */
export interface Gap {
  olds: Member[];
  givens: Member[];
  /** `ends` counts the anchors at its two ends, and `anchors` counts those in the whole list. */
  ends: number;
  anchors: number;
  /** Whether the block says that it leaves something out here. */
  isElided: boolean;
}

/** Pairs the members that have the same text, and returns the gaps between them. */
export function gapsIn({ container, givens, source, span }: ListPair, pairs: Pairs): Gap[] {
  const olds = container.members;
  const taken = new Set(pairs.values());
  const keyOf = (member: Member): string | Member =>
    member.name || taken.has(member) ? member : collapseSpace(textOf(member));
  const [was, is] = [olds.map(keyOf), givens.map((given) => pairs.get(given) ?? keyOf(given))];
  const changed = was.length === is.length ? was.filter((key, at) => key !== is[at]).length : Infinity;
  // In a table of numbers, a diff may read one changed value as a removal here and an addition there.
  const parts = changed === 1
    ? was.flatMap((key, at) => key === is[at] ? { count: 1 } : [{ count: 1, removed: true }, { count: 1, added: true }])
    : diffArrays(was, is, { maxEditLength: 2000 }) ??
      [{ count: was.length, removed: true }, { count: is.length, added: true }];

  const gaps: Gap[] = [];
  let [oldAt, givenAt, oldFrom, givenFrom, anchors] = [0, 0, 0, 0, 0];
  const close = (): void => {
    const [before, after] = [givens[givenFrom - 1], givens[givenAt]];
    const isElided = hasElision(source, before?.end ?? span.start, after?.start ?? span.end);
    const ends = Number(before !== undefined) + Number(after !== undefined);
    const [left, sent] = [olds.slice(oldFrom, oldAt), givens.slice(givenFrom, givenAt)];
    if (left.length || sent.length) gaps.push({ olds: left, givens: sent, ends, anchors: 0, isElided });
  };
  for (const { count, added, removed } of parts as { count: number; added?: boolean; removed?: boolean }[]) {
    if (removed) oldAt += count;
    else if (added) givenAt += count;
    else {
      close();
      for (let step = 0; step < count; step++) {
        const [given, old] = [givens[givenAt++], olds[oldAt++]];
        if (given && old) pairs.set(given, old), taken.add(old);
      }
      [oldFrom, givenFrom, anchors] = [oldAt, givenAt, anchors + count];
    }
  }
  close();

  // A member that the block has only moved is not new.
  const loose = Map.groupBy(olds.filter((old) => !taken.has(old)), keyOf);
  for (const given of givens.filter((one) => !pairs.has(one))) {
    const old = loose.get(keyOf(given))?.shift();
    if (old) pairs.set(given, old), taken.add(old);
  }
  return gaps.map(({ olds, givens, ...gap }) => (
    { ...gap, anchors, olds: olds.filter((old) => !taken.has(old)), givens: givens.filter((one) => !pairs.has(one)) }
  ));
}
