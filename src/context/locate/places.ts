import type { Definition, Outline } from "../../code/model.ts";
import { NameScorer } from "./naming.ts";
import type { Lines, Place } from "./ranking.ts";
import type { Candidate } from "./shortlist.ts";
import { STANDING } from "./standing.ts";
import type { Survey } from "./survey.ts";
import { type WordedUnit, wordedUnitsOf } from "./unit_words.ts";
import { isContainer } from "./units.ts";

export interface ParsedFile extends Candidate {
  /** From the working directory. */
  shown: string;
  size: number;
  lines: string[];
  outline: Outline | undefined;
}

export interface RankedPlace extends Place {
  /** What a brief request names of it in so many words: the place itself, or the class that it is the head of. */
  named?: "itself" | "class";
  /** Those of the request's terms that it has. */
  terms: string[];
}

/** What each signal adds at most. Words and meaning share 1 between them. */
const WEIGHT = { meaning: 0.7, name: 0.35, owner: 0.12, frame: 0.35, file: 0.3 };
const NO_FUNCTION = 0.8;
/** Lines that the index did not compare are not among the nearest, so they get only this share of their words' score. */
const UNCOMPARED = 0.6;

/** Ranks the definitions and stretches of these files, the best first. */
export function rankPlaces(files: readonly ParsedFile[], survey: Survey): RankedPlace[] {
  const units = files.flatMap((file) =>
    wordedUnitsOf(file.lines, file.outline, survey).map((unit) => ({ file, unit }))
  );
  const best = units.reduce((best, { file, unit }) => Math.max(best, unit.score * file.standing), 0) || 1;
  const defined = files.flatMap(({ path, outline }) =>
    outline?.definitions.map((definition) => ({ path, definition })) ?? []
  );
  const naming = new NameScorer(survey.clues, survey.weights, defined);
  const pieces = units.flatMap(({ file, unit }) =>
    placeOf(file, { ...unit, score: unit.score / best }, naming, survey) ?? []
  )
    .sort((a, b) => b.score - a.score);
  // A long function is as good as its best piece, and the next best add their lines.
  return [...Map.groupBy(pieces, ({ path, lines }) => `${lines} ${path}`).values()].flatMap(([first, ...others]) =>
    first
      ? {
        ...first,
        focus: [...first.focus ?? [], ...others.slice(0, 3).flatMap(({ focus = [] }) => focus.slice(0, 3))],
      }
      : []
  );
}

function placeOf(
  file: ParsedFile,
  unit: WordedUnit,
  naming: NameScorer,
  { clues, index }: Survey,
): RankedPlace | undefined {
  const { lines, terms, phrases, definition: own } = unit;
  const mention = naming.clearest(file.path, own && !isContainer(own) ? [own] : unit.defines);
  const owner = own ? naming.clarityOf(own.qualifiedName.split(".").at(isContainer(own) ? -1 : -2) ?? "") : 0;
  const frame = frameIn(file, unit, naming);
  const meaning = index?.meaning &&
    (index.meaning.of(file.path, file.lines.slice(lines[0] - 1, lines[1])) ?? unit.score * UNCOMPARED);
  const evidence = (meaning === undefined ? unit.score : unit.score + WEIGHT.meaning * (meaning - unit.score)) +
    WEIGHT.name * (mention?.clarity ?? 0) + WEIGHT.owner * owner + (frame ? WEIGHT.frame / (1 + frame.depth / 2) : 0);
  if (!evidence && !file.reasons.length) return undefined;

  const certain = clues.isBrief && mention?.isCertain ? mention.definition : undefined;
  const definition = certain ?? own;
  const isWhole = definition && !isContainer(definition);
  // A test that is asked for by name is no longer mere evidence.
  const standing = certain && naming.count(certain.name) === 1 ? STANDING.source : file.standing;
  const reasons = [
    mention && `names ${mention.definition.qualifiedName}`,
    owner > 0.3 && !mention && "its class is named",
    frame && `points to line ${frame.line}`,
    phrases.length > 1 && `quotes "${phrases[0]}"`,
    terms.length > 0 && `words: ${terms.slice(0, 4).join(", ")}`,
    (meaning ?? 0) > UNCOMPARED && "near in meaning",
  ];
  return {
    path: file.shown,
    lines: isWhole ? linesOf(definition) : lines,
    definition,
    focus: frame && holds(lines, frame.line) ? [frame.line, ...unit.focus] : unit.focus,
    score: (evidence + WEIGHT.file * file.score) * standing * (definition?.kind === "function" ? 1 : NO_FUNCTION),
    reasons: [...reasons.filter((reason) => typeof reason === "string"), ...file.reasons],
    named: certain ? isWhole ? "itself" : "class" : clues.isBrief && frame ? "itself" : undefined,
    terms,
  };
}

/** A traceback may come from another version of the file, so its function's name counts before its line. */
function frameIn(
  file: ParsedFile,
  { lines, definition }: WordedUnit,
  naming: NameScorer,
): Candidate["frames"][0] | undefined {
  return file.frames.find(({ line, name = "" }) => {
    const namesakes = naming.count(name, file.path);
    if (!namesakes) return holds(lines, line);
    return definition?.name === name && (namesakes === 1 || holds(linesOf(definition), line));
  });
}

function linesOf({ first, last }: Definition): Lines {
  return [first, last];
}

function holds([first, last]: Lines, line: number): boolean {
  return first <= line && line <= last;
}
