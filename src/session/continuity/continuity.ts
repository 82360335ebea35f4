import type { RunTurn, Turn, TurnMiddleware } from "../../agent/turn.ts";
import type { TurnResult } from "../../agent/turn_state.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { Limit } from "../../protocol/limit.ts";
import { limitOf, nextRetryAt } from "../../providers/limits.ts";
import type { Candidate, Route } from "../../providers/registry.ts";
import { ALL_MODELS, FREE_MODELS } from "../../store/cooldowns.ts";
import { type Pause, type PausedTurn, type Resumption, savePause } from "../../store/pauses.ts";
import type { Clock } from "../../util/time.ts";
import type { Fallback } from "../commands/command.ts";
import type { SessionServices } from "../services.ts";
import type { FailoverSearch } from "./failover_search.ts";
import type { Stop } from "./limit_messages.ts";

const BUSY_MS = 2000;

/** Keeps a limit from losing a turn: it switches to another model if that is allowed, and otherwise pauses the turn. */
export class Continuity {
  /** The servers from which a model has answered in this run. */
  readonly #answered = new Set<string>();
  /** The model whose cooldowns have already been cleared in this attempt. */
  #lifted: Route | undefined;
  /** The session's own model, while another stands in because it is cooling. */
  #awaited: { home: Candidate; standIn: string } | undefined;
  #watch = new AbortController();

  /** `wake` resumes the paused turn. It is undefined for a run that ends with its turn. */
  constructor(private readonly services: SessionServices, private readonly wake: (() => Promise<void>) | undefined) {}

  onResponse(route: Route): void {
    this.#answered.add(route.server);
    if (route !== this.#lifted) this.services.store.cooldowns.lift(route);
    this.#lifted = route;
  }

  /** Ends the wait for a limit to lift. */
  stopWatching(): void {
    this.#watch.abort();
  }

  /** After a limit, the turn continues on another model where that is allowed, and is otherwise paused. */
  withFailover(kept: PausedTurn, resumption: Resumption | undefined, fallback: Fallback | undefined): TurnMiddleware {
    return (turn, next) => this.#failOver(turn, next, kept, resumption, fallback);
  }

  async #failOver(
    turn: Turn,
    next: RunTurn,
    kept: PausedTurn,
    resumption?: Resumption,
    fallback?: Fallback,
  ): Promise<TurnResult> {
    const { models, session: { emit }, clock } = this.services;
    const { signal, state } = turn;
    const { pause, elsewhere } = resumption ?? {};
    this.stopWatching();
    this.#returnToOwnModel();
    // A stand-in for a model that only this turn uses ends with the turn.
    const isForTurn = state.model !== undefined;
    const before = models.override;
    let stop: Stop | undefined = elsewhere && pause;
    let search: FailoverSearch | undefined;
    for (let continued = pause !== undefined;; continued = true) {
      if (stop) {
        const [{ FailoverSearch }, { causeOf, describeStop }] = await Promise.all([
          import("./failover_search.ts"),
          import("./limit_messages.ts"),
        ]);
        search ??= new FailoverSearch(this.services, signal, elsewhere);
        const standIn = await search.next(stop.stopped, stop.limit);
        if (isForTurn) state.model = standIn?.reference ?? before;
        else models.standIn = standIn?.reference ?? before;
        if (!standIn) {
          if (fallback?.isDue()) return { status: "stopped", result: "", reason: describeStop(stop, clock.now()) };
          return await this.#pause({ ...kept, ...stop, chain: [], misses: pause ? pause.misses + 1 : 0 }, search);
        }
        if (!isForTurn) this.#awaited = { home: this.#awaited?.home ?? stop.stopped, standIn: standIn.reference };
        const cause = causeOf(stop.limit, clock.now());
        emit("provider.switched", {
          from: stop.stopped.reference,
          to: standIn.reference,
          billing: standIn.billing,
          cause,
        });
      }
      try {
        this.#lifted = undefined;
        return this.#conclude(await next({ ...turn, continued }), kept, pause !== undefined, turn.overBudget());
      } catch (error) {
        const route = models.current;
        const limit = this.#limitOf(error);
        if (signal.aborted || !(error instanceof KolkError) || !(limit || stop)) throw error;
        if (stop) emit("warning", { message: `${models.override} was skipped: ${error.message}` });
        const newest = route && limit && this.#announce(route, limit, pause?.misses ?? 0);
        // The search keeps looking for an equivalent of the model that was stopped first.
        stop ??= newest;
      }
    }
  }

  /** A limit is announced and shared, and then fails the turn. */
  readonly withoutFailover: TurnMiddleware = async (turn, next) => {
    try {
      this.#lifted = undefined;
      return await next(turn);
    } catch (error) {
      const [route, limit] = [this.services.models.current, this.#limitOf(error)];
      if (route && limit && !turn.signal.aborted) this.#announce(route, limit, 0);
      throw error;
    }
  };

  #limitOf(error: unknown): Limit | undefined {
    const { models: { current }, clock } = this.services;
    return current &&
      limitOf(error, { hasAnswered: this.#answered.has(current.server), billing: current.billing }, clock.now());
  }

  /** A turn that ran into the budget is kept. Any other end lifts the pause that it came from. */
  #conclude(end: TurnResult, kept: PausedTurn, wasPaused: boolean, budget: string | undefined): TurnResult {
    const { store, sessionId: session, models: { current } } = this.services;
    if (current && end.status === "stopped" && budget !== undefined && end.reason === budget) {
      const stop = this.#announce(current, { kind: "budget", scope: "account", message: budget }, 0);
      savePause(store, session, { ...kept, ...stop, chain: [], misses: 0 });
    } else if (wasPaused) savePause(store, session, undefined);
    return end;
  }

  #announce({ reference, provider, server, name, billing, cloud }: Route, limit: Limit, misses: number): Stop {
    const { store, clock, session: { emit } } = this.services;
    const { kind, scope, message, resetsAt } = limit;
    const until = nextRetryAt(limit, misses, clock.now());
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

  async #pause(draft: Pause, search: FailoverSearch): Promise<TurnResult> {
    const { services: { store, sessionId: session, state, clock }, wake } = this;
    const { describePause } = await import("./limit_messages.ts");
    // The pause is stored before the search, which may be slow or be interrupted.
    savePause(store, session, draft);
    const found = await search.alternatives(draft.stopped);
    const pause = { ...draft, chain: found.chain.map(({ reference }) => reference) };
    savePause(store, session, pause);
    const now = clock.now();
    const wakesAt = wake && state.continuity?.resume !== "manual"
      ? nextRetryAt(pause.limit, pause.misses, now)
      : undefined;
    if (wakesAt) this.#resumeWhenLifted(pause, wakesAt).catch(() => {});
    const spell = (command: string): string =>
      wake ? command : `kolk -s ${session} -p ${command.includes(" ") ? `"${command}"` : command}`;
    const needsYes = (next: Candidate): boolean => search.needsYes(pause.stopped, next);
    return { status: "stopped", result: "", reason: describePause(pause, { found, wakesAt, needsYes, spell, now }) };
  }

  async #resumeWhenLifted(pause: Pause, at: number): Promise<void> {
    const { services: { models: { providers }, clock }, wake } = this;
    const { signal } = this.#watch = new AbortController();
    const hasLifted = async (): Promise<boolean> =>
      (await providers.provider(pause.stopped.provider)).hasLifted(pause.limit, signal);
    await waitForLift(pause, at, hasLifted, clock, signal);
    // Waking is refused while a command is running, so it is retried.
    while (!await wake?.().then(() => true, () => false)) await clock.sleep(BUSY_MS, signal);
  }

  /** A stand-in stays only while the session's own model is cooling. */
  #returnToOwnModel(): void {
    const { models, store, session: { emit } } = this.services;
    const awaited = this.#awaited;
    if (awaited && awaited.standIn === models.standIn) {
      if (store.cooldowns.on(awaited.home)) return;
      models.standIn = undefined;
      emit("notice", { message: `Back to ${awaited.home.reference}.` });
    }
    this.#awaited = undefined;
  }
}

/** A timer stops while a laptop sleeps, so the clock is checked this often. */
const LOOK_MS = 30_000;

/** Resolves once the time has come and `hasLifted` agrees. That never asks a model, so the wait costs nothing. */
async function waitForLift(
  { limit, misses }: { limit: Limit; misses: number },
  first: number,
  hasLifted: () => Promise<boolean>,
  { now, sleep }: Clock,
  signal: AbortSignal,
): Promise<void> {
  for (let until = first;; until = nextRetryAt(limit, ++misses, now()) ?? Infinity) {
    while (now() < until) await sleep(Math.min(until - now(), LOOK_MS), signal);
    const lifted = await hasLifted().catch(() => false);
    signal.throwIfAborted();
    if (lifted) return;
  }
}
