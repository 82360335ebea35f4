import type { Turn } from "../agent/turn.ts";
import type { EventBody } from "../protocol/events.ts";
import { randomId } from "../util/ids.ts";
import { oneLine } from "../util/text.ts";
import type { Reach } from "./network.ts";
import type { OrchestrationParts, SubagentOptions, SubagentResult, TaskPrompt } from "./parts.ts";
import type { Assignment, Seat } from "./routing/router.ts";
import type { Task, TaskResult } from "./task.ts";

/** A task with all that is decided before it runs. */
export interface Job extends Assignment {
  task: Task;
  reach: Reach;
  /** Set for a writer that gets no worktree, and so works in the user's own tree. */
  whyInPlace?: string;
}

export type Terms = Omit<SubagentOptions, "title" | "model" | "network" | "overBudget" | "onEvent">;

/** One run: it starts its tasks' sessions, and keeps the store, the log and the front end told of them. */
export class OrchestrationRun {
  readonly id = randomId(8);
  readonly #begun = new Map<string, { at: number; cost: number }>();
  readonly #open = new Set<string>();
  readonly #warned = new Set<string>();

  constructor(private readonly turn: Turn, private readonly parts: OrchestrationParts) {
    parts.runs.begin(this.id, parts.session, oneLine(turn.typed, 200));
  }

  announce(jobs: readonly Job[]): void {
    const tasks = jobs.map(({ task: { id, kind, after, prompt }, slot, reference, reach, whyInPlace }) => (
      { id, kind, after, summary: oneLine(prompt, 200), slot, model: reference, reach: reach.label, note: whyInPlace }
    ));
    this.parts.runs.queue(this.id, tasks);
    tasks.forEach(({ id }) => this.#open.add(id));
    this.turn.emit("run.planned", { id: this.id, tasks });
  }

  /** Does the job in a session of its own, and moves on where its model fails. It frees the seat. */
  async work(job: Job, first: Seat, terms: Terms, orders: TaskPrompt, signal: AbortSignal): Promise<SubagentResult> {
    const { turn: { emit, log, overBudget }, parts: { spawn, runs } } = this;
    const { task: { id, kind, prompt }, reach: { network }, whyInPlace } = job;
    const begun = { at: performance.now(), cost: 0 };
    const hear = (event: EventBody): void => {
      if (event.type === "usage.reported") begun.cost += event.data.cost_usd;
      this.#relay(id, event);
    };
    let seat: Seat | undefined = first;
    let close: (() => Promise<void>) | undefined;
    try {
      const subagent = await spawn({
        ...terms,
        title: `${id}: ${prompt}`,
        model: seat.reference,
        network,
        overBudget: () => overBudget() && "It stopped, since --max-cost is reached.",
        onEvent: hear,
      });
      const { session } = subagent;
      close = () => subagent.close();
      this.#begun.set(id, begun);
      log("subagent_spawn", { runId: this.id, subagentSessionId: session, kind, model: seat.reference });
      for (let moved: string | undefined;; moved = seat.reference) {
        runs.start(this.id, id, session, seat.reference);
        emit("subagent.started", { id, session, run: this.id, model: seat.reference, note: whyInPlace });
        const worked = await subagent.work(orders, signal, moved);
        if (!worked.fault || signal.aborted) return worked;
        seat = await seat.moveOn(worked.fault, signal);
        if (!seat) return worked;
      }
    } finally {
      seat?.release();
      await close?.();
    }
  }

  end({ id }: Pick<Task, "id">, { status, note }: Pick<TaskResult, "status" | "note">): void {
    this.#open.delete(id);
    const { turn: { emit, log }, parts: { runs, spend } } = this;
    const { at = performance.now(), cost = 0 } = this.#begun.get(id) ?? {};
    const durationMs = Math.round(performance.now() - at);
    emit("subagent.finished", { id, status, run: this.id, note, duration_ms: durationMs, cost_usd: cost, ...spend() });
    log("subagent_done", { runId: this.id, status, durationMs });
    runs.end(this.id, id, { status, note, cost });
  }

  finish(succeeded: boolean): void {
    for (const id of this.#open) this.end({ id }, { status: "cancelled" });
    this.parts.runs.finish(this.id, this.turn.signal.aborted ? "cancelled" : succeeded ? "completed" : "failed");
  }

  #relay(id: string, { type, data }: EventBody): void {
    const { emit } = this.turn;
    if (type === "usage.reported") emit(type, { ...data, subagent: id });
    if (type === "tool.requested") emit("subagent.progress", { id, text: data.summary });
    if (type === "provider.switched") emit("notice", { message: `${id} goes on with ${data.to}.` });
    if (type !== "warning" || this.#warned.has(data.message)) return;
    this.#warned.add(data.message);
    emit(type, { message: `${id}: ${data.message}` });
  }
}
