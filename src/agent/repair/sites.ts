// Narrows the locator's ranking down to lines, each with the probability that the fix belongs there.
import { ancestorsOf, type Definition, definitionAt } from "../../code/definitions.ts";
import { type LanguageName, languageOf } from "../../code/language.ts";
import { type LineSuspicion, spectrumOf } from "../../context/locate/failure/coverage_spectrum.ts";
import { isTestCode, linesNamedIn, readFailure } from "../../context/locate/failure/failed_tests.ts";
import type { ProjectCode } from "../../context/locate/project_code.ts";
import type { LineRange, Region } from "../../context/locate/types.ts";
import { commentLines } from "../../context/locate/units.ts";
import { termsIn } from "../../context/tokenizer.ts";
import { type Diagnosis, quotedTests } from "../check/diagnosis.ts";
import { RAISES } from "./statements.ts";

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

export interface SuspectLine {
  line: number;
  chance: number;
}

const MAX_SITES = 12;
/** The locator is more sure of its first choice than it should be. */
const FLATTENING = 0.7;
/** A call in an assertion, with a callback that takes no arguments. */
const WRAPPED_CALL =
  /\b(?:assert|expect)[\w.]*[ (](?:not |!)?(?:\w+\.)*(\w+)\([^()]*?(?:lambda\s*:|\(\)\s*=>|func(?:tion)?\s*\(\))\s*\{?\s*(.*)/g;
const CONDITION = /^[\s}]*(?:if|elif|else if|unless)\b/;
const WEIGHT = { notExecuted: 0.03, signature: 0.15, inTraceback: 4, named: 50, sharedWord: 0.6, declaration: 0.3 };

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
  for (const region of ranking.regions.toSorted((a, b) => b.score - a.score)) {
    const { path, definition } = region;
    if (sites.length === MAX_SITES) break;
    if (isTestCode(path, definition) || helpers.has(definition?.name) || !await mayEdit(path)) continue;
    const site = await siteOf(region, project, {
      executed: new Map(spectrum.get(path)?.map((one) => [one.line, one])),
      frames: new Map(frames.filter((frame) => frame.path === path).reverse().map(({ line, depth }) => [line, depth])),
      named: named.filter((one) => one.path === path).map(({ line }) => line),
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

interface Evidence {
  executed: Map<number, LineSuspicion>;
  /** By line, how far it is from the point of failure. */
  frames: Map<number, number>;
  /** The lines that the user points to. */
  named: readonly number[];
  /** The terms of the failing tests. */
  words: ReadonlySet<string>;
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
  const isTraced = code.some((line) => evidence.executed.has(line));

  const weights = code.map((line) => {
    const inner = definitionAt(outline, line);
    const isSignature = inner?.kind !== "variable" && inner?.body && line < bodyStart(inner, text) &&
      inner.first < inner.last;
    const isInFunction = inner && [...ancestorsOf(inner), inner].some(({ kind }) => kind === "function");
    const place = isSignature ? WEIGHT.signature : isInFunction || definition ? 1 : WEIGHT.declaration;
    return place * weightOf(line, lines[line - 1]!, evidence, isTraced && !isSignature);
  });
  // When an error is raised wrongly, the condition before it is at least as likely to be at fault.
  code.forEach((line, index) => {
    if (index && RAISES.test(lines[line - 1]!) && CONDITION.test(lines[code[index - 1]! - 1]!)) {
      weights[index - 1] = Math.max(weights[index - 1]!, weights[index]!);
    }
  });
  // A named line may be blank, or a closing brace, where something is missing.
  const meant = new Set(
    evidence.named.filter((line) => first <= line && line <= last).map((line) =>
      code.findIndex((other) => other >= line)
    ),
  );
  const highest = Math.max(...weights);
  for (const index of meant) if (index >= 0) weights[index] = WEIGHT.named * highest;
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const suspects = code.map((line, index) => ({ line, chance: weights[index]! / total }));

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

function weightOf(line: number, text: string, { executed, frames, words }: Evidence, isTraced: boolean): number {
  const suspicion = executed.get(line);
  const byCoverage = !isTraced
    ? 1
    : suspicion
    ? (0.3 + suspicion.ochiai) ** 2 * (1 + suspicion.differs)
    : WEIGHT.notExecuted;
  const depth = frames.get(line);
  const terms = new Set(termsIn(text));
  const shared = Math.min(3, terms.intersection(words).size);
  // A longer line has more that can be wrong.
  return byCoverage * (depth === undefined ? 1 : 1 + WEIGHT.inTraceback / (1 + depth)) *
    (1 + WEIGHT.sharedWord * shared) * Math.sqrt(Math.min(12, terms.size + 1));
}

/** The first line after a definition's signature. A body in braces starts on the line of its opening brace. */
export function bodyStart({ body, first }: Definition, text: string): number {
  if (!body) return first + 1;
  return text[body.start] === "{" || body.first === first ? body.first + 1 : body.first;
}

/** As in "`total` in cart.py", or "cart.py:10-20". */
export function describeSite({ path, definition, range: [first, last] }: Site): string {
  return definition ? `\`${definition.qualifiedName}\` in ${path}` : `${path}:${first}-${last}`;
}
