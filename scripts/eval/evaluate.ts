// Works out which attempts are still to be made, and makes them.
import { join } from "node:path";
import { detectChecks } from "../../src/agent/check/detect.ts";
import { FEATURES } from "../../src/config/features.ts";
import { usageError } from "../../src/protocol/errors.ts";
import { installPeers } from "../bench/peers.ts";
import { inScratchFolder } from "../build/scratch.ts";
import { installedModels } from "../model/mod.ts";
import { type Agent, copyBinary, kolk, pi, withOracle, withTries } from "./agents.ts";
import { aider, installAider } from "./aider.ts";
import { type AnyTask, attemptTask, warmUp } from "./attempt.ts";
import { benchmarkTasks } from "./benchmarks.ts";
import { openEndpoint, requireServer } from "./endpoint.ts";
import { mineTasks } from "./history/mine.ts";
import { openRepositories } from "./history/repository.ts";
import { DEFAULTS, type Options, ROOT } from "./options.ts";
import { formatAttempt } from "./report.ts";
import { type Conditions, prepareFolder, readResults, requireSameConditions, saveResult } from "./results.ts";
import { selectTasks, type Task } from "./tasks.ts";
import { replaceFolder, Workspace } from "./workspace.ts";

export async function evaluate(options: Options): Promise<void> {
  const repositories = await openRepositories(options.repo);
  const selected = repositories.length || options.benchmark ? [] : selectTasks(options.set, options.task);
  const done = readResults(options.out);
  const conditions = conditionsOf(options, done[0]);
  prepareFolder(options.out);

  await inScratchFolder("eval-", async (scratch) => {
    const workspace = await Workspace.in(scratch);
    const tasks: AnyTask[] = options.benchmark
      ? await benchmarkTasks(options.benchmark, options.task)
      : repositories.length
      ? await mineTasks(repositories, options, workspace)
      : await runnable(options.tries ? withCheck(selected, workspace) : selected, workspace);
    const queues = (await agentsOf(options, scratch)).map((agent) =>
      Array.from({ length: options.runs }, (_, index) => tasks.map((task) => ({ agent, task, run: index + 1 }))).flat()
        .filter(({ task, run }) =>
          !done.some((old) => old.agent === agent.name && old.task === task.id && old.run === run)
        )
    ).filter((queue) => queue.length);
    if (!queues.length) return;

    await using endpoint = await openEndpoint(options, conditions);
    await requireServer(endpoint);
    if (endpoint.ollamaHost && options.agent.includes("pi")) {
      console.error(`pi cannot set Ollama's window: start Ollama with OLLAMA_CONTEXT_LENGTH=${conditions.window}.`);
    }
    const setting = { workspace, endpoint, conditions };
    // One agent after another, so that each keeps its prompt prefix in the server's cache.
    for (const queue of queues) {
      const { agent } = queue[0]!;
      console.error(`Warming up ${agent.name}. Attempts to run: ${queue.length}. Transcripts go to ${options.out}.`);
      await warmUp(agent, setting);
      for (const next of queue) {
        const { result, transcript } = await attemptTask(next, setting);
        saveResult(options.out, result, transcript);
        console.log(formatAttempt(result));
      }
    }
  });
}

/** What the command line leaves out is taken from the folder's earlier results. */
function conditionsOf(options: Options, earlier: Conditions | undefined): Conditions {
  const model = options.model ?? earlier?.model ?? (options.local ? installedModels()[0] : undefined);
  if (!model) throw usageError("Choose a model with --model, or run `deno task model` and pass --local.");
  const { window, timeLimit } = earlier ?? DEFAULTS;
  const conditions = { model, window: options.window ?? window, timeLimit: options.timeLimit ?? timeLimit };
  if (earlier) requireSameConditions(options.out, earlier, conditions);
  return conditions;
}

async function runnable(tasks: Task[], workspace: Workspace): Promise<Task[]> {
  const kept = [];
  for (const task of tasks) {
    const missing = await workspace.missing(task);
    if (missing.length) console.error(`Skipping ${task.id}: ${missing.join(" and ")} must be installed.`);
    else kept.push(task);
  }
  return kept;
}

/** /tries judges by the project's check, so it takes no other task. */
function withCheck(tasks: Task[], { project }: Workspace): Task[] {
  return tasks.filter(({ kind, files }) => {
    replaceFolder(project, files);
    return kind !== "answer" && detectChecks(project, ["any"]).length > 0;
  });
}

async function agentsOf(options: Options, scratch: string): Promise<Agent[]> {
  const { agent: names, binary, baseline, without, tries } = options;
  const peers = join(ROOT, ".local", "peers");
  const copy = names.some((name) => name !== "pi" && name !== "aider") ? await copyBinary(binary, scratch) : "";
  const agents = new Map<string, Agent>();
  for (const name of names) {
    const agent = name === "pi"
      ? pi(await installPeers(peers))
      : name === "aider"
      ? aider(await installAider(join(peers, "aider")))
      : name === "oracle"
      ? withOracle(kolk(copy, without))
      : kolk(copy, name === "bare" ? FEATURES : without);
    for (const one of [...tries && name === "kolk" ? [withTries(agent, tries)] : [], agent]) agents.set(one.name, one);
  }
  return [...agents.values(), ...baseline ? [kolk(baseline, [], "baseline")] : []];
}
