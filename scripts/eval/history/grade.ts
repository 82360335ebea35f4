import { failureNames } from "../../../src/agent/check/failures.ts";
import { KolkError } from "../../../src/protocol/errors.ts";
import type { BenchmarkTask } from "../benchmarks.ts";
import type { Grade } from "../grade.ts";
import type { Workspace } from "../workspace.ts";
import { isTest } from "./candidates.ts";
import type { HistoryTask } from "./mine.ts";

/** Files that can deselect a test. */
const RUNNER_CONFIG =
  /(^|\/)(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|package\.json|\.mocharc[^/]*|(jest|vitest|vite)\.config\.\w+)$/;

/** Runs the task's own tests, whatever the agent did to them. This changes the project, so it works only once. */
export async function gradeFix(task: HistoryTask | BenchmarkTask, workspace: Workspace): Promise<Grade> {
  const diff = await workspace.diff();
  try {
    await workspace.restore((path) =>
      task.set === "history" ? isTest(path) || RUNNER_CONFIG.test(path) : path !== task.source
    );
    const { code, output } = await workspace.shell(task.check);
    if (code === 0) {
      const broken = task.set === "history" ? await brokenInSuite(task, workspace) : undefined;
      return { pass: !broken, diff, output: broken ?? output, leftChanged: !!broken, leftWorse: !!broken };
    }
    const leftChanged = diff !== "";
    const leftWorse = leftChanged && (code === undefined || await hasNewFailures(output, task, workspace));
    return {
      pass: false,
      diff,
      output: code ? output : `${output}\nthe tests ran out of time`,
      leftChanged,
      leftWorse,
    };
  } catch (error) {
    if (!(error instanceof KolkError)) throw error;
    // The agent damaged the repository itself.
    return { pass: false, diff, output: error.message, leftChanged: true, leftWorse: true };
  }
}

/** Returns the output of the whole suite, if a test fails there that passes with the true fix. */
async function brokenInSuite({ check, suite }: HistoryTask, workspace: Workspace): Promise<string | undefined> {
  if (!suite || suite.command === check) return undefined;
  const { code, output } = await workspace.shell(suite.command);
  const names = code ? failureNames(output) : [];
  const holds = code === 0 || (names.length > 0 && names.every((name) => suite.failures.includes(name)));
  return holds ? undefined : `$ ${suite.command}\n${output}`;
}

/** Goes by name and not by count, since one syntax error can stand in for every test. */
async function hasNewFailures(output: string, { check }: { check: string }, workspace: Workspace): Promise<boolean> {
  await workspace.restore(() => true);
  const before = failureNames((await workspace.shell(check)).output);
  return failureNames(output).some((name) => !before.includes(name));
}
