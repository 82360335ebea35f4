import { isFileName, isTestFile } from "../../code/file_names.ts";
import { SMALL_FILE } from "./excerpts.ts";
import { PRIOR, priorOf } from "./file_prior.ts";
import type { FileSearch } from "./file_search.ts";
import type { ProjectCode } from "./project_code.ts";
import type { ParsedFile, RankedRegion } from "./rank_regions.ts";
import type { Ranking, Region } from "./types.ts";
import { linesOf } from "./units.ts";

const TINY_PROJECT = { files: 12, bytes: 2000 };
/** These are spelled like files, but `Chart.js` is a library and `process.env` a property. */
const MAY_BE_CODE = /^[A-Z]\w*\.js$|^\w[^/]*\.(?:env|cfg|conf|properties|proto|mod|less|ex|r)$/;
const MAX_REGIONS = 100;
const MAX_SHOWN = 20;
/** The share of the best score that a region needs to be shown. */
const THRESHOLD = {
  /** These apply when the best region has none of the request's words, and when it has them all. */
  vague: 0.4,
  sharp: 0.85,
  /** This applies when the request names something else. */
  unnamed: 0.8,
  /** These apply among the regions that the request names, and among the members of a class that it names. */
  named: 0.6,
  member: 0.9,
};

/** Moves the regions worth showing to the front, and returns how many there are. */
export function select(
  ranked: readonly RankedRegion[],
  files: readonly ParsedFile[],
  search: FileSearch,
): Omit<Ranking, "isStrong"> {
  const namedFiles = search.clues.isBrief ? files.filter(({ isNamed }) => isNamed) : [];
  const tests = new Set(files.filter(({ path }) => isTestFile(path)).map(({ shown }) => shown));
  const named = ranked.filter(({ named }) => named);
  // When the user names a source file, other files are shown only if they are named too.
  const isConfined = namedFiles.some(({ shown }) => !tests.has(shown));
  const threshold = isConfined ? Infinity : thresholdFor(ranked[0], named.length + namedFiles.length > 0, search);
  const worth = ranked.filter((region) => {
    const { path, score, definition } = region;
    if (region.named) {
      return namedFiles.some(({ shown }) => shown === path) || score >= (named[0]?.score ?? 0) * THRESHOLD.named;
    }
    const owner = definition?.parent;
    if (owner && named.some((one) => one.named === "class" && one.definition === owner)) {
      const best = ranked.find((one) => one.definition?.parent === owner)?.score ?? 0;
      return owner.end - owner.start <= SMALL_FILE || score >= best * THRESHOLD.member;
    }
    if (namedFiles.some(({ shown }) => shown === path)) return !named.some((one) => one.path === path);
    return score >= threshold && (!tests.has(path) || tests.has(ranked[0]?.path ?? ""));
  });
  const wholeFiles = new Map(namedFiles.map((file) => [worth.find(({ path }) => path === file.shown), file]));
  const leading = worth.filter((region) => wholeFiles.has(region) && !tests.has(region.path));
  const shown = [
    ...new Set([...leading, ...worth.filter((region, index) => index < MAX_SHOWN || wholeFiles.has(region))]),
  ];
  const regions = [...new Set([...shown, ...ranked.slice(0, MAX_REGIONS)])].map((region): Region => {
    const { path, lines, definition, focus, score, reasons } = region;
    const file = wholeFiles.get(region);
    const wantsFile = file && (!region.named || file.size <= SMALL_FILE);
    return { path, lines, definition, focus, score, reasons, wantsFile };
  });
  return { regions, worthShowing: shown.length };
}

/** Returns the score that a region needs if the request does not name it. A sharper best match raises it. */
function thresholdFor(best: RankedRegion | undefined, namesSomething: boolean, search: FileSearch): number {
  const { clues, weights } = search;
  if (!best || asksForNewFile(search)) return Infinity;
  const asked = [...clues.terms].filter(([, weight]) => weight >= 1).map(([term]) => term);
  const explained = clues.isBrief ? Math.min(1, weights.sum(best.terms) / (weights.sum(asked) || 1)) : 0;
  const share = THRESHOLD.vague + (THRESHOLD.sharp - THRESHOLD.vague) * explained ** 2;
  return best.score * Math.max(share, namesSomething ? THRESHOLD.unnamed : 0);
}

/** Adds every source of a tiny project unless the request names one, as that costs less than one wrong guess. */
export async function withTinyProject(ranking: Ranking, project: ProjectCode, search: FileSearch): Promise<Ranking> {
  const namesCode = search.candidates.some(({ isNamed, definesName }) => isNamed || definesName >= 1);
  if (namesCode || asksForNewFile(search)) return ranking;
  const sources = (await project.paths()).values().filter((path) => priorOf(path) === PRIOR.source)
    .take(TINY_PROJECT.files + 1).toArray();
  if (sources.length > TINY_PROJECT.files) return ranking;
  const files = sources.map((path) => ({ path, text: project.text(path) ?? "" })).filter(({ text }) => text.trim());
  if (files.reduce((sum, { text }) => sum + text.length, 0) > TINY_PROJECT.bytes) return ranking;
  const { regions, worthShowing } = ranking;
  const kept = regions.slice(0, worthShowing).filter(({ path }) => ranking.isStrong || sources.includes(path));
  const added = files.map(({ path, text }): Region => (
    { path, lines: [1, linesOf(text).length], score: 0, reasons: ["the project is tiny"] }
  ));
  // In so little text, two shared words are no accident.
  const isStrong = ranking.isStrong || files.some(({ text }) => new Set(search.matcher.match(text).terms).size > 1);
  const shown = [...kept, ...added];
  return { ...ranking, regions: [...new Set([...shown, ...regions])], worthShowing: shown.length, isStrong };
}

function asksForNewFile({ clues, finder }: FileSearch): boolean {
  const isNew = (path: string): boolean =>
    isFileName(path) && !MAY_BE_CODE.test(path) && !finder.files(path).length &&
    !clues.frames.some((frame) => frame.path.endsWith(path));
  return clues.isBrief && clues.paths.length > 0 && clues.paths.every(isNew);
}
