import * as z from "zod/mini";
import { fromSystem, isWithin, relative } from "../../../platform/paths.ts";
import { probe } from "../../../platform/probe.ts";
import type { Workspace } from "../../../platform/workspace.ts";
import type { Lines, TestCoverage } from "../../../recall/locate/ranking.ts";

const linesByPath = z.record(z.string(), z.array(z.int().check(z.positive())));

const traceRecord = z.object({
  /** A `child` is a process that the test with the same `id` started. A `process` is one without a known runner. */
  kind: z.enum(["test", "child", "process"]),
  id: z.string(),
  test: z.string(),
  passed: z.boolean(),
  /** What the test's last step executed, and what the steps before it did. */
  last: linesByPath,
  earlier: linesByPath,
});

export type TraceRecord = z.infer<typeof traceRecord>;

/** One record a line. A run that was ended may have left half a line. */
export function readRecords(text: string): TraceRecord[] {
  return text.split("\n").flatMap((line) => traceRecord.safeParse(probe(() => JSON.parse(line))).data ?? []);
}

/** Undefined unless a failing test executed some of the project. */
export function coverageOf(records: readonly TraceRecord[], workspace: Workspace): TestCoverage[] | undefined {
  const children = Map.groupBy(records.filter(({ kind }) => kind === "child"), ({ id }) => id);
  // A runner's own process fails too, and says nothing that its tests do not.
  const knowsTests = records.some(({ kind, passed }) => kind === "test" && !passed);
  const coverage = records
    .filter(({ kind }) => kind === "test" || (kind === "process" && !knowsTests))
    .flatMap(({ id, test, passed, earlier, last }): TestCoverage[] => {
      const late = [last, ...children.get(id)?.flatMap((child) => [child.earlier, child.last]) ?? []];
      const executed = rangesOf([earlier, ...late], workspace);
      if (passed) return [{ test, passed, executed }];
      return [
        { test, passed, executed, lastStep: rangesOf(late, workspace) },
        { test: `${test}, before its last step`, passed: true, executed: rangesOf([earlier], workspace) },
      ];
    })
    .filter(({ executed }) => executed.size);
  return coverage.some(({ passed }) => !passed) ? coverage : undefined;
}

function rangesOf(steps: readonly Record<string, number[]>[], { root, cwd }: Workspace): Map<string, Lines[]> {
  const byPath = Map.groupBy(steps.flatMap((step) => Object.entries(step)), ([path]) => fromSystem(path));
  return new Map(
    [...byPath].filter(([path]) => isWithin(root, path)).map(([path, parts]) => {
      const ranges: Lines[] = [];
      for (const line of parts.flatMap(([, lines]) => lines).sort((a, b) => a - b)) {
        const open = ranges.at(-1);
        if (open && line <= open[1] + 1) open[1] = line;
        else ranges.push([line, line]);
      }
      return [relative(cwd, path), ranges];
    }),
  );
}
