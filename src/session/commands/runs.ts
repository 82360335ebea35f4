import { mayExist } from "../../platform/files.ts";
import { usageError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import type { RunRecord, TaskRecord } from "../../store/runs.ts";
import { oneLine } from "../../util/text.ts";
import { timeOfDay } from "../../util/time.ts";
import { type CommandContext, firstWord, type SlashCommand, text, type TurnCommand } from "./command.ts";

const MAX_TRIES = 20;
const MAX_RUNS = 20;

export const runsCommand: SlashCommand<"clock" | "store" | "workspace"> = {
  name: "runs",
  usage: "[<id>]",
  summary: "List this project's subagent runs, or the tasks of one",
  run(args, context): View {
    const { store, workspace } = context.services;
    store.closeInterruptedRuns();
    const runs = store.runs.inProject(workspace.root);
    if (!args) return runsView(runs, context);
    const [run, another] = runs.filter(({ id }) => id.startsWith(args.toLowerCase()));
    if (!run || another) {
      throw usageError(`"${oneLine(args, 40)}" does not match exactly one run in this project. /runs lists them.`);
    }
    return tasksView(run, context);
  },
};

export const triesCommand: SlashCommand<"state"> = {
  name: "tries",
  usage: "<n> <task>",
  summary: "Attempt a task up to n times, and apply the first attempt that passes the check",
  run(args, context): TurnCommand {
    const { state } = context.services;
    context.refuseIfRelayed();
    const [word, prompt] = firstWord(args);
    const tries = /^\d+$/.test(word) ? Number(word) : 0;
    if (tries < 1 || tries > MAX_TRIES || !prompt) {
      throw usageError(
        `/tries takes a number from 1 to ${MAX_TRIES} and a task, as in: /tries 3 fix the failing test`,
      );
    }
    const { mode, plan } = state.settings;
    if (mode === "chat" || plan) {
      throw usageError(`/tries changes files. Use ${plan ? "/plan off" : "/mode code"} first.`);
    }
    return { kind: "turn", prompt, shown: `/tries ${args}`, tries };
  },
};

function runsView(runs: readonly RunRecord[], context: CommandContext<"clock" | "store" | "workspace">): View {
  const { clock, store } = context.services;
  if (!runs.length) return text("No runs in this project. Start one with /mode agent or /tries.");
  const now = clock.now();
  const rows = runs.slice(0, MAX_RUNS).map((run) => {
    const tasks = store.runs.tasksOf(run.id);
    const byStatus = [...Map.groupBy(tasks, ({ status }) => status)];
    const states = [
      ...byStatus.map(([status, some]) => `${some.map(({ id }) => id).join(", ")} ${status}`),
      ...tasks.flatMap((task) => leftoverWorktree(task, context) ?? []),
    ];
    const began = timeOfDay(run.started_at, now);
    return [run.id, began, run.status, duration(run, now), cost(tasks), states.join("; "), oneLine(run.request, 50)];
  });
  return { kind: "table", columns: ["run", "started", "status", "time", "cost", "tasks", "request"], rows };
}

function tasksView(run: RunRecord, context: CommandContext<"clock" | "store" | "workspace">): View {
  const { store, clock } = context.services;
  const rows = store.runs.tasksOf(run.id).map((task) => {
    const { id, kind, model, status, session } = task;
    const note = leftoverWorktree(task, context) ?? task.note ?? task.summary;
    return [id, kind, model, status, duration(task, clock.now()), cost([task]), session ?? "", note];
  });
  return { kind: "table", columns: ["task", "kind", "model", "status", "time", "cost", "session", "note"], rows };
}

/** Reports a worktree that a crash left behind. It is the project of the task's own session. */
function leftoverWorktree(
  task: TaskRecord,
  { services: { store, workspace } }: CommandContext<"store" | "workspace">,
): string | undefined {
  if (task.status !== "interrupted" || !task.session) return undefined;
  const folder = store.sessions.get(task.session)?.project;
  return folder && folder !== workspace.root && mayExist(folder) ? `${task.id}'s work is left in ${folder}` : undefined;
}

function duration({ status, started_at, finished_at }: RunRecord | TaskRecord, now: number): string {
  const end = status === "running" ? now : finished_at;
  return started_at && end ? `${((end - started_at) / 1000).toFixed(1)} s` : "";
}

function cost(tasks: readonly TaskRecord[]): string {
  const sum = tasks.reduce((sum, { cost_usd }) => sum + cost_usd, 0);
  return sum ? `$${sum.toFixed(4)}` : "";
}
