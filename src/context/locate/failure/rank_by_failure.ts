import { isTestFile } from "../../../code/file_names.ts";
import { PRIOR, priorOf } from "../file_prior.ts";
import type { ProjectCode } from "../project_code.ts";
import type { Query, Ranking, Region } from "../types.ts";
import { linesOf } from "../units.ts";
import { gatherSuspects } from "./evidence.ts";
import { choose, score } from "./scoring.ts";

const GUESSES = 3;
const GUESSED_LINES = 60;

/** Ranks the code by how likely it is to make the tests fail. `changed` are the files with uncommitted changes. */
export async function rankByFailure(
  project: ProjectCode,
  { text, failure }: Query,
  byWords: Ranking,
  changed: readonly string[] = [],
): Promise<Ranking> {
  if (!failure) return byWords;
  const chosen = choose(project, score(await gatherSuspects(project, failure, { text, byWords, changed })));
  return chosen.worthShowing
    ? { ...byWords, ...chosen, isStrong: true }
    : await withoutEvidence(project, byWords, changed);
}

/** Falls back to a guess, because a model cannot fix anything without source code in view. */
async function withoutEvidence(project: ProjectCode, byWords: Ranking, changed: readonly string[]): Promise<Ranking> {
  const isSource = (path: string): boolean => priorOf(path) === PRIOR.source && !!project.text(path)?.trim();
  const matches = byWords.regions.filter(({ path }) => !isTestFile(path));
  const files = matches.length
    ? []
    : [...changed, ...await project.paths()].values().filter(isSource).take(GUESSES).toArray();
  const regions = [
    ...matches,
    ...[...new Set(files)].map((path): Region => ({
      path,
      lines: [1, Math.min(GUESSED_LINES, linesOf(project.text(path) ?? "").length)],
      score: 0,
      reasons: ["nothing in the failure points to other code"],
    })),
  ];
  const worthShowing = Math.min(regions.length, Math.max(GUESSES, byWords.worthShowing));
  return { ...byWords, regions, worthShowing };
}
