import { mayExist } from "../platform/files.ts";
import { timeOfDay } from "../util/time.ts";
import { usageError } from "../protocol/errors.ts";
import { oneLine } from "../util/text.ts";
import type { View } from "../protocol/views.ts";
import type { RunRecord, TaskRecord } from "../store/runs.ts";
import { type CommandContext, firstWord, type SlashCommand, text, type TurnCommand } from "./command.ts";

const MAX_TRIES = 20;
const MAX_RUNS = 20;

const runsCommand: SlashCommand = {
  name: "runs",
  usage: "[<id>]",
  summary: "List this project's runs of subagents, or the tasks of one",
  run(args, context): View {
    context.store.closeInterruptedRuns();
    const runs = context.store.runs.inProject(context.session.project);
    if (!args) return runsView(runs, context);
    const [run, another] = runs.filter(({ id }) => id.startsWith(args.toLowerCase()));
    if (!run || another) throw usageError(`"${oneLine(args, 40)}" is not the id of one run here. /runs lists them.`);
    return tasksView(run, context);
  },
};

const triesCommand: SlashCommand = {
  name: "tries",
  usage: "<n> <task>",
  summary: "Attempt a task up to n times, and land the first attempt that passes the check",
  run(args, context): TurnCommand {
    context.refuseIfRelayed();
    const [word, prompt] = firstWord(args);
    const tries = /^\d+$/.test(word) ? Number(word) : 0;
    if (tries < 1 || tries > MAX_TRIES || !prompt) {
      throw usageError(
        `/tries takes a number from 1 to ${MAX_TRIES} and a task, as in: /tries 3 fix the failing test`,
      );
    }
    const { mode, plan } = context.sessionSettings();
    if (mode === "chat" || plan) {
      throw usageError(`/tries changes files. Use ${plan ? "/plan off" : "/mode code"} first.`);
    }
    return { kind: "turn", prompt, shown: `/tries ${args}`, tries };
  },
};

export const runCommands = [runsCommand, triesCommand];

function runsView(runs: readonly RunRecord[], context: CommandContext): View {
  if (!runs.length) return text("No runs in this project. /mode agent and /tries make them.");
  const now = context.clock.now();
  const rows = runs.slice(0, MAX_RUNS).map((run) => {
    const tasks = context.store.runs.tasksOf(run.id);
    const byStatus = [...Map.groupBy(tasks, ({ status }) => status)];
    const states = [
      ...byStatus.map(([status, some]) => `${some.map(({ id }) => id).join(", ")} ${status}`),
      ...tasks.flatMap((task) => leftWork(task, context) ?? []),
    ];
    const began = timeOfDay(run.started_at, now);
    return [run.id, began, run.status, lasted(run, now), cost(tasks), states.join("; "), oneLine(run.request, 50)];
  });
  return { kind: "table", columns: ["run", "began", "status", "time", "cost", "tasks", "request"], rows };
}

function tasksView(run: RunRecord, context: CommandContext): View {
  const rows = context.store.runs.tasksOf(run.id).map((task) => {
    const { id, kind, model, status, session } = task;
    const note = leftWork(task, context) ?? task.note ?? task.summary;
    return [id, kind, model, status, lasted(task, context.clock.now()), cost([task]), session ?? "", note];
  });
  return { kind: "table", columns: ["task", "kind", "model", "status", "time", "cost", "session", "note"], rows };
}

/** Says where a crash has left a task's worktree, which is the project of the task's own session. */
function leftWork(task: TaskRecord, { store, session }: CommandContext): string | undefined {
  if (task.status !== "interrupted" || !task.session) return undefined;
  const folder = store.sessions.get(task.session)?.project;
  return folder && folder !== session.project && mayExist(folder)
    ? `${task.id}'s work is left in ${folder}`
    : undefined;
}

function lasted({ status, started_at, finished_at }: RunRecord | TaskRecord, now: number): string {
  const end = status === "running" ? now : finished_at;
  return started_at && end ? `${((end - started_at) / 1000).toFixed(1)} s` : "";
}

function cost(tasks: readonly TaskRecord[]): string {
  const sum = tasks.reduce((sum, { cost_usd }) => sum + cost_usd, 0);
  return sum ? `$${sum.toFixed(4)}` : "";
}
