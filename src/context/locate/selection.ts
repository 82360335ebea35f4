import { isTestFile } from "../../code/test_files.ts";
import { SMALL_FILE } from "./excerpts.ts";
import { looksLikeFile } from "./paths.ts";
import type { ParsedFile, RankedPlace } from "./places.ts";
import type { ProjectCode } from "./project_code.ts";
import type { Place, Ranking } from "./ranking.ts";
import { STANDING, standingOf } from "./standing.ts";
import type { Survey } from "./survey.ts";
import { linesOf } from "./units.ts";

const TINY_PROJECT = { files: 12, bytes: 2000 };
const MAX_PLACES = 100;
const MAX_SHOWN = 20;
/** The share of the best score that a place needs to be shown. */
const BAR = {
  /** Where the best place has none of the request's words, and where it has them all. */
  vague: 0.4,
  sharp: 0.85,
  /** Where the request names something else. */
  unnamed: 0.8,
  /** Among those that it names, and among the members of a class that it names. */
  named: 0.6,
  member: 0.9,
};

/** Puts first the places that are worth a model's reading time, and says how many they are. */
export function select(
  ranked: readonly RankedPlace[],
  files: readonly ParsedFile[],
  survey: Survey,
): Omit<Ranking, "isStrong"> {
  const namedFiles = survey.clues.isBrief ? files.filter(({ isNamed }) => isNamed) : [];
  const tests = new Set(files.filter(({ path }) => isTestFile(path)).map(({ shown }) => shown));
  const named = ranked.filter(({ named }) => named);
  // Whoever names a source file has said where to look.
  const isConfined = namedFiles.some(({ shown }) => !tests.has(shown));
  const bar = isConfined ? Infinity : barFor(ranked[0], named.length + namedFiles.length > 0, survey);
  const worth = ranked.filter((place) => {
    const { path, score, definition } = place;
    if (place.named) {
      return namedFiles.some(({ shown }) => shown === path) || score >= (named[0]?.score ?? 0) * BAR.named;
    }
    const owner = definition?.parent;
    if (owner && named.some((one) => one.named === "class" && one.definition === owner)) {
      const best = ranked.find((one) => one.definition?.parent === owner)?.score ?? 0;
      return owner.end - owner.start <= SMALL_FILE || score >= best * BAR.member;
    }
    if (namedFiles.some(({ shown }) => shown === path)) return !named.some((one) => one.path === path);
    return score >= bar && (!tests.has(path) || tests.has(ranked[0]?.path ?? ""));
  });
  const wholeFiles = new Map(namedFiles.map((file) => [worth.find(({ path }) => path === file.shown), file]));
  const leading = worth.filter((place) => wholeFiles.has(place) && !tests.has(place.path));
  const shown = [
    ...new Set([...leading, ...worth.filter((place, index) => index < MAX_SHOWN || wholeFiles.has(place))]),
  ];
  const places = [...new Set([...shown, ...ranked.slice(0, MAX_PLACES)])].map((place): Place => {
    const { path, lines, definition, focus, score, reasons } = place;
    const file = wholeFiles.get(place);
    return {
      path,
      lines,
      definition,
      focus,
      score,
      reasons,
      wantsFile: file && (!place.named || file.size <= SMALL_FILE),
    };
  });
  return { places, worthShowing: shown.length };
}

/** The score that a place needs if the request does not name it. The sharper the best match, the less else is shown. */
function barFor(best: RankedPlace | undefined, namesSomething: boolean, survey: Survey): number {
  const { clues, weights } = survey;
  if (!best || asksForNewFile(survey)) return Infinity;
  const asked = [...clues.terms].filter(([, weight]) => weight >= 1).map(([term]) => term);
  const explained = clues.isBrief ? Math.min(1, weights.sum(best.terms) / (weights.sum(asked) || 1)) : 0;
  return best.score * Math.max(BAR.vague + (BAR.sharp - BAR.vague) * explained ** 2, namesSomething ? BAR.unnamed : 0);
}

/** All the sources of a tiny project cost less to read than one wrong guess, so they follow a match that names none. */
export async function withTinyProject(ranking: Ranking, project: ProjectCode, survey: Survey): Promise<Ranking> {
  if (survey.candidates.some(({ isNamed, lead }) => isNamed || lead >= 1) || asksForNewFile(survey)) return ranking;
  const sources = (await project.paths()).values().filter((path) => standingOf(path) === STANDING.source)
    .take(TINY_PROJECT.files + 1).toArray();
  if (sources.length > TINY_PROJECT.files) return ranking;
  const files = sources.map((path) => ({ path, text: project.text(path) ?? "" })).filter(({ text }) => text.trim());
  if (files.reduce((sum, { text }) => sum + text.length, 0) > TINY_PROJECT.bytes) return ranking;
  const { places, worthShowing } = ranking;
  const kept = places.slice(0, worthShowing).filter(({ path }) => ranking.isStrong || sources.includes(path));
  const added = files.map(({ path, text }): Place => (
    { path, lines: [1, linesOf(text).length], score: 0, reasons: ["the project is tiny"] }
  ));
  // In so little text, two shared words are no accident.
  const isStrong = ranking.isStrong || files.some(({ text }) => new Set(survey.matcher.match(text).terms).size > 1);
  const shown = [...kept, ...added];
  return { ...ranking, places: [...new Set([...shown, ...places])], worthShowing: shown.length, isStrong };
}

function asksForNewFile({ clues, finder }: Survey): boolean {
  const isNew = (path: string): boolean =>
    looksLikeFile(path) && !finder.files(path).length && !clues.frames.some((frame) => frame.path.endsWith(path));
  return clues.isBrief && clues.paths.length > 0 && clues.paths.every(isNew);
}
