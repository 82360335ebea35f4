import type { Outline } from "../../code/model.ts";
import { addTo, type Counts } from "./matcher.ts";
import type { Survey } from "./survey.ts";
import { type Unit, unitsOf } from "./units.ts";
import { commentLines } from "./words.ts";

/** A unit, and how its words match a request's. */
export interface WordedUnit extends Unit {
  /** By BM25. */
  score: number;
  /** The most telling first. */
  terms: string[];
  phrases: string[];
  /** The lines that match best, the best first. */
  focus: number[];
}

/** What a word counts where it stands. In plain code it counts 1. */
const COUNT = { name: 2, owner: 1, comment: 0.7, import: 0.1 };
/** In words. The padding keeps a one-liner from winning by its shortness. */
const LENGTH = { usual: 120, padding: 60 };
const MAX_FOCUS = 12;

export function wordedUnitsOf(
  lines: readonly string[],
  outline: Outline | undefined,
  { matcher, weights }: Survey,
): WordedUnit[] {
  const counts = commentLines(lines).map((isComment) => isComment ? COUNT.comment : 1);
  for (const { first, last } of outline?.imports ?? []) counts.fill(COUNT.import, first - 1, last);
  const byWeight = (found: Counts): string[] => [...found.keys()].sort((a, b) => weights.of(b) - weights.of(a));
  return unitsOf(lines, outline).map((unit) => {
    const [terms, phrases]: [Counts, Counts] = [new Map(), new Map()];
    const matches: { line: number; weight: number }[] = [];
    let length = LENGTH.padding;
    for (let line = unit.lines[0]; line <= unit.lines[1]; line++) {
      const [found, count = 1] = [matcher.match(lines[line - 1] ?? ""), counts[line - 1]];
      addTo(terms, found.terms, count);
      addTo(phrases, found.phrases, count);
      length += found.length * Math.max(count, COUNT.comment);
      if (found.terms.length) matches.push({ line, weight: count * weights.sum([...found.terms, ...found.phrases]) });
    }
    const { name = "", qualifiedName = "" } = unit.definition ?? {};
    addTo(terms, matcher.match(name).terms, COUNT.name);
    addTo(terms, matcher.match(qualifiedName.slice(0, -name.length)).terms, COUNT.owner);
    return {
      ...unit,
      // A quotation is as telling in a long function as in a short one.
      score: weights.score(terms, length / LENGTH.usual) + weights.score(phrases, 0.5),
      terms: byWeight(terms),
      phrases: byWeight(phrases),
      focus: matches.sort((a, b) => b.weight - a.weight).slice(0, MAX_FOCUS).map(({ line }) => line),
    };
  });
}
