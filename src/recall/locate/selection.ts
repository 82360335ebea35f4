import { looksLikeFile } from "./paths.ts";
import type { ProjectCode } from "./project_code.ts";
import { STANDING, standingOf } from "./standing.ts";
import type { Survey } from "./survey.ts";
import { linesOf } from "./units.ts";
import type { ParsedFile, RankedPlace } from "./places.ts";
import type { Place, Ranking } from "./ranking.ts";
import { isTestFile } from "../../code/test_files.ts";
import { t } from "./tune.ts";

const TINY_PROJECT = { files: 12, bytes: 2000 };
const MOST_PLACES = 100;
const MOST_SHOWN = 20;
/** The share of the best score that a place needs to be shown, where the best explains none of the request, and all. */
const BAR = { vague: 0.4, sharp: 0.85 };

/** Puts first the places that are worth a model's reading time, and says how many they are. */
export function select(
  ranked: readonly RankedPlace[],
  files: readonly ParsedFile[],
  survey: Survey,
): Omit<Ranking, "isStrong"> {
  const { clues, weights } = survey;
  const namesNewFile = asksForNewFile(survey);
  const namedFiles = clues.isBrief ? files.filter(({ isNamed }) => isNamed).map(({ shown }) => shown) : [];
  const named = ranked.filter(({ isNamed }) => isNamed);
  const isPointed = named.length > 0 || namedFiles.length > 0 || namesNewFile;
  const [best] = ranked;
  const known = [...clues.terms.keys()].filter((term) => (clues.terms.get(term) ?? 0) >= 1);
  const explained = !clues.isBrief ? 0 : Math.min(1, weights.sum(best?.terms ?? []) / (weights.sum(known) || 1));
  const bar = (best?.score ?? 0) * (BAR.vague + (BAR.sharp - BAR.vague) * explained ** t("expl", 2));
  const tests = new Set(files.filter(({ path }) => isTestFile(path)).map(({ shown }) => shown));
  const bestMemberOf = (owner: Place): number =>
    ranked.find(({ definition }) => definition?.parent === owner.definition)?.score ?? 0;
  const isWorthShowing = (place: RankedPlace): boolean => {
    if (namedFiles.includes(place.path)) {
      return place.isNamed || !named.some(({ path }) => path === place.path);
    }
    if (place.isNamed) return place.score >= (named[0]?.score ?? 0) * 0.6;
    const owner = named.find(({ definition }) => definition && definition === place.definition?.parent);
    if (owner) return isShort(owner) || place.score >= bestMemberOf(owner) * 0.9;
    if (tests.has(place.path) && best && !tests.has(best.path)) return false;
    return place.score >= bar &&
      (!isPointed || (!namesNewFile && place.score >= (named[0] ?? best ?? place).score * t("pointed", 0.9)));
  };
  const worth = ranked.filter(isWorthShowing);
  const firsts = namedFiles.flatMap((path) => worth.find((place) => place.path === path) ?? []);
  const shown = worth.filter((place, index) => index < MOST_SHOWN || firsts.includes(place));
  const places = [...new Set([...shown, ...ranked.slice(0, MOST_PLACES)])].map((place): Place => {
    const { isNamed, terms: _, ...rest } = place;
    const size = files.find(({ shown }) => shown === place.path)?.size ?? 0;
    return { ...rest, wantsFile: firsts.includes(place) && (!isNamed || size <= 1500) };
  });
  return { places, worthShowing: shown.length };
}

/** All the sources of a tiny project cost less to read than one wrong guess, so they follow a match that names none. */
export async function withTinyProject(ranking: Ranking, project: ProjectCode, survey: Survey): Promise<Ranking> {
  const isPointed = survey.candidates.some(({ isNamed, lead }) => isNamed || lead >= 1) || asksForNewFile(survey);
  const sources = isPointed ? [] : (await project.paths()).filter((path) => standingOf(path) === STANDING.source);
  if (sources.length > TINY_PROJECT.files) return ranking;
  const files = sources.map((path) => ({ path, text: project.text(path) ?? "" })).filter(({ text }) => text.trim());
  if (files.reduce((sum, { text }) => sum + text.length, 0) > TINY_PROJECT.bytes) return ranking;
  const { places, worthShowing } = ranking;
  const added = files.map(({ path, text }): Place => (
    { path, lines: [1, linesOf(text).length], score: 0, reasons: ["the project is tiny"] }
  ));
  return { ...ranking, places: places.toSpliced(worthShowing, 0, ...added), worthShowing: worthShowing + added.length };
}

function isShort({ definition }: Place): boolean {
  return definition !== undefined && definition.end - definition.start <= 1500;
}

function asksForNewFile({ clues, finder }: Survey): boolean {
  return clues.isBrief && clues.paths.some((path) => looksLikeFile(path) && !finder.files(path).length);
}
