// Turns a repository's small fix commits into tasks.
import { join } from "node:path";
import { failureNames } from "../../../src/agent/check/failures.ts";
import { KolkError, usageError } from "../../../src/protocol/errors.ts";
import { clip } from "../trace.ts";
import type { Workspace } from "../workspace.ts";
import { type Fix, readVerdict, saveVerdict, type Skip, SKIPS } from "./cache.ts";
import { linesOf, needsNewName, splitFix } from "./candidates.ts";
import { applyFrom, checkOutWithTests } from "./checkout.ts";
import { commitsOf, patchOf, type Repository } from "./repository.ts";
import { testCommands } from "./test_command.ts";

export interface HistoryTask extends Fix {
  id: string;
  set: "history";
  repository: Repository;
}

export interface Mining {
  cache: string;
  /** Tasks from each repository. */
  limit?: number;
  maxLines: number;
  check?: string;
  task?: string[];
  retrySkipped?: boolean;
}

type Candidate = Omit<Fix, "check" | "suite" | "failures">;

export const DEFAULT_LIMIT = 10;
const TEST_SECONDS = 60;
/** A user would make a suite that passes within this time the check. */
const QUICK_SUITE_SECONDS = 15;
/** After so many commits in a row whose tests cannot run, the history is too old for the installed dependencies. */
const MAX_MISSES = 12;

export async function mineTasks(
  repositories: Repository[],
  options: Mining,
  workspace: Workspace,
): Promise<HistoryTask[]> {
  const tasks: HistoryTask[] = [];
  for (const repository of repositories) tasks.push(...await mine(repository, options, workspace));
  const unknown = options.task?.find((id) => !tasks.some((task) => task.id === id));
  if (unknown) throw usageError(`These repositories have no task "${unknown}". List their tasks with --list.`);
  if (tasks.length) return tasks;
  throw new KolkError(
    "No commit could be turned into a task. If the tests could not run, install their dependencies and pass --retry-skipped, " +
      "or set the test command with --check. To include larger fixes, raise --max-lines.",
  );
}

async function mine(repository: Repository, options: Mining, workspace: Workspace): Promise<HistoryTask[]> {
  const { cache, check, task: ids, limit = DEFAULT_LIMIT } = options;
  const tasks: HistoryTask[] = [];
  const skips: Skip[] = [];
  let misses = 0;
  for await (const [id, candidate] of candidatesOf(repository, options)) {
    let verdict = readVerdict(cache, id, check);
    if (!verdict || ("skipped" in verdict && options.retrySkipped)) {
      verdict = await verify(repository, candidate, check, workspace);
      saveVerdict(cache, id, check, verdict);
      console.error(`${id}: ${"skipped" in verdict ? `skipped, ${SKIPS[verdict.skipped]}` : "red, then green"}`);
    }
    if ("skipped" in verdict) skips.push(verdict);
    else tasks.push({ ...verdict, id, set: "history", repository });
    misses = "skipped" in verdict && verdict.skipped !== "green" && verdict.skipped !== "feature" ? misses + 1 : 0;
    if (!ids && (tasks.length === limit || misses === MAX_MISSES)) break;
  }
  if (!ids) console.error(summary(repository, tasks.length, skips));
  return tasks;
}

async function* candidatesOf(repository: Repository, options: Mining): AsyncGenerator<[string, Candidate]> {
  for (const entry of await commitsOf(repository)) {
    const { commit, parent, date, subject } = entry;
    const id = `${repository.name}-${commit.slice(0, 8)}`;
    const files = splitFix(entry);
    if (!files || options.task?.includes(id) === false) continue;
    // A partial clone may lack the file's old contents.
    const patch = await patchOf(repository, entry, [files.source]).catch(() => "");
    const size = Math.max(linesOf(patch, "+").length, linesOf(patch, "-").length);
    if (size > 0 && size <= options.maxLines) yield [id, { commit, parent, date, subject, ...files, patch }];
  }
}

/** Only the checkout's source differs between the two runs, which also proves that the tests import no other copy. */
async function verify(
  repository: Repository,
  candidate: Candidate,
  template: string | undefined,
  workspace: Workspace,
): Promise<Fix | Skip> {
  const { source, tests, patch } = candidate;
  const skip = (skipped: Skip["skipped"], output = ""): Skip => ({ skipped, output: clip(output) });
  try {
    await checkOutWithTests({ ...candidate, repository }, workspace);
    const commands = testCommands(workspace.project, source, tests, template);
    if (!commands) return skip("undetected");
    const check = commands.changed;
    const oldSource = Deno.readTextFileSync(join(workspace.project, source));
    const red = await workspace.shell(check, {}, TEST_SECONDS);
    if (!red.code) return skip(red.code === 0 ? "green" : "slow", check);
    if (needsNewName(red.output, oldSource, patch)) return skip("feature", red.output);
    await applyFrom({ ...candidate, repository }, [source], workspace);
    const green = await workspace.shell(check, {}, TEST_SECONDS);
    if (green.code !== 0) return skip(green.code ? "broken" : "slow", `$ ${check}\n${green.output}`);
    return { ...candidate, ...await withSuite(commands, workspace), failures: failureNames(red.output) };
  } catch (error) {
    if (!(error instanceof KolkError)) throw error;
    return skip("unreadable", error.message);
  }
}

/** Runs the whole suite on the true fix. It cannot judge if it takes too long, or fails without naming a test. */
async function withSuite(
  { changed, suite: command }: { changed: string; suite: string },
  workspace: Workspace,
): Promise<Pick<Fix, "check" | "suite">> {
  if (command === changed) return { check: changed, suite: { command, failures: [] } };
  const { code, output, seconds } = await workspace.shell(command, {}, TEST_SECONDS);
  const failures = code ? failureNames(output) : [];
  const isQuick = code === 0 && seconds <= QUICK_SUITE_SECONDS;
  return { check: isQuick ? command : changed, suite: code === 0 || failures.length ? { command, failures } : null };
}

function summary({ name }: Repository, count: number, skips: Skip[]): string {
  const reasons = [...Map.groupBy(skips, ({ skipped }) => skipped)]
    .map(([reason, { length }]) => ` Skipped ${length} because ${SKIPS[reason]}.`);
  const example = count ? undefined : skips.find(({ skipped }) => skipped === "broken" || skipped === "unreadable");
  return `${name}: ${count} ${count === 1 ? "task" : "tasks"}.${reasons.join("")}${
    example ? `\n${example.output}` : ""
  }`;
}
