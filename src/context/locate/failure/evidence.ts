import { basename } from "../../../platform/paths.ts";
import { namesIn } from "../../tokenizer.ts";
import { cluesIn } from "../clues.ts";
import type { ProjectCode } from "../project_code.ts";
import type { Ranking, TestCoverage, TestFailure } from "../types.ts";
import { isContainer } from "../units.ts";
import { reachableFrom } from "./call_graph.ts";
import { spectrumOf } from "./coverage_spectrum.ts";
import { type FailureReport, isTestCode, linesNamedIn, readFailure } from "./failed_tests.ts";
import { ImportGraph } from "./import_graph.ts";
import { noteSharedWords } from "./shared_words.ts";
import { note, noteLine, type Suspect, SuspectList } from "./suspects.ts";

/** Every file with a suspect is parsed, and one test of a framework can execute hundreds of files. */
const MAX_EXECUTED_FILES = 60;
const MAX_IMPORTS = 12;
const MAX_BY_WORDS = 10;
/** A line that the user points to outweighs any other evidence. */
const NAMED_LINE = 3;

/** The evidence that comes from the request and the working tree, not from the failure. */
export interface Hints {
  text: string;
  byWords: Ranking;
  /** The files with uncommitted changes. */
  changed: readonly string[];
}

/** Returns every region in the files that the failure, the tests' coverage or the request points to. */
export async function gatherSuspects(project: ProjectCode, failure: TestFailure, context: Hints): Promise<Suspect[]> {
  const report = await readFailure(project, failure);
  const suspects = new SuspectList(project);
  await noteFrames(suspects, report);
  await noteCoverage(project, suspects, failure.coverage ?? []);
  await noteCallGraph(project, suspects, report);
  await noteRequest(suspects, context);
  for (const { path, line } of await linesNamedIn(project, context.text, report)) {
    for (const suspect of await suspects.within(path, line, line)) {
      note(suspect, "named", NAMED_LINE);
      noteLine(suspect, line, NAMED_LINE);
    }
  }
  const { all } = suspects;
  noteData(all);
  await noteSharedWords(project, all, report);
  for (const suspect of all) {
    // Longer code is more likely to contain the bug. The signal is 1 at about a kilobyte.
    note(suspect, "size", Math.log(suspect.code.length + 60) / Math.log(1000));
    note(suspect, "changed", Number(context.changed.includes(suspect.path)));
  }
  return all;
}

async function noteFrames(suspects: SuspectList, { frames }: FailureReport): Promise<void> {
  for (const { path, line, depth } of frames) {
    for (const suspect of await suspects.within(path, line, line)) {
      note(suspect, "frame", 1 / (1 + depth / 2));
      if (!suspect.focus.has(line)) noteLine(suspect, line, 1 + 1 / (1 + depth));
    }
  }
}

async function noteCoverage(
  project: ProjectCode,
  suspects: SuspectList,
  coverage: readonly TestCoverage[],
): Promise<void> {
  const files = [...spectrumOf(coverage)].filter(([path]) => !isTestCode(path))
    .map(([path, lines]) => ({ path, lines, peak: lines.reduce((peak, { ochiai }) => Math.max(peak, ochiai), 0) }))
    .sort((a, b) => b.peak - a.peak).slice(0, MAX_EXECUTED_FILES);
  const [top] = files;
  if (!top) return;
  for (const { path, lines } of files) {
    for (const suspect of await suspects.within(path)) {
      const own = lines.filter(({ line }) => suspect.lines[0] <= line && line <= suspect.lines[1]);
      // The signal is 1 at twenty lines.
      note(suspect, "executed", Math.log1p(own.length) / Math.log1p(20));
      for (const { line, ochiai, differs, late } of own) {
        note(suspect, "ochiai", ochiai / top.peak);
        note(suspect, "differs", differs);
        note(suspect, "late", late);
        noteLine(suspect, line, ochiai / top.peak + differs / 4 + late / 4);
      }
    }
  }
  // The files that these import may define the constants that they use.
  const graph = await ImportGraph.around(project, top.path);
  for (const { path } of files.slice(0, MAX_IMPORTS)) {
    for (const imported of (await graph.linkedTo(path)).slice(0, MAX_IMPORTS)) await suspects.within(imported);
  }
}

async function noteCallGraph(project: ProjectCode, suspects: SuspectList, { tests }: FailureReport): Promise<void> {
  for (const { path, definition, weight, via } of await reachableFrom(project, tests)) {
    // Reaching a class does not implicate its methods, which are reached by their own names.
    const isPart = (suspect: Suspect): boolean =>
      definition.kind === "function" || suspect.definition === definition || !isContainer(definition);
    for (const suspect of (await suspects.within(path, definition.first, definition.last)).filter(isPart)) {
      if (Math.sqrt(weight) > (suspect.signals.route ?? 0)) suspect.via = via?.qualifiedName;
      note(suspect, "route", Math.sqrt(weight));
    }
  }
}

async function noteRequest(suspects: SuspectList, { text, byWords }: Hints): Promise<void> {
  const { names, paths } = cluesIn({ text });
  const files = new Set(paths.map((path) => basename(path)));
  for (const [rank, { path, lines, focus }] of byWords.regions.slice(0, MAX_BY_WORDS).entries()) {
    const line = focus?.[0];
    for (const suspect of await suspects.within(path, line ?? lines[0], line ?? lines[1])) {
      note(suspect, "request", 1 / (1 + rank / 2));
    }
  }
  for (const suspect of suspects.all) {
    // A plain word such as "fail" is weaker evidence than one that is spelled like an identifier.
    if (suspect.signals.request) note(suspect, "named", Math.sqrt(names.get(suspect.definition?.name ?? "") ?? 0));
    if (files.has(basename(suspect.path))) note(suspect, "named", 0.5);
  }
}

/** Tests never execute a constant, pattern or table, so it inherits the suspicion of the lines that use it. */
function noteData(suspects: readonly Suspect[]): void {
  const uses = new Map<string, number>();
  const use = (text: string, strength: number): void =>
    namesIn(text).forEach((name) => uses.set(name, Math.max(uses.get(name) ?? 0, strength)));
  for (const { text, lines, focus } of suspects.filter(({ signals }) => signals.executed)) {
    const own = text.split("\n");
    for (const [line, strength] of focus) use(own[line - lines[0]] ?? "", Math.min(1, strength));
  }
  const data = suspects.filter(({ definition, signals }) => definition?.kind === "variable" && !signals.executed);
  const suspicionOf = ({ definition }: Suspect): number => uses.get(definition?.name ?? "") ?? 0;
  // A pattern is often built from others above it.
  for (const suspect of data.toReversed()) use(suspect.code, 0.8 * suspicionOf(suspect));
  for (const suspect of data) note(suspect, "data", suspicionOf(suspect));
}
