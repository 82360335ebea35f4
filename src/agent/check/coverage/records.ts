import * as z from "zod/mini";
import { isTestFile } from "../../../code/file_names.ts";
import type { LineRange, TestCoverage } from "../../../context/locate/types.ts";
import { fromSystem, isWithin, relative } from "../../../platform/paths.ts";
import type { Workspace } from "../../../platform/workspace.ts";
import { tryOrUndefined } from "../../../util/attempt.ts";

const linesByPath = z.record(z.string(), z.array(z.int().check(z.positive())));

const traceRecord = z.object({
  /** A `child` is a process that the test with the same `id` started. A `process` is one without a known runner. */
  kind: z.enum(["test", "child", "process"]),
  id: z.string(),
  test: z.string(),
  passed: z.boolean(),
  /** What it executed, in order. */
  steps: z.array(linesByPath),
});

export type TraceRecord = z.infer<typeof traceRecord>;

/** One record a line. A run that was ended may have left half a line. */
export function readRecords(text: string): TraceRecord[] {
  return text.split("\n").flatMap((line) => traceRecord.safeParse(tryOrUndefined(() => JSON.parse(line))).data ?? []);
}

/** Undefined unless a failing test executed some of the project. */
export function coverageOf(records: readonly TraceRecord[], workspace: Workspace): TestCoverage[] | undefined {
  const children = Map.groupBy(records.filter(({ kind }) => kind === "child"), ({ id }) => id);
  // A runner's own process fails too, and says nothing that its tests do not.
  const knowsTests = records.some(({ kind, passed }) => kind === "test" && !passed);
  const coverage = records
    .filter(({ kind }) => kind === "test" || (kind === "process" && !knowsTests))
    .flatMap(({ id, test, passed, steps: own }): TestCoverage[] => {
      const steps = [...own, ...children.get(id)?.flatMap((child) => child.steps) ?? []]
        .map((step) => sourceLines(step, workspace)).filter(({ length }) => length);
      const executed = rangesOf(steps);
      if (passed) return [{ test, passed, executed }];
      // What a failing test did before its last step is most often checked by assertions that held.
      return [
        { test, passed, executed, lastStep: rangesOf(steps.slice(-1)) },
        { test: `${test}, before its last step`, passed: true, executed: rangesOf(steps.slice(0, -1)) },
      ];
    })
    .filter(({ executed }) => executed.size);
  return coverage.some(({ passed }) => !passed) ? coverage : undefined;
}

type Step = { path: string; lines: number[] }[];

/** With paths from the working directory, and without the tests' own files. */
function sourceLines(step: Record<string, number[]>, { root, cwd }: Workspace): Step {
  return Object.entries(step).flatMap(([written, lines]) => {
    const real = fromSystem(written);
    return isWithin(root, real) && !isTestFile(relative(root, real)) ? { path: relative(cwd, real), lines } : [];
  });
}

function rangesOf(steps: readonly Step[]): Map<string, LineRange[]> {
  return new Map([...Map.groupBy(steps.flat(), ({ path }) => path)].map(([path, parts]) => {
    const ranges: LineRange[] = [];
    for (const line of parts.flatMap(({ lines }) => lines).sort((a, b) => a - b)) {
      const open = ranges.at(-1);
      if (open && line <= open[1] + 1) open[1] = line;
      else ranges.push([line, line]);
    }
    return [path, ranges];
  }));
}
