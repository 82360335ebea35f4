import { KolkError } from "../../src/protocol/errors.ts";
import { type Agent, WARM_UP_PROMPT } from "./agents.ts";
import { type Endpoint, requireServer } from "./endpoint.ts";
import { grade } from "./grade.ts";
import { type Limited, runLimited } from "./process.ts";
import { formatAttempt } from "./report.ts";
import type { Conditions, Result } from "./results.ts";
import type { Task } from "./tasks.ts";
import { clip, step, type Trace } from "./trace.ts";
import type { Workspace } from "./workspace.ts";

export interface Setting {
  workspace: Workspace;
  endpoint: Endpoint;
  conditions: Conditions;
}

const WARM_UP = { prompt: WARM_UP_PROMPT, files: { "README.md": "# project\n" } };
const WARM_UP_SECONDS = 600;
const DIFF_CHARS = 8000;

/** Gets the agent's preamble into the server's cache, and shows that the two can talk. */
export async function warmUp(agent: Agent, setting: Setting): Promise<void> {
  const hasReplied = (output: string): boolean => agent.trace(output).replies > 0;
  const { replies, steps } = await runAgent(agent, WARM_UP, setting, { limit: WARM_UP_SECONDS, until: hasReplied });
  if (!replies) throw new KolkError(`${agent.name} got no reply from the model:\n${steps.join("\n")}`);
}

export async function attemptTask(
  { agent, task, run }: { agent: Agent; task: Task; run: number },
  setting: Setting,
): Promise<{ result: Result; transcript: string }> {
  const { workspace, endpoint, conditions } = setting;
  const outcome = await runAgent(agent, task, setting, { limit: conditions.timeLimit });
  const { pass, diff, output } = await grade(task, outcome.answer, workspace);
  if (!pass) await requireServer(endpoint);

  const { seconds, code, callsMade, callsRan } = outcome;
  const counts = { pass, seconds, timedOut: code === undefined, callsMade, callsRan };
  const result = { agent: agent.name, run, task: task.id, set: task.set, ...counts, ...conditions };
  const ending = [step("diff", clip(diff, DIFF_CHARS)), step("grader", clip(output))];
  const transcript = [formatAttempt(result), step("prompt", task.prompt), ...outcome.steps, ...ending, ""].join("\n");
  return { result, transcript };
}

async function runAgent(
  agent: Agent,
  { prompt, files }: Pick<Task, "prompt" | "files">,
  { workspace, endpoint, conditions }: Setting,
  end: { limit: number; until?: (output: string) => boolean },
): Promise<Limited & Trace> {
  const launch = agent.launch(prompt, endpoint, conditions);
  await workspace.reset(files, launch.files);
  const env = { ...workspace.env, ...launch.env };
  const outcome = await runLimited(launch.command, { cwd: workspace.project, env, ...end });
  return { ...outcome, ...agent.trace(outcome.output) };
}
