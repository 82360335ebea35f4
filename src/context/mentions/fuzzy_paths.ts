import { distance } from "fastest-levenshtein";
import fuzzysort from "fuzzysort";
import { basename, extname } from "../../platform/paths.ts";
import { foldCase } from "../tokenizer.ts";

/** fuzzysort scores identical text as 1. */
const MIN_FUZZY_SCORE = 0.5;

/** Accepts any extension, because that may be mistyped too. `@param`, `@jane` and `@types/node` have none. */
export function hasExtension(typed: string): boolean {
  return /^[^(){}=<>]*\.[\p{L}][\p{L}\d]{0,9}$/u.test(typed);
}

/** Returns the paths that a mistyped path most likely means. There are several in a tie. */
export function guessPaths(typed: string, paths: readonly string[]): string[] {
  const wanted = foldCase(typed).replaceAll("\\", "/").replace(/^\.\//, "");
  const all = paths.map((path) => ({ path, folded: foldCase(path) }));
  const depth = wanted.split("/").length;
  const tail = (path: string): string => path.split("/").slice(-depth).join("/");
  const ways: ((path: string) => number)[] = [(path) => path === wanted ? 0 : tail(path) === wanted ? 1 : Infinity];
  if (depth > 1) ways.push((path) => withoutExtension(tail(path)) === wanted ? 0 : Infinity);
  // `@README` and `@Makefle` can mean a top-level file, but `@jane` cannot.
  if (!hasExtension(wanted) && (depth > 1 || /^\p{Lu}\w{4}/u.test(typed))) {
    ways.push((path) => depth > 1 || !path.includes("/") ? typoCount(wanted, withoutExtension(tail(path))) : Infinity);
  }
  if (hasExtension(wanted)) {
    const name = basename(wanted);
    ways.push(
      (path) => typoCount(wanted, tail(path)),
      (path) => typoCount(name, basename(path)),
      (path) => withoutExtension(tail(path)) === withoutExtension(wanted) ? 0 : Infinity,
      (path) => abbreviation(name, basename(path)),
    );
  }
  for (const cost of ways) {
    const costs = all.map(({ folded }) => cost(folded));
    const least = costs.reduce((a, b) => Math.min(a, b), Infinity);
    if (least === Infinity) continue;
    const best = all.filter((_, index) => costs[index] === least).map(({ path }) => path);
    const below = best.filter((path) => !path.startsWith("../"));
    return below.length ? below : best;
  }
  return [];
}

/** Text with spaces must match a path almost exactly, because it may just be a sentence. */
export function guessSpacedPaths(typed: string, paths: readonly string[]): string[] {
  const wanted = foldCase(typed);
  const depth = wanted.split("/").length;
  const costs = paths.filter((path) => path.includes(" "))
    .map((path) => ({ path, cost: typoCount(wanted, foldCase(path).split("/").slice(-depth).join("/")) }));
  const least = costs.reduce((least, { cost }) => Math.min(least, cost), hasExtension(typed) ? 2 : 0);
  return costs.filter(({ cost }) => cost === least).map(({ path }) => path);
}

/** Returns the edit distance, or Infinity if the digits differ or the name is too short for that many typos. */
function typoCount(typed: string, real: string): number {
  if (Math.abs(typed.length - real.length) > 2 || digitsIn(typed) !== digitsIn(real)) return Infinity;
  const count = distance(typed, real);
  const isSwap = count === 2 && [...typed].sort().join() === [...real].sort().join();
  const { length } = withoutExtension(basename(real));
  const allowed = length < 3 ? 0 : length < 7 ? 1 : 2;
  return (isSwap ? 1 : count) <= allowed ? count : Infinity;
}

/** Scores an abbreviation such as `userctrl.ts` for `user_controller.ts`. Lower is better. */
function abbreviation(typed: string, real: string): number {
  const isAlike = typed[0] === real[0] && extname(typed) === extname(real) && withoutExtension(typed).length >= 4;
  const score = isAlike && fuzzysort.single(withoutExtension(typed), withoutExtension(real))?.score || 0;
  return score >= MIN_FUZZY_SCORE ? 1 - score : Infinity;
}

function digitsIn(name: string): string {
  return name.replace(/\D/g, "");
}

function withoutExtension(path: string): string {
  return path.slice(0, path.length - extname(path).length);
}
