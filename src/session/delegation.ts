import type { ChangeTracker } from "../agent/undo/tracker.ts";
import type { Asker } from "../agent/ask_aside.ts";
import type { Turn, TurnEnd, TurnRunner } from "../agent/runner.ts";
import { orchestrationIn } from "../config/orchestration.ts";
import { Orchestrator } from "../orchestration/orchestrator.ts";
import type { OrchestrationParts } from "../orchestration/parts.ts";
import { plannedTurn } from "../orchestration/planned_turn.ts";
import { Router } from "../orchestration/routing/router.ts";
import type { Plan } from "../orchestration/subagent_tool.ts";
import { Tries } from "../orchestration/tries.ts";
import { Worktrees } from "../orchestration/worktrees/worktrees.ts";
import type { Git } from "../platform/git.ts";
import { resolve } from "../platform/paths.ts";
import { startTimer } from "../platform/time.ts";
import { KolkError } from "../protocol/errors.ts";
import type { Emit, EventData } from "../protocol/events.ts";
import type { Route } from "../providers/directory.ts";
import type { Model } from "../providers/model.ts";
import type { Change } from "../store/snapshots/change.ts";
import type { Store } from "../store/store.ts";
import type { ToolOutput } from "../tools/tool.ts";
import type { Live, SessionParts } from "./parts.ts";

export interface DelegationParts
  extends
    Pick<OrchestrationParts, "workspace" | "settings" | "pipeline" | "check" | "policy">,
    Pick<SessionParts, "state" | "models" | "safekeeping" | "files" | "isHidden" | "scrub" | "usage" | "extensions">,
    Pick<Live, "warn" | "spend" | "spawn"> {
  store: Store;
  git: Git;
}

/** By then the first request is on its way. */
const PREPARE_AFTER_MS = 100;

type Routing = { router: Router; ceiling: Route };

/** Wires orchestration to a session, anew for each turn. */
export class Delegation {
  #orchestrator: Orchestrator | undefined;
  /** Set while another model than the chosen one leads. */
  #led: { routing: Routing; by: string } | undefined;

  constructor(private readonly parts: DelegationParts) {}

  async run(turn: Turn, runner: TurnRunner, tries: number | undefined): Promise<TurnEnd> {
    const parts = this.#partsFor(turn);
    if (tries) return await new Tries(turn, parts, tries).run();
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
  async leading(signal: AbortSignal, work: () => Promise<TurnEnd>): Promise<TurnEnd> {
    const { models, settings } = this.parts;
    const hasSlot = Object.keys(settings.slots ?? {}).some((slot) => slot.toLowerCase() === "orchestrator");
    // With no model, the turn itself says why.
    const routing = hasSlot ? await this.routing(signal).catch(() => undefined) : undefined;
    const by = routing?.router.assign({ kind: "orchestrator" }).reference;
    if (!routing || !by || by === routing.ceiling.reference) return await work();
    const before = models.detour;
    this.#led = { routing, by: models.detour = by };
    try {
      return await work();
    } finally {
      this.#led = undefined;
      if (models.detour === by) models.detour = before;
    }
  }

  async routing(signal: AbortSignal): Promise<Routing> {
    const { models, settings, warn } = this.parts;
    if (this.#led && this.#led.by === models.detour) return this.#led.routing;
    await models.model(signal);
    const ceiling = models.current ?? await models.connection(undefined, signal);
    const { maxConcurrent } = orchestrationIn(settings);
    return {
      ceiling,
      router: await Router.open({ directory: models.directory, ceiling, maxConcurrent, warn }, signal),
    };
  }

  #partsFor(turn: Turn): OrchestrationParts {
    const { parts, parts: { state, store, safekeeping, git, files, extensions } } = this;
    const { emit, signal } = turn;
    let routing: Promise<Routing> | undefined;
    const keeper: ChangeTracker = {
      cover: (access, setting, run) => safekeeping.cover(access, { ...setting, emit }, run),
      coverHooks: (...given) => safekeeping.coverHooks(...given),
      changes: () => safekeeping.changes(),
      rollBack: (changes) => safekeeping.rollBack(changes),
      without: (changes, run) => safekeeping.without(changes, run),
      withOriginals: (paths, run) => safekeeping.withOriginals(paths, run),
      original: (path) => safekeeping.original(path),
    };
    return {
      ...parts,
      session: state.id,
      runs: store.runs,
      keeper,
      grant(rules): void {
        const { terms } = extensions;
        extensions.terms = { ...terms, grants: [...terms.grants ?? [], ...rules], wantsCheck: true };
      },
      isSandboxed: () => state.dials.sandbox,
      routing: () => routing ??= this.routing(signal),
      worktrees: async () =>
        new Worktrees({
          undo: await safekeeping.services(),
          git,
          apply: (changes) => safekeeping.land(changes, emit),
          beforeWork: () => safekeeping.watch(),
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
    work: (asker: Asker, model: Model) => Promise<T>,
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
    const { safekeeping, isHidden, scrub, workspace: { root } } = this.parts;
    const [{ patchOf }, { project: { store } }] = await Promise.all([
      import("../agent/undo/patch.ts"),
      safekeeping.services(),
    ]);
    const visible = changes.filter(({ path }) => !isHidden(resolve(root, path)));
    return await store.using(() => patchOf(visible, store.contents, scrub));
  }
}
