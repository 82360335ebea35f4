import type { RequestContext } from "../agent/side_request.ts";
import type { RunTurn, Turn, TurnMiddleware } from "../agent/turn.ts";
import type { TurnResult } from "../agent/turn_state.ts";
import { withTrack } from "../agent/undo/change_tracker.ts";
import { patchOf } from "../agent/undo/patch.ts";
import { orchestrationSettings } from "../config/orchestration.ts";
import { Orchestrator } from "../orchestration/orchestrator.ts";
import { plannedTurn } from "../orchestration/planned_turn.ts";
import { TaskRouter } from "../orchestration/routing/router.ts";
import type { OrchestrationServices } from "../orchestration/services.ts";
import { subagentTool } from "../orchestration/subagent_tool.ts";
import { TriesRunner } from "../orchestration/parallel_tries.ts";
import { WorktreeManager } from "../orchestration/worktrees/worktree_manager.ts";
import { resolve } from "../platform/paths.ts";
import type { Emit, EventData } from "../protocol/events.ts";
import type { Model } from "../providers/model.ts";
import type { Route } from "../providers/registry.ts";
import type { Change } from "../store/snapshots/change.ts";
import { startTimer } from "../util/time.ts";
import type { SessionServices } from "./services.ts";

/** By then the first request is on its way. */
const PREPARE_AFTER_MS = 100;

type Routing = { router: TaskRouter; ceiling: Route };

/** The session's current model is the ceiling: no task is routed to a more expensive one. */
export async function openRouting(
  { models, settings, warn }: Pick<SessionServices, "models" | "settings" | "warn">,
  signal: AbortSignal,
): Promise<Routing> {
  await models.model(signal);
  const ceiling = models.current ?? await models.connection(undefined, signal);
  const { maxConcurrent } = orchestrationSettings(settings);
  return {
    ceiling,
    router: await TaskRouter.open({ providers: models.providers, ceiling, maxConcurrent, warn }, signal),
  };
}

/** The middleware that lets one turn use subagents, in agent mode or for `/tries`. */
export class Subagents {
  /** Set while the orchestrator slot's model leads the turn. */
  #lead: { routing: Routing; model: string } | undefined;

  constructor(private readonly services: SessionServices, private readonly tries: number | undefined) {}

  /** Runs the turn on the orchestrator slot's model, if there is one. The session's model stays the ceiling. */
  readonly withOrchestratorModel: TurnMiddleware = async (turn, next) => {
    const slots = Object.keys(this.services.settings.slots ?? {});
    const hasSlot = turn.state.mode === "agent" && slots.some((slot) => slot.toLowerCase() === "orchestrator");
    // If there is no model, the turn itself reports why.
    const routing = hasSlot ? await openRouting(this.services, turn.signal).catch(() => undefined) : undefined;
    const model = routing?.router.assign({ kind: "orchestrator" }).reference;
    if (routing && model && model !== routing.ceiling.reference) {
      this.#lead = { routing, model: turn.state.model = model };
    }
    return await next(turn);
  };

  readonly withSubagents: TurnMiddleware = async (turn, next) => {
    // An agent-mode turn that needs no plan continues in code mode, and the tools and the policy must follow.
    const run: RunTurn = (inner) => (inner.state.mode = inner.mode, next(inner));
    turn.state.mode = turn.mode;
    if (this.tries) return await new TriesRunner(turn, this.#depsFor(turn), this.tries).run();
    return await (this.services.mayDelegate(turn.mode) ? this.#orchestrate(turn, run) : run(turn));
  };

  async #orchestrate(turn: Turn, run: RunTurn): Promise<TurnResult> {
    const { services } = this;
    const parts = this.#depsFor(turn);
    const orchestrator = new Orchestrator(turn, parts);
    turn.state.subagentTool = subagentTool((plan, outputLimit) => orchestrator.run(plan, outputLimit));
    const mayWrite = turn.mode === "agent" && !turn.plan;
    const stopTimer = mayWrite ? startTimer(PREPARE_AFTER_MS, () => orchestrator.prepare()) : undefined;
    try {
      const cannotCallTools = turn.mode === "agent" &&
        await turn.model().then(({ guided }) => guided || !!services.models.current?.vendor, () => false);
      return orchestrator.conclude(await (cannotCallTools ? plannedTurn(turn, run, services) : run(turn)));
    } finally {
      stopTimer?.();
      turn.state.subagentTool = undefined;
      await orchestrator.close();
    }
  }

  #depsFor(turn: Turn): OrchestrationServices {
    const { services, services: { sessionId, workspace, settings, store, check, policy, undo, git, session } } = this;
    const { emit, signal, state } = turn;
    let routing = this.#lead?.model === state.model ? this.#lead && Promise.resolve(this.#lead.routing) : undefined;
    return {
      session: sessionId,
      workspace,
      settings,
      check,
      policy,
      runs: store.runs,
      agents: services.extensions.library.agents,
      // The checkpoint and the warnings of a subagent that works in the project itself belong to the parent's turn.
      tracker: withTrack(undo, (access, setting, run) => undo.track(access, { ...setting, emit }, run)),
      spawn: session.spawn,
      isSandboxed: () => services.state.settings.sandbox,
      spend: () => ({ spent_usd: session.spent(), max_cost_usd: services.init.options.maxCost }),
      routing: () => routing ??= openRouting(services, signal),
      worktrees: async () =>
        new WorktreeManager({
          undo: await undo.services(),
          git,
          apply: (changes) => undo.applyChanges(changes, emit),
          beforeWork: () => undo.watch(),
        }),
      consult: (reference, role, work) => this.#consult(turn, reference, role, work),
      patch: (changes) => this.#patch(changes),
    };
  }

  async #consult<T>(
    turn: Turn,
    reference: string,
    role: string,
    work: (context: RequestContext, model: Model) => Promise<T>,
  ): Promise<T> {
    const { models, usage, sessionId } = this.services;
    const { id, mode, effort, signal, log } = turn;
    const route = models.current?.reference === reference ? models.current : await models.connection(reference, signal);
    const emit: Emit = (type, data) => {
      if (type !== "usage.reported") return turn.emit(type, data);
      const used = data as EventData<"usage.reported">;
      usage.addRequest({ session: sessionId, turn: id, model: reference, billing: route.billing, mode, effort }, used);
      turn.emit("usage.reported", { ...used, subagent: role });
    };
    try {
      return await work({ signal, log, emit }, route.bare);
    } finally {
      if (route !== models.current) await route.release?.();
    }
  }

  async #patch(changes: readonly Change[]): Promise<string> {
    const { undo, isHidden, scrub, workspace: { root } } = this.services;
    const { project: { store } } = await undo.services();
    const visible = changes.filter(({ path }) => !isHidden(resolve(root, path)));
    return await store.using(() => patchOf(visible, store.contents, scrub));
  }
}
