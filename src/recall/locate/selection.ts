import type { Clues } from "./clues.ts";
import type { Weights } from "./matcher.ts";
import type { ParsedFile, RankedPlace } from "./places.ts";
import type { Place, Ranking } from "./ranking.ts";
import { isTestFile } from "../../code/test_files.ts";
import { t } from "./tune.ts";

const MOST_PLACES = 100;
const MOST_SHOWN = 20;
/** The share of the best score that a place needs to be shown, where the best explains none of the request, and all. */
const BAR = { vague: 0.4, sharp: 0.85 };

/** Puts first the places that are worth a model's reading time, and says how many they are. */
export function select(
  ranked: readonly RankedPlace[],
  files: readonly ParsedFile[],
  clues: Clues,
  weights: Weights,
  namesNewFile: boolean,
): Omit<Ranking, "isStrong"> {
  const namedFiles = clues.isBrief ? files.filter(({ isNamed }) => isNamed).map(({ shown }) => shown) : [];
  const named = ranked.filter(({ isNamed }) => isNamed);
  const isPointed = named.length > 0 || namedFiles.length > 0 || namesNewFile;
  const [best] = ranked;
  const known = [...clues.terms.keys()].filter((term) => weights.spread.holding.get(term));
  const explained = Math.min(1, weights.sum(best?.terms ?? []) / (weights.sum(known) || 1));
  const bar = (best?.score ?? 0) * (BAR.vague + (BAR.sharp - BAR.vague) * explained ** t("expl", 2));
  const tests = new Set(files.filter(({ path }) => isTestFile(path)).map(({ shown }) => shown));
  const isWorthShowing = (place: RankedPlace): boolean => {
    if (namedFiles.includes(place.path)) {
      return place.isNamed || !named.some(({ path }) => path === place.path);
    }
    if (place.isNamed) return place.score >= (named[0]?.score ?? 0) * 0.6;
    if (tests.has(place.path) && best && !tests.has(best.path)) return false;
    return place.score >= bar &&
      (!isPointed || (!namesNewFile && place.score >= (named[0] ?? best ?? place).score * t("pointed", 0.9)));
  };
  const worth = ranked.filter(isWorthShowing);
  const firsts = namedFiles.flatMap((path) => worth.find((place) => place.path === path) ?? []);
  const shown = worth.filter((place, index) => index < MOST_SHOWN || firsts.includes(place));
  const places = [...new Set([...shown, ...ranked.slice(0, MOST_PLACES)])].map((place): Place => {
    const { isNamed, terms: _, ...rest } = place;
    const size = files.find(({ shown }) => shown === place.path)?.lines.join("\n").length ?? 0;
    return { ...rest, wantsFile: firsts.includes(place) && (!isNamed || size <= 1500) };
  });
  return { places, worthShowing: shown.length };
}
