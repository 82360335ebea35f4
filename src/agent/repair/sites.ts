// Turns the locator's ranking into the places to search, each with the probability that the fix belongs there.
import type { Definition } from "../../code/definitions.ts";
import { type LanguageName, languageOf } from "../../code/language.ts";
import { spectrumOf } from "../../context/locate/failure/coverage_spectrum.ts";
import { isTestCode, linesNamedIn, readFailure } from "../../context/locate/failure/failed_tests.ts";
import type { ProjectCode } from "../../context/locate/project_code.ts";
import type { LineRange, Region } from "../../context/locate/types.ts";
import { commentLines } from "../../context/locate/units.ts";
import { termsIn } from "../../context/tokenizer.ts";
import { type Diagnosis, quotedTests } from "../check/diagnosis.ts";
import type { Place } from "./schedule.ts";
import { bodyStart, type Evidence, type SuspectLine, weighLines } from "./suspect_lines.ts";

/** A function, a piece of a long one, or some lines between functions. */
export interface Site {
  path: string;
  language: LanguageName;
  /** The lines of the whole file. */
  lines: readonly string[];
  range: LineRange;
  definition: Definition | undefined;
  /** The first line of code in each function that starts here, which is where a check of its arguments belongs. */
  openings: SuspectLine[];
  suspects: SuspectLine[];
  chance: number;
}

const MAX_SITES = 12;
/** The locator is more sure of its first choice than it should be. */
const FLATTENING = 0.7;
const NAMED_ODDS = 20;
/** A call in an assertion, with a callback that takes no arguments. */
const WRAPPED_CALL =
  /\b(?:assert|expect)[\w.]*[ (](?:not |!)?(?:\w+\.)*(\w+)\([^()]*?(?:lambda\s*:|\(\)\s*=>|func(?:tion)?\s*\(\))\s*\{?\s*(.*)/g;

/** Returns the likeliest sites first. `mayEdit` says whether a file may be changed, and is first asked of the likeliest. */
export async function findSites(diagnosis: Diagnosis, mayEdit: (path: string) => Promise<boolean>): Promise<Site[]> {
  const { project, ranking, failure, hints } = diagnosis;
  const spectrum = spectrumOf(failure.coverage ?? []);
  const report = await readFailure(project, failure);
  const { frames } = report;
  const named = await linesNamedIn(project, hints, report);
  const testCode = quotedTests(diagnosis);
  const words = new Set(termsIn(testCode));
  const helpers = assertionHelpers(testCode, ranking.regions.flatMap(({ definition }) => definition?.name ?? []));
  const sites: Site[] = [];
  for (const region of withRoomForError(ranking.regions, named).toSorted((a, b) => b.score - a.score)) {
    const { path, definition } = region;
    if (sites.length === MAX_SITES) break;
    if (isTestCode(path, definition) || helpers.has(definition?.name) || !await mayEdit(path)) continue;
    const site = await siteOf(region, project, {
      executed: new Map(spectrum.get(path)?.map((one) => [one.line, one])),
      frames: new Map(frames.filter((frame) => frame.path === path).reverse().map(({ line, depth }) => [line, depth])),
      named: named.filter((one) => isIn(region, one)).map(({ line }) => line),
      words,
    });
    if (site) sites.push(site);
  }
  const total = sites.reduce((sum, { chance }) => sum + chance, 0);
  return sites.map((site) => {
    const chance = site.chance / total;
    const scaled = (one: SuspectLine): SuspectLine => ({ line: one.line, chance: one.chance * chance });
    return { ...site, chance, suspects: site.suspects.map(scaled), openings: site.openings.map(scaled) };
  });
}

/** The ranking takes the user's word for where the bug is. A search has the time to look elsewhere too. */
function withRoomForError(regions: readonly Region[], named: readonly Place[]): Region[] {
  const groups = Map.groupBy(regions, (region) => named.some((place) => isIn(region, place)));
  if (!groups.has(true)) return [...regions];
  return [...groups].flatMap(([isNamed, group]) => {
    const total = group.reduce((sum, { score }) => sum + score, 0) || 1;
    return group.map((region) => ({ ...region, score: region.score / total * (isNamed ? NAMED_ODDS : 1) }));
  });
}

function isIn({ path, lines: [first, last] }: Region, place: Place): boolean {
  return path === place.path && first <= place.line && place.line <= last;
}

/**
 * The functions that a test asserts with, such as `raises` in `assert raises(KeyError, lambda: find(0))`: it hands them
 * a call of one of the `suspects` to run. Changing one would change what the test demands.
 */
function assertionHelpers(tests: string, suspects: readonly string[]): Set<string | undefined> {
  return new Set(
    tests.matchAll(WRAPPED_CALL).filter(([, outer, body]) =>
      body!.match(/\w+(?=\()/g)?.some((inner) => inner !== outer && suspects.includes(inner))
    ).map(([, outer]) => outer),
  );
}

async function siteOf(region: Region, project: ProjectCode, evidence: Evidence): Promise<Site | undefined> {
  const { path, lines: range, lines: [first, last], definition, score } = region;
  const text = project.text(path);
  const [language, outline] = [languageOf(path, text), await project.outline(path)];
  if (!text || !language || !outline) return undefined;
  const lines = text.split("\n");
  const from = Math.min(definition?.first ?? first, first);
  const isComment = commentLines(lines.slice(from - 1, last));
  const code = Array.from({ length: last - first + 1 }, (_, index) => first + index)
    .filter((line) => /\w/.test(lines[line - 1] ?? "") && !isComment[line - from]);
  const suspects = weighLines(code, { text, lines, outline, definition }, evidence);

  const functions = outline.definitions.filter((one) =>
    one.kind === "function" && first <= one.first && one.first <= last && one.first < one.last
  );
  const openings = functions.flatMap((one) => {
    const own = suspects.filter(({ line }) => bodyStart(one, text) <= line && line <= one.last);
    const chance = own.reduce((sum, { chance }) => sum + chance, 0);
    return own[0] ? { line: own[0].line, chance } : [];
  });
  // A ranking without evidence has no scores.
  const chance = Math.max(score, 1e-4) ** FLATTENING;
  return code.length ? { path, language, lines, range, definition, openings, suspects, chance } : undefined;
}

/** As in "`total` in cart.py", or "cart.py:10-20". */
export function describeSite({ path, definition, range: [first, last] }: Site): string {
  return definition ? `\`${definition.qualifiedName}\` in ${path}` : `${path}:${first}-${last}`;
}
