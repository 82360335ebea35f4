import type { Limit } from "../../protocol/limit.ts";
import { needsConsent, stayLabel, switchLabel } from "../../providers/consent.ts";
import type { Candidate, ModelSurvey } from "../../providers/registry.ts";
import type { Resumption } from "../../store/pauses.ts";
import { timeOfDay } from "../../util/time.ts";
import type { SessionServices } from "../services.ts";
import { type Alternatives, alternativesTo } from "./alternatives.ts";
import { causeOf } from "./limit_messages.ts";

const MAX_ROTATIONS = 3;
const MAX_HOPS = 5;
const PAUSE = "Pause, and resume later";

/** Searches for a model that can continue one turn after a limit. */
export class FailoverSearch {
  readonly #tried = new Set<string>();
  #survey: Promise<ModelSurvey> | undefined;
  #rotations = 0;
  #hops = 0;
  #hasAsked = false;

  /** With `given`, the user has asked to continue on another model, whatever the settings say. */
  constructor(
    private readonly services: SessionServices,
    private readonly signal: AbortSignal,
    private readonly given?: Resumption["elsewhere"],
  ) {}

  /** Cooldowns are read anew each time, because another session may have met a limit meanwhile. */
  async alternatives(from: Candidate): Promise<Alternatives & { ratings: Map<string, number> }> {
    const { settings: { ladders }, state: { continuity }, usage } = this.services;
    const survey = await this.#surveyed();
    const stopped = survey.candidates.find(({ provider, name }) => provider === from.provider && name === from.name) ??
      from;
    const ratings = await usage.ratings();
    const preferred = [continuity?.preferred ?? []].flat();
    const obstacle = (candidate: Candidate): string | undefined => this.#obstacle(candidate);
    return { ...alternativesTo({ survey, stopped, ladders, preferred, ratings, obstacle }), ratings };
  }

  needsYes(from: Candidate, to: Candidate): boolean {
    return needsConsent(from, to, this.services.models.providers, this.services.state.continuity);
  }

  /** Returns undefined if the turn should pause. */
  async next(stopped: Candidate, limit: Limit): Promise<Candidate | undefined> {
    this.#tried.add(stopped.reference);
    const next = this.given
      ? await this.#forContinue(stopped, this.given.picked)
      : await this.#rotate(stopped, limit) ?? await this.#hop(stopped, limit);
    if (next) this.#tried.add(next.reference);
    return next;
  }

  /** Rotates only if this one model is at capacity. A limit on the account would stop the next one too. */
  async #rotate(stopped: Candidate, { kind, scope }: Limit): Promise<Candidate | undefined> {
    if (stopped.billing !== "free" || kind !== "capacity" || scope !== "model") return undefined;
    if (this.#rotations++ >= MAX_ROTATIONS) return undefined;
    return (await this.#surveyed()).candidates.find((candidate) =>
      candidate.provider === stopped.provider && candidate.billing === "free" && !candidate.bytes &&
      !this.#obstacle(candidate)
    );
  }

  /** Switches to an equivalent model, if the `continuity` settings or the user allow it. */
  async #hop(stopped: Candidate, limit: Limit): Promise<Candidate | undefined> {
    const { state: { continuity: { mode, select } = {} }, clock } = this.services;
    const user = this.services.session.user();
    const isOn = mode === "on" || mode === true || (mode === undefined && select === "ask");
    if (!isOn || this.#hops++ >= MAX_HOPS) return undefined;
    const { chain } = await this.alternatives(stopped);
    // Only the user may decide to send a refused request to another provider.
    const mayGoUnasked = select === "auto" && limit.kind !== "refusal";
    const unasked = mayGoUnasked ? chain.find((next) => !this.needsYes(stopped, next)) : undefined;
    if (unasked) return unasked;
    if (!user || this.#hasAsked || !chain.length) return undefined;
    this.#hasAsked = true;
    const options = new Map(chain.slice(0, 2).map((next) => [switchLabel(stopped, next), next]));
    const question = `${stopped.reference} was stopped by ${causeOf(limit, clock.now())}. The turn is paused.`;
    const answer = await user.choose(question, [...options.keys(), PAUSE], this.signal);
    return options.get(answer ?? "");
  }

  /** For /continue: the model that was `picked`, or else the first equivalent. */
  async #forContinue(stopped: Candidate, picked: string | undefined): Promise<Candidate | undefined> {
    const { user, emit } = this.services.session;
    const skip = (reference: string, why: string): undefined =>
      void emit("warning", { message: `${reference} was skipped: ${why}.` });
    if (this.#hops++ >= (picked ? 1 : MAX_HOPS)) return undefined;
    if (picked) {
      const next = (await this.#surveyed()).candidates.find(({ reference }) => reference === picked);
      const why = next ? this.#obstacle(next) : "it is no longer listed";
      return why ? skip(picked, why) : next;
    }
    const { chain: [next, ...others] } = await this.alternatives(stopped);
    if (!next || !this.needsYes(stopped, next)) return next;
    const yes = switchLabel(stopped, next);
    const question = stopped.billing === "local"
      ? "This work has been local so far."
      : `You have not configured ${next.reference} or stored a key for it.`;
    if (await user()?.choose(question, [stayLabel(stopped), yes], this.signal) === yes) return next;
    skip(next.reference, "it is remote, so confirm it or give its number to /continue");
    return others.find((other) => !this.needsYes(stopped, other));
  }

  #obstacle(candidate: Candidate): string | undefined {
    const { store, clock } = this.services;
    const cooldown = store.cooldowns.on(candidate);
    if (cooldown) return `on cooldown until ${timeOfDay(cooldown.until, clock.now())} (${cooldown.kind})`;
    return this.#tried.has(candidate.reference) ? "tried in this turn" : undefined;
  }

  #surveyed(): Promise<ModelSurvey> {
    return this.#survey ??= this.services.models.providers.survey(this.signal);
  }
}
