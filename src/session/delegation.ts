import type { ChangeTracker } from "../agent/undo/change_tracker.ts";
import type { RequestContext } from "../agent/side_request.ts";
import type { Turn, TurnResult, TurnRunner } from "../agent/turn.ts";
import { orchestrationIn } from "../config/orchestration.ts";
import { Orchestrator } from "../orchestration/orchestrator.ts";
import type { OrchestrationParts } from "../orchestration/parts.ts";
import { plannedTurn } from "../orchestration/planned_turn.ts";
import { TaskRouter } from "../orchestration/routing/router.ts";
import type { Plan } from "../orchestration/subagent_tool.ts";
import { TriesRunner } from "../orchestration/tries.ts";
import { WorktreeManager } from "../orchestration/worktrees/worktree_manager.ts";
import type { Git } from "../platform/git.ts";
import { resolve } from "../platform/paths.ts";
import { startTimer } from "../util/time.ts";
import { KolkError } from "../protocol/errors.ts";
import type { Emit, EventData } from "../protocol/events.ts";
import type { Route } from "../providers/registry.ts";
import type { Model } from "../providers/model.ts";
import type { Change } from "../store/snapshots/change.ts";
import type { Store } from "../store/store.ts";
import type { ToolOutput } from "../tools/tool.ts";
import type { SessionCallbacks, SessionServices } from "./parts.ts";

export interface DelegationParts
  extends
    Pick<OrchestrationParts, "workspace" | "settings" | "pipeline" | "check" | "policy">,
    Pick<SessionServices, "state" | "models" | "undo" | "files" | "isHidden" | "scrub" | "usage" | "extensions">,
    Pick<SessionCallbacks, "warn" | "spend" | "spawn"> {
  store: Store;
  git: Git;
}

/** By then the first request is on its way. */
const PREPARE_AFTER_MS = 100;

type Routing = { router: TaskRouter; ceiling: Route };

/** Wires orchestration to a session, anew for each turn. */
export class Delegation {
  #orchestrator: Orchestrator | undefined;
  /** Set while another model than the chosen one leads. */
  #led: { routing: Routing; by: string } | undefined;

  constructor(private readonly parts: DelegationParts) {}

  async run(turn: Turn, runner: TurnRunner, tries: number | undefined): Promise<TurnResult> {
    const parts = this.#partsFor(turn);
    if (tries) return await new TriesRunner(turn, parts, tries).run();
    const orchestrator = this.#orchestrator = new Orchestrator(turn, parts);
    const mayWrite = turn.mode === "agent" && !turn.plan;
    const stopTimer = mayWrite ? startTimer(PREPARE_AFTER_MS, () => orchestrator.prepare()) : undefined;
    try {
      if (turn.mode !== "agent") return orchestrator.conclude(await runner.run(turn));
      const { models } = this.parts;
      const isToolless = await turn.model().then(({ guided }) => guided || !!models.current?.vendor, () => false);
      return orchestrator.conclude(await (isToolless ? plannedTurn(turn, runner, parts) : runner.run(turn)));
    } finally {
      stopTimer?.();
      this.#orchestrator = undefined;
      await orchestrator.close();
    }
  }

  carryOut(plan: Plan, outputLimit: number): Promise<ToolOutput> {
    if (!this.#orchestrator) throw new KolkError("Subagents work only within a turn.");
    return this.#orchestrator.run(plan, outputLimit);
  }

  /** Has the orchestrator's slot stand in for the session's model, which stays the ceiling. */
  async leading(signal: AbortSignal, work: () => Promise<TurnResult>): Promise<TurnResult> {
    const { models, settings } = this.parts;
    const hasSlot = Object.keys(settings.slots ?? {}).some((slot) => slot.toLowerCase() === "orchestrator");
    // With no model, the turn itself says why.
    const routing = hasSlot ? await this.routing(signal).catch(() => undefined) : undefined;
    const by = routing?.router.assign({ kind: "orchestrator" }).reference;
    if (!routing || !by || by === routing.ceiling.reference) return await work();
    const before = models.modelOverride;
    this.#led = { routing, by: models.modelOverride = by };
    try {
      return await work();
    } finally {
      this.#led = undefined;
      if (models.modelOverride === by) models.modelOverride = before;
    }
  }

  async routing(signal: AbortSignal): Promise<Routing> {
    const { models, settings, warn } = this.parts;
    if (this.#led && this.#led.by === models.modelOverride) return this.#led.routing;
    await models.model(signal);
    const ceiling = models.current ?? await models.connection(undefined, signal);
    const { maxConcurrent } = orchestrationIn(settings);
    return {
      ceiling,
      router: await TaskRouter.open({ directory: models.providers, ceiling, maxConcurrent, warn }, signal),
    };
  }

  #partsFor(turn: Turn): OrchestrationParts {
    const { parts, parts: { state, store, undo, git, files, extensions } } = this;
    const { emit, signal } = turn;
    let routing: Promise<Routing> | undefined;
    const keeper: ChangeTracker = {
      track: (access, setting, run) => undo.track(access, { ...setting, emit }, run),
      trackHooks: (...given) => undo.trackHooks(...given),
      changes: () => undo.changes(),
      rollBack: (changes) => undo.rollBack(changes),
      without: (changes, run) => undo.without(changes, run),
      withOriginals: (paths, run) => undo.withOriginals(paths, run),
      original: (path) => undo.original(path),
    };
    return {
      ...parts,
      session: state.id,
      runs: store.runs,
      tracker: keeper,
      grant(rules): void {
        const { terms } = extensions;
        extensions.terms = { ...terms, grants: [...terms.grants ?? [], ...rules], wantsCheck: true };
      },
      isSandboxed: () => state.settings.sandbox,
      routing: () => routing ??= this.routing(signal),
      worktrees: async () =>
        new WorktreeManager({
          undo: await undo.services(),
          git,
          apply: (changes) => undo.land(changes, emit),
          beforeWork: () => undo.watch(),
        }),
      consult: (reference, role, work) => this.#consult(turn, reference, role, work),
      changes: () => store.changes.of(turn.id).changes,
      patch: (changes) => this.#patch(changes),
      paths: async () => await (await files()).paths(signal),
    };
  }

  async #consult<T>(
    turn: Turn,
    reference: string,
    role: string,
    work: (asker: RequestContext, model: Model) => Promise<T>,
  ): Promise<T> {
    const { models, usage, state } = this.parts;
    const { id, mode, effort, signal } = turn;
    const route = models.current?.reference === reference ? models.current : await models.connection(reference, signal);
    const emit: Emit = (type, data) => {
      if (type !== "usage.reported") return turn.emit(type, data);
      const used = data as EventData<"usage.reported">;
      usage.addRequest({ session: state.id, turn: id, model: reference, billing: route.billing, mode, effort }, used);
      turn.emit("usage.reported", { ...used, subagent: role });
    };
    try {
      return await work({ ...turn, emit }, route.bare);
    } finally {
      if (route !== models.current) await route.release?.();
    }
  }

  async #patch(changes: readonly Change[]): Promise<string> {
    const { undo, isHidden, scrub, workspace: { root } } = this.parts;
    const [{ patchOf }, { project: { store } }] = await Promise.all([
      import("../agent/undo/patch.ts"),
      undo.services(),
    ]);
    const visible = changes.filter(({ path }) => !isHidden(resolve(root, path)));
    return await store.using(() => patchOf(visible, store.contents, scrub));
  }
}
