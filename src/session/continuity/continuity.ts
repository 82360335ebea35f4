import type { TurnResult } from "../../agent/turn.ts";
import type { Fallback } from "../../commands/command.ts";
import type { Settings } from "../../config/schema.ts";
import type { Clock } from "../../util/time.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { Emit } from "../../protocol/events.ts";
import type { Limit } from "../../protocol/limit.ts";
import type { UserPrompter } from "../../protocol/user_prompter.ts";
import type { Candidate, Route } from "../../providers/registry.ts";
import { liftsAt, limitOf } from "../../providers/limits.ts";
import { ALL_MODELS, FREE_MODELS } from "../../store/cooldowns.ts";
import { keepPause, type KeptTurn, type Pause, type Resumption } from "../../store/pauses.ts";
import type { Store } from "../../store/store.ts";
import type { UsageLog } from "../../store/usage_log.ts";
import type { SessionModels } from "../models.ts";
import type { Stop } from "./explain.ts";
import type { FailoverSearch } from "./failover_search.ts";

export interface ContinuityParts {
  session: string;
  store: Store;
  settings: Pick<Settings, "ladders">;
  /** Its `continuity` can change while a turn is kept. */
  state: Pick<Settings, "continuity">;
  models: SessionModels;
  usage: UsageLog;
  clock: Clock;
  person(): UserPrompter | undefined;
  emit: Emit;
  /** Takes the kept turn up. Undefined for a run that ends with its turn. */
  wake: (() => Promise<void>) | undefined;
}

export interface Undertaking {
  kept: KeptTurn;
  resumption: Resumption | undefined;
  signal: AbortSignal;
  /** Runs the turn on the model that is current. */
  attempt(continued: boolean): Promise<TurnResult>;
  overBudget(): string | undefined;
  fallback?: Fallback;
}

const BUSY_MS = 2000;

/** Sees to it that a limit never loses a turn: it goes on elsewhere where that is allowed, or else is kept. */
export class Continuity {
  /** The servers from which a model has answered in this run. */
  readonly #answered = new Set<string>();
  /** The model whose cooldowns an answer in this attempt has ended already. */
  #lifted: Route | undefined;
  /** The session's own model, while another stands in because it is cooling. */
  #awaited: { home: Candidate; detour: string } | undefined;
  #watch = new AbortController();

  constructor(private readonly parts: ContinuityParts) {}

  /** For each answer of a model. */
  heardFrom(route: Route): void {
    this.#answered.add(route.server);
    if (route !== this.#lifted) this.parts.store.cooldowns.lift(route);
    this.#lifted = route;
  }

  /** Ends the wait for a limit to lift. */
  stopWatching(): void {
    this.#watch.abort();
  }

  async run({ kept, resumption, signal, attempt, overBudget, fallback }: Undertaking): Promise<TurnResult> {
    const { models, emit, clock } = this.parts;
    const { pause, elsewhere } = resumption ?? {};
    this.stopWatching();
    this.#comeHome();
    const before = models.modelOverride;
    let stop: Stop | undefined = elsewhere && pause;
    let walk: FailoverSearch | undefined;
    for (let continued = pause !== undefined;; continued = true) {
      if (stop) {
        const [{ FailoverSearch }, { causeOf, whatStopped }] = await Promise.all([
          import("./failover_search.ts"),
          import("./explain.ts"),
        ]);
        walk ??= new FailoverSearch(this.parts, signal, elsewhere);
        const next = await walk.next(stop.stopped, stop.limit);
        models.modelOverride = next?.reference ?? before;
        if (!next) {
          if (fallback?.isDue()) return { status: "stopped", result: "", reason: whatStopped(stop, clock.now()) };
          return await this.#pause({ ...kept, ...stop, chain: [], misses: pause ? pause.misses + 1 : 0 }, walk);
        }
        this.#awaited = { home: this.#awaited?.home ?? stop.stopped, detour: next.reference };
        const cause = causeOf(stop.limit, clock.now());
        emit("provider.switched", { from: stop.stopped.reference, to: next.reference, billing: next.billing, cause });
      }
      try {
        this.#lifted = undefined;
        return this.#conclude(await attempt(continued), kept, pause !== undefined, overBudget());
      } catch (error) {
        const route = models.current;
        const limit = this.#limitOf(error);
        if (signal.aborted || !(error instanceof KolkError) || !(limit || stop)) throw error;
        if (stop) emit("warning", { message: `${models.modelOverride} is set aside: ${error.message}` });
        const newest = route && limit && this.#announce(route, limit, pause?.misses ?? 0);
        // The search stays one for an equivalent of the model that was stopped first.
        stop ??= newest;
      }
    }
  }

  /** A limit is announced and shared, and then fails the turn. */
  async runOnce(attempt: () => Promise<TurnResult>, signal: AbortSignal): Promise<TurnResult> {
    try {
      this.#lifted = undefined;
      return await attempt();
    } catch (error) {
      const [route, limit] = [this.parts.models.current, this.#limitOf(error)];
      if (route && limit && !signal.aborted) this.#announce(route, limit, 0);
      throw error;
    }
  }

  #limitOf(error: unknown): Limit | undefined {
    const { models: { current }, clock } = this.parts;
    return current &&
      limitOf(error, { hasAnswered: this.#answered.has(current.server), billing: current.billing }, clock.now());
  }

  /** A turn that ran into the budget is kept. Any other end lifts the pause that it came from. */
  #conclude(end: TurnResult, kept: KeptTurn, wasPaused: boolean, budget: string | undefined): TurnResult {
    const { store, session, models: { current } } = this.parts;
    if (current && end.status === "stopped" && budget !== undefined && end.reason === budget) {
      const stop = this.#announce(current, { kind: "budget", scope: "account", message: budget }, 0);
      keepPause(store, session, { ...kept, ...stop, chain: [], misses: 0 });
    } else if (wasPaused) keepPause(store, session, undefined);
    return end;
  }

  #announce({ reference, provider, server, name, billing, cloud }: Route, limit: Limit, misses: number): Stop {
    const { store, clock, emit } = this.parts;
    const { kind, scope, message, resetsAt } = limit;
    const until = liftsAt(limit, misses, clock.now());
    const models = { account: ALL_MODELS, free: FREE_MODELS, model: name }[scope];
    if (until) store.cooldowns.add({ server, models, kind, until, stated: Number(resetsAt !== undefined) });
    emit("provider.limit", {
      kind,
      model: reference,
      message,
      resets_at: resetsAt ? new Date(resetsAt).toJSON() : undefined,
    });
    return { stopped: { reference, provider, server, name, billing, cloud }, limit };
  }

  async #pause(draft: Pause, walk: FailoverSearch): Promise<TurnResult> {
    const { store, session, state, clock, wake } = this.parts;
    const { explain } = await import("./explain.ts");
    // It is kept before the search, which may be slow or be interrupted.
    keepPause(store, session, draft);
    const found = await walk.alternatives(draft.stopped);
    const pause = { ...draft, chain: found.chain.map(({ reference }) => reference) };
    keepPause(store, session, pause);
    const now = clock.now();
    const wakesAt = wake && state.continuity?.resume !== "manual" ? liftsAt(pause.limit, pause.misses, now) : undefined;
    if (wakesAt) this.#resumeWhenLifted(pause, wakesAt).catch(() => {});
    const spell = (command: string): string =>
      wake ? command : `kolk -s ${session} -p ${command.includes(" ") ? `"${command}"` : command}`;
    const needsYes = (next: Candidate): boolean => walk.needsYes(pause.stopped, next);
    return { status: "stopped", result: "", reason: explain(pause, { ...found, wakesAt, needsYes, spell, now }) };
  }

  async #resumeWhenLifted(pause: Pause, at: number): Promise<void> {
    const { models: { providers: directory }, clock, wake } = this.parts;
    const { signal } = this.#watch = new AbortController();
    const { waitForLift } = await import("./monitor.ts");
    const hasLifted = async (): Promise<boolean> =>
      (await directory.provider(pause.stopped.provider)).hasLifted(pause.limit, signal);
    await waitForLift(pause, at, hasLifted, clock, signal);
    // Waking is refused while a command is at work, so it is tried again.
    while (!await wake?.().then(() => true, () => false)) await clock.sleep(BUSY_MS, signal);
  }

  /** A stand-in stays only while the session's own model is cooling. */
  #comeHome(): void {
    const { models, store, emit } = this.parts;
    const awaited = this.#awaited;
    if (awaited && awaited.detour === models.modelOverride) {
      if (store.cooldowns.on(awaited.home)) return;
      models.modelOverride = undefined;
      emit("notice", { message: `Back to ${awaited.home.reference}.` });
    }
    this.#awaited = undefined;
  }
}
