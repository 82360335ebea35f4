import { diffArrays } from "diff";
import { type Member, type ParsedSource, type Span, textOf } from "./members.ts";
import type { Pairs } from "./namesakes.ts";
import { hasRemark } from "./remarks.ts";
import { squeezed } from "./similarity.ts";

/** One list, as the file and the block have it. */
export interface Lists {
  home: Member;
  givens: readonly Member[];
  /** The block, and the part of it that holds `givens`. */
  source: ParsedSource;
  span: Span;
  /** Whether the block has what encloses the list. */
  isEnclosed: boolean;
}

/** What lies between two members that both lists have. */
export interface Gap {
  olds: Member[];
  givens: Member[];
  /** How many of its two ends are such members, and how many the lists have in all. */
  ends: number;
  anchors: number;
  /** Whether the block says that it leaves something out here. */
  isElided: boolean;
}

/** Pairs the members that have the same text, and gives what is left between them. */
export function gapsIn({ home, givens, source, span }: Lists, pairs: Pairs): Gap[] {
  const olds = home.members;
  const taken = new Set(pairs.values());
  const keyOf = (member: Member): string | Member =>
    member.name || taken.has(member) ? member : squeezed(textOf(member));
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
    const isElided = hasRemark(source, before?.end ?? span.start, after?.start ?? span.end);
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

  // What the block only has in another place is not new.
  const loose = Map.groupBy(olds.filter((old) => !taken.has(old)), keyOf);
  for (const given of givens.filter((one) => !pairs.has(one))) {
    const old = loose.get(keyOf(given))?.shift();
    if (old) pairs.set(given, old), taken.add(old);
  }
  return gaps.map((gap) => (
    {
      ...gap,
      anchors,
      olds: gap.olds.filter((old) => !taken.has(old)),
      givens: gap.givens.filter((one) => !pairs.has(one)),
    }
  ));
}
