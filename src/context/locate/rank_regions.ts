import type { Outline } from "../../code/definitions.ts";
import { addTo, type Counts } from "./bm25.ts";
import { PRIOR } from "./file_prior.ts";
import type { FileSearch } from "./file_search.ts";
import { NameScorer } from "./name_scorer.ts";
import type { Candidate } from "./rank_files.ts";
import type { LineRange, Region } from "./types.ts";
import { commentLines, isContainer, type Unit, unitsOf } from "./units.ts";

export interface ParsedFile extends Candidate {
  /** The path relative to the working directory. */
  shown: string;
  size: number;
  lines: string[];
  outline: Outline | undefined;
}

export interface RankedRegion extends Region {
  /** Set if a brief request explicitly names the region itself, or the class that the region opens. */
  named?: "itself" | "class";
  /** The request's terms that occur in the region. */
  terms: string[];
}

/** The maximum contribution of each signal. Keywords and embeddings share a weight of 1. */
const WEIGHT = { meaning: 0.7, name: 0.35, owner: 0.12, frame: 0.35, file: 0.3 };
const NO_FUNCTION = 0.8;
/** A unit that the index did not compare is not among the nearest, so it gets this share of its keyword score. */
const UNCOMPARED = 0.6;
/** The weight of a word by where it occurs. A word in ordinary code weighs 1. */
const COUNT = { name: 2, owner: 1, comment: 0.7, import: 0.1 };
/** These lengths are in words. The padding keeps a one-liner from winning just by being short. */
const LENGTH = { usual: 120, padding: 60 };
const MAX_FOCUS = 12;

/** Ranks the definitions and other regions of these files, best first. */
export function rankRegions(files: readonly ParsedFile[], search: FileSearch): RankedRegion[] {
  const units = files.flatMap((file) => scoreUnits(file.lines, file.outline, search).map((unit) => ({ file, unit })));
  const best = units.reduce((best, { file, unit }) => Math.max(best, unit.score * file.prior), 0) || 1;
  const defined = files.flatMap(({ path, outline }) =>
    outline?.definitions.map((definition) => ({ path, definition })) ?? []
  );
  const scorer = new NameScorer(search.clues, search.weights, defined);
  const pieces = units.flatMap(({ file, unit }) =>
    regionOf(file, { ...unit, score: unit.score / best }, scorer, search) ?? []
  )
    .sort((a, b) => b.score - a.score);
  // A long function takes the score of its best piece, and the next best pieces add their focus lines.
  return [...Map.groupBy(pieces, ({ path, lines }) => `${lines} ${path}`).values()].flatMap(([first, ...others]) =>
    first
      ? {
        ...first,
        focus: [...first.focus ?? [], ...others.slice(0, 3).flatMap((one) => one.focus?.slice(0, 3) ?? [])],
      }
      : []
  );
}

function regionOf(
  file: ParsedFile,
  unit: ScoredUnit,
  scorer: NameScorer,
  { clues, index }: FileSearch,
): RankedRegion | undefined {
  const { lines, terms, phrases, definition: own } = unit;
  const mention = scorer.bestMention(file.path, own && !isContainer(own) ? [own] : unit.defines);
  const owner = own ? scorer.confidenceOf(own.qualifiedName.split(".").at(isContainer(own) ? -1 : -2) ?? "") : 0;
  const frame = frameIn(file, unit, scorer);
  const meaning = index?.meaning &&
    (index.meaning.of(file.path, file.lines.slice(lines[0] - 1, lines[1])) ?? unit.score * UNCOMPARED);
  const evidence = (meaning === undefined ? unit.score : unit.score + WEIGHT.meaning * (meaning - unit.score)) +
    WEIGHT.name * (mention?.confidence ?? 0) + WEIGHT.owner * owner +
    (frame ? WEIGHT.frame / (1 + frame.depth / 2) : 0);
  if (!evidence && !file.reasons.length) return undefined;

  const certain = clues.isBrief && mention?.isCertain ? mention.definition : undefined;
  const definition = certain ?? own;
  const isWhole = definition && !isContainer(definition);
  // A test that the request names is the target, so it ranks like source code.
  const prior = certain && scorer.count(certain.name) === 1 ? PRIOR.source : file.prior;
  const reasons = [
    mention && `names ${mention.definition.qualifiedName}`,
    owner > 0.3 && !mention && "its class is named",
    frame && `points to line ${frame.line}`,
    phrases.length > 1 && `quotes "${phrases[0]}"`,
    terms.length > 0 && `words: ${terms.slice(0, 4).join(", ")}`,
    (meaning ?? 0) > UNCOMPARED && "similar in meaning",
  ];
  return {
    path: file.shown,
    lines: isWhole ? [definition.first, definition.last] : lines,
    definition,
    focus: frame && contains(lines, frame.line) ? [frame.line, ...unit.focus] : unit.focus,
    score: (evidence + WEIGHT.file * file.score) * prior * (definition?.kind === "function" ? 1 : NO_FUNCTION),
    reasons: [...reasons.filter((reason) => typeof reason === "string"), ...file.reasons],
    named: certain ? isWhole ? "itself" : "class" : clues.isBrief && frame ? "itself" : undefined,
    terms,
  };
}

/** A traceback may come from another version of the file, so the function's name takes priority over the line. */
function frameIn(
  file: ParsedFile,
  { lines, definition }: ScoredUnit,
  scorer: NameScorer,
): Candidate["frames"][0] | undefined {
  return file.frames.find(({ line, name = "" }) => {
    const namesakes = scorer.count(name, file.path);
    if (!namesakes) return contains(lines, line);
    return definition?.name === name && (namesakes === 1 || contains([definition.first, definition.last], line));
  });
}

function contains([first, last]: LineRange, line: number): boolean {
  return first <= line && line <= last;
}

/** A unit with its BM25 score against the request. */
interface ScoredUnit extends Unit {
  score: number;
  /** The matching terms, rarest first. */
  terms: string[];
  phrases: string[];
  /** The lines that match best, the best first. */
  focus: number[];
}

function scoreUnits(
  lines: readonly string[],
  outline: Outline | undefined,
  { matcher, weights }: FileSearch,
): ScoredUnit[] {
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
      // A quoted phrase is equally strong evidence in a long function and a short one.
      score: weights.score(terms, length / LENGTH.usual) + weights.score(phrases, 0.5),
      terms: byWeight(terms),
      phrases: byWeight(phrases),
      focus: matches.sort((a, b) => b.weight - a.weight).slice(0, MAX_FOCUS).map(({ line }) => line),
    };
  });
}
