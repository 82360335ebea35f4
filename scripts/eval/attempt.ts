import { KolkError } from "../../src/protocol/errors.ts";
import { type Agent, type Request, WARM_UP_PROMPT } from "./agents.ts";
import type { BenchmarkTask } from "./benchmarks.ts";
import { type Endpoint, requireServer } from "./endpoint.ts";
import { grade } from "./grade.ts";
import { checkOutWithTests } from "./history/checkout.ts";
import { gradeFix } from "./history/grade.ts";
import type { HistoryTask } from "./history/mine.ts";
import { faultsOf } from "./locate/shown.ts";
import { type Limited, runLimited } from "./process.ts";
import { formatAttempt } from "./report.ts";
import type { Conditions, Result } from "./results.ts";
import type { Task } from "./tasks.ts";
import { clip, step, type Trace } from "./trace.ts";
import { type Workspace, writeFiles } from "./workspace.ts";

export type AnyTask = Task | HistoryTask | BenchmarkTask;

export interface Setting {
  workspace: Workspace;
  endpoint: Endpoint;
  conditions: Conditions;
}

const WARM_UP = { prompt: WARM_UP_PROMPT };
const FIX_PROMPT = "The tests fail. Fix the bug.";
const WARM_UP_SECONDS = 600;
const DIFF_CHARS = 8000;

/** Gets the agent's prompt prefix into the server's cache, and shows that the two can talk. */
export async function warmUp(agent: Agent, setting: Setting): Promise<void> {
  await setting.workspace.reset({ "README.md": "# project\n" });
  const hasReplied = (output: string): boolean => agent.trace(output).replies > 0;
  const { replies, steps } = await runAgent(agent, WARM_UP, setting, { limit: WARM_UP_SECONDS, until: hasReplied });
  if (!replies) throw new KolkError(`${agent.name} got no reply from the model:\n${steps.join("\n")}`);
}

export function requestOf(task: AnyTask): Request {
  if (!("check" in task)) return { prompt: task.prompt };
  const faults = faultsOf(task.set === "history" ? task.patch : "").flatMap(({ path, lines }) =>
    lines.map((line) => `${path}:${line + 1}`)
  );
  return { prompt: FIX_PROMPT, check: task.check, source: task.source, faults };
}

export async function attemptTask(
  { agent, task, run }: { agent: Agent; task: AnyTask; run: number },
  setting: Setting,
): Promise<{ result: Result; transcript: string }> {
  const { workspace, endpoint, conditions } = setting;
  const isBug = "check" in task;
  const request = requestOf(task);
  await (task.set === "history" ? checkOutWithTests(task, workspace) : workspace.reset(task.files));
  const outcome = await runAgent(agent, request, setting, { limit: conditions.timeLimit });
  const { pass, diff, output, ...left } =
    await (isBug ? gradeFix(task, workspace) : grade(task, outcome.answer, workspace));
  if (!pass) await requireServer(endpoint);

  const { seconds, code, callsMade, callsRan } = outcome;
  const counts = { pass, seconds, timedOut: code === undefined, callsMade, callsRan, ...left };
  const result = { agent: agent.name, run, task: task.id, set: task.set, ...counts, ...conditions };
  const opening = [step("prompt", request.prompt), ...isBug ? [step("check", task.check)] : []];
  const ending = [step("diff", clip(diff, DIFF_CHARS)), step("grader", clip(output))];
  if (task.set === "history") ending.push(step("true fix", `${task.commit} ${task.subject}\n${task.patch}`));
  else if (isBug) ending.push(step("true fix", task.solution));
  const transcript = [formatAttempt(result), ...opening, ...outcome.steps, ...ending, ""].join("\n");
  return { result, transcript };
}

/** Runs an agent in the project as the workspace has it now. */
export async function runAgent(
  agent: Agent,
  request: Request,
  { workspace, endpoint, conditions }: Setting,
  end: { limit: number; until?: (output: string) => boolean },
): Promise<Limited & Trace> {
  const launch = agent.launch(request, endpoint, conditions);
  writeFiles(workspace.home, launch.files ?? {});
  const env = { ...workspace.env, ...launch.env };
  const outcome = await runLimited(launch.command, { cwd: workspace.project, env, ...end });
  return { ...outcome, ...agent.trace(outcome.output) };
}
