import { EFFORT_LIMITS } from "../config/effort.ts";
import { sleep } from "../platform/time.ts";
import type { Mode } from "../protocol/choices.ts";
import type { Preamble } from "../protocol/messages.ts";
import { ProviderError } from "../providers/errors.ts";
import type { Model } from "../providers/model.ts";
import type { Safeguard } from "../safety/safeguards.ts";
import { Loop, type LoopEnd, type LoopParts } from "./loop.ts";
import type { Turn, TurnEnd, TurnRunner } from "./runner.ts";

export interface LoopRunnerParts extends Pick<LoopParts, "pipeline" | "mechanisms" | "session" | "check"> {
  model(signal: AbortSignal): Promise<Model>;
  preamble(mode: Mode): Preamble;
  /** Overrides the effort's round limit. */
  maxRounds: number | undefined;
}

/** Runs turns with kolk's own loop, in which every call passes the pipeline. */
export class LoopRunner implements TurnRunner {
  readonly name = "this version of kolk";
  readonly enforces = new Set<Safeguard>(["floor", "scrubber", "rules"]);

  constructor(private readonly parts: LoopRunnerParts) {}

  async run(turn: Turn): Promise<TurnEnd> {
    const { history, signal, log } = turn;
    const start = history.head;
    history.appendPrompt(turn.id, turn.prompt);
    const asked = history.head;
    let model: Model | undefined;
    let loop: Loop | undefined;
    let end: LoopEnd | undefined;
    try {
      model = await this.parts.model(signal);
      loop = this.#loopFor(turn, model);
      return end = await loop.run();
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      // A prompt that can never fit would fail every later turn too.
      if (error.fault === "overflow" && history.head === asked) history.moveTo(start);
      if (!model || (error.fault !== "rate_limit" && error.fault !== "quota")) throw error;
      return end = limitReached(turn, model, error);
    } finally {
      log("loop_end", {
        iterations: loop?.iterations ?? 0,
        reason: end?.why ?? (signal.aborted ? "aborted" : "error"),
      });
    }
  }

  #loopFor(turn: Turn, model: Model): Loop {
    const preamble = this.parts.preamble(turn.mode);
    const roundLimit = this.parts.maxRounds ?? EFFORT_LIMITS[turn.effort].toolRounds;
    return new Loop(turn, { ...this.parts, model, preamble, roundLimit, sleep });
  }
}

function limitReached({ emit }: Turn, model: Model, { fault, message, retryAfterMs }: ProviderError): LoopEnd {
  const resets_at = retryAfterMs === undefined ? undefined : new Date(Date.now() + retryAfterMs).toJSON() ?? undefined;
  emit("provider.limit", { kind: fault === "quota" ? "quota" : "capacity", model: model.name, message, resets_at });
  return {
    status: "stopped",
    result: "",
    reason: resets_at ? `${message} The limit lifts at ${resets_at}.` : message,
    why: "limit",
  };
}
