import type { ProjectCode } from "../project_code.ts";
import type { Ranking, TestCoverage, TestFailure } from "../ranking.ts";
import { type FailureReport, isTestCode, readFailure } from "./failed_tests.ts";
import { routeFrom } from "./route.ts";
import { noteSharedWords } from "./shared_words.ts";
import { spectrumOf } from "./spectrum.ts";
import { note, noteLine, type Suspect, Suspects } from "./suspects.ts";

/** Each file with a suspect is parsed, and a test of a framework can execute hundreds. */
const MAX_EXECUTED_FILES = 60;
const MAX_BY_WORDS = 10;

/** Every place that the failure, the tests' coverage or the request points to. */
export async function gatherSuspects(project: ProjectCode, failure: TestFailure, byWords: Ranking): Promise<Suspect[]> {
  const report = await readFailure(project, failure);
  const suspects = new Suspects(project);
  await noteFrames(suspects, report);
  await noteCoverage(suspects, failure.coverage ?? []);
  for (const { path, definition, weight, via } of await routeFrom(project, report.tests)) {
    // A class is reached through its methods, which are places of their own.
    if (definition.kind !== "function" && definition.children.some(({ kind }) => kind === "function")) continue;
    const suspect = await suspects.at(path, definition.first);
    if (!suspect || weight <= (suspect.signals.route ?? 0)) continue;
    note(suspect, "route", weight);
    suspect.via = via?.qualifiedName;
  }
  await noteData(project, suspects);
  for (const [rank, { path, lines, focus }] of byWords.places.slice(0, MAX_BY_WORDS).entries()) {
    const suspect = await suspects.at(path, focus?.[0] ?? lines[0]);
    if (suspect) note(suspect, "request", (byWords.isStrong ? 1 : 0.1) / (1 + rank));
  }
  noteSharedWords(project, suspects.all, report);
  return suspects.all;
}

async function noteFrames(suspects: Suspects, { frames }: FailureReport): Promise<void> {
  for (const { path, line, depth } of frames) {
    const suspect = await suspects.at(path, line);
    if (!suspect) continue;
    note(suspect, "frame", 1 / (1 + depth / 2));
    noteLine(suspect, line, suspect.focus.has(line) ? 0 : 2);
  }
}

async function noteCoverage(suspects: Suspects, coverage: readonly TestCoverage[]): Promise<void> {
  const files = [...spectrumOf(coverage)].filter(([path]) => !isTestCode(path))
    .map(([path, lines]) => ({ path, lines, peak: lines.reduce((peak, { ochiai }) => Math.max(peak, ochiai), 0) }))
    .sort((a, b) => b.peak - a.peak).slice(0, MAX_EXECUTED_FILES);
  for (const { path, lines } of files) {
    for (const { line, ochiai, failing, late } of lines) {
      const suspect = await suspects.at(path, line);
      if (!suspect) continue;
      const relative = ochiai / files[0]!.peak;
      note(suspect, "executed", failing);
      note(suspect, "ochiai", relative);
      note(suspect, "late", late);
      noteLine(suspect, line, relative + late / 4);
    }
  }
}

/** A constant, a pattern or a table is never executed by a test, so it shares in the suspicion of the lines that use it. */
async function noteData(project: ProjectCode, suspects: Suspects): Promise<void> {
  const executed = suspects.all.filter(({ signals }) => signals.executed);
  for (const [path, users] of Map.groupBy(executed, ({ path }) => path)) {
    const suspicion = new Map(users.flatMap(({ focus }) => [...focus]));
    const uses = Map.groupBy(await project.references(path), ({ name }) => name);
    for (const { kind, name, first, children } of (await project.outline(path))?.definitions ?? []) {
      if (kind !== "variable" || children.length) continue;
      const strength = (uses.get(name) ?? []).reduce((most, { line }) => Math.max(most, suspicion.get(line) ?? 0), 0);
      const suspect = strength ? await suspects.at(path, first) : undefined;
      if (suspect && !suspect.signals.executed) note(suspect, "data", Math.min(1, strength));
    }
  }
}
