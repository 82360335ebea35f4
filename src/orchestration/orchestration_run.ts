import type { Turn } from "../agent/turn.ts";
import { orchestrationSettings } from "../config/orchestration.ts";
import type { EventBody } from "../protocol/events.ts";
import { randomId } from "../util/ids.ts";
import { Mutex } from "../util/mutex.ts";
import { listed, oneLine } from "../util/text.ts";
import type { Assignment, Lease } from "./routing/router.ts";
import type { OrchestrationServices, Subagent, SubagentOptions, SubagentResult, TaskPrompt } from "./services.ts";
import type { Task, TaskResult } from "./task.ts";
import type { NetworkAccess } from "./task_permissions.ts";

/** A task, with the model and network access chosen for it. */
export interface Job extends Assignment {
  task: Task;
  network: NetworkAccess;
  /** Set for a writing task that has no worktree and so edits the user's working tree. */
  whyInPlace?: string;
}

export type TaskOptions = Omit<SubagentOptions, "title" | "model" | "network" | "overBudget" | "onEvent">;

/** Starts the subagent sessions of one run, and reports their progress to the store, the log and the front end. */
export class OrchestrationRun {
  readonly id = randomId(8);
  readonly #started = new Map<string, { at: number; cost: number }>();
  readonly #asking = new Mutex();
  readonly #open = new Set<string>();
  readonly #running = new Map<string, Subagent>();
  readonly #warned = new Set<string>();

  constructor(private readonly turn: Turn, private readonly services: OrchestrationServices) {
    services.runs.begin(this.id, services.session, oneLine(turn.typed, 200));
    turn.state.onSteering = (text) => void this.#steer(text).catch(() => {});
  }

  enqueue(jobs: readonly Job[]): void {
    const tasks = jobs.map(({ task: { id, kind, after, prompt }, slot, reference, network, whyInPlace }) => (
      { id, kind, after, summary: oneLine(prompt, 200), slot, model: reference, reach: network.label, note: whyInPlace }
    ));
    this.services.runs.queue(this.id, tasks);
    tasks.forEach(({ id }) => this.#open.add(id));
    this.turn.emit("run.planned", { id: this.id, tasks });
  }

  /** Runs the job in its own session, and fails over if its model fails. Always releases the lease. */
  async runJob(
    job: Job,
    first: Lease,
    options: TaskOptions,
    taskPrompt: TaskPrompt,
    signal: AbortSignal,
  ): Promise<SubagentResult> {
    const { turn: { emit, log, overBudget }, services: { spawn, runs } } = this;
    const { task: { id, kind, prompt, custom }, network: { allowed: network }, whyInPlace } = job;
    const started = { at: performance.now(), cost: 0 };
    const onEvent = (event: EventBody): void => {
      if (event.type === "usage.reported") started.cost += event.data.cost_usd;
      this.#relay(id, event);
    };
    let lease: Lease | undefined = first;
    let close: (() => Promise<void>) | undefined;
    try {
      const subagent = await spawn({
        ...options,
        title: `${id}: ${prompt}`,
        model: lease.reference,
        network,
        custom,
        approve: this.#approverFor(id),
        overBudget: () => overBudget() && "The task stopped because --max-cost was reached.",
        onEvent,
      });
      const { session } = subagent;
      close = () => subagent.close();
      this.#started.set(id, started);
      this.#running.set(id, subagent);
      log("subagent_spawn", { runId: this.id, subagentSessionId: session, kind, model: lease.reference });
      for (let newModel: string | undefined;; newModel = lease.reference) {
        runs.start(this.id, id, session, lease.reference);
        emit("subagent.started", { id, session, run: this.id, model: lease.reference, note: whyInPlace });
        const outcome = await subagent.run(taskPrompt, signal, newModel);
        if (!outcome.providerError || signal.aborted) return outcome;
        lease = await lease.failOver(outcome.providerError, signal);
        if (!lease) return outcome;
      }
    } finally {
      this.#running.delete(id);
      lease?.release();
      await close?.();
    }
  }

  endTask({ id }: Pick<Task, "id">, { status, note }: Pick<TaskResult, "status" | "note">): void {
    this.#open.delete(id);
    const { turn: { emit, log }, services: { runs, spend } } = this;
    const { at = performance.now(), cost = 0 } = this.#started.get(id) ?? {};
    const durationMs = Math.round(performance.now() - at);
    emit("subagent.finished", { id, status, run: this.id, note, duration_ms: durationMs, cost_usd: cost, ...spend() });
    log("subagent_done", { runId: this.id, status, durationMs });
    runs.end(this.id, id, { status, note, cost });
  }

  finish(succeeded: boolean): void {
    this.turn.state.onSteering = undefined;
    for (const id of this.#open) this.endTask({ id }, { status: "cancelled" });
    this.services.runs.finish(this.id, this.turn.signal.aborted ? "cancelled" : succeeded ? "completed" : "failed");
  }

  /** A message that starts with a task's id and a colon is for that task only. The planner gets every one later. */
  async #steer(text: string): Promise<void> {
    const { hooks, signal, emit } = this.turn;
    if (!this.#running.size || (await hooks?.prompt(text, signal))?.block !== undefined) return;
    const named = [...this.#started.keys(), ...this.#open].find((id) => text.startsWith(`${id}:`));
    const tasks = [...this.#running].filter(([id]) => id === (named ?? id));
    for (const [, subagent] of tasks) subagent.steer(text);
    if (tasks.length) emit("notice", { message: `Sent to ${listed(tasks.map(([id]) => id))}.` });
  }

  /** Tasks ask one at a time. No rule is offered, because it would be saved for the task's worktree. */
  #approverFor(id: string): SubagentOptions["approve"] {
    const { turn: { user }, services: { settings } } = this;
    if (!user || orchestrationSettings(settings).approvals !== "ask") return undefined;
    return ({ tool, summary, reason, view }, signal) =>
      this.#asking.run(() => {
        signal.throwIfAborted();
        return user.approve(
          { call: "", tool, view, summary: `${id}: ${summary}`, reason: `Task ${id}: ${reason}` },
          signal,
        );
      });
  }

  #relay(id: string, { type, data }: EventBody): void {
    const { emit } = this.turn;
    if (type === "usage.reported") emit(type, { ...data, subagent: id });
    if (type === "tool.requested") emit("subagent.progress", { id, text: data.summary });
    if (type === "provider.switched") emit("notice", { message: `${id} continues on ${data.to}.` });
    if (type !== "warning" || data.unsent || this.#warned.has(data.message)) return;
    this.#warned.add(data.message);
    emit(type, { message: `${id}: ${data.message}` });
  }
}
