import { EFFORT_LIMITS } from "../config/effort.ts";
import { sleep } from "../platform/time.ts";
import type { Mode } from "../protocol/choices.ts";
import type { Preamble } from "../protocol/messages.ts";
import { ProviderError } from "../providers/errors.ts";
import type { Model } from "../providers/model.ts";
import type { Safeguard } from "../safety/safeguards.ts";
import type { ProjectFiles } from "../tools/files/project_files.ts";
import { CallRunner } from "./call_runner.ts";
import type { CheckSetup } from "./check/turn_check.ts";
import { Verifier } from "./check/verifier.ts";
import { Rounds } from "./rounds.ts";
import { Loop, type LoopEnd, type LoopParts } from "./loop.ts";
import type { Turn, TurnEnd, TurnRunner } from "./runner.ts";

export interface LoopRunnerParts extends Pick<LoopParts, "pipeline" | "mechanisms" | "session"> {
  model(signal: AbortSignal): Promise<Model>;
  preamble(mode: Mode): Preamble;
  check: CheckSetup;
  files(): Promise<ProjectFiles>;
  /** Overrides the effort's round limit. */
  maxRounds: number | undefined;
}

/** It goes into the newest message, so that the prompt's start stays as it is. */
const PLAN_ONLY =
  "For this message, only read and change nothing. Answer with a short numbered plan that names the files.";

/** Runs turns with kolk's own loop, in which every call passes the pipeline. */
export class LoopRunner implements TurnRunner {
  readonly name = "this version of kolk";
  readonly enforces = new Set<Safeguard>(["floor", "scrubber", "rules", "quotas", "plan", "sandbox"]);

  constructor(private readonly parts: LoopRunnerParts) {}

  async run(turn: Turn): Promise<TurnEnd> {
    const { history, signal, log } = turn;
    const start = history.head;
    history.appendPrompt(turn.id, turn.plan ? `${turn.prompt}\n\n${PLAN_ONLY}` : turn.prompt);
    const calls = new CallRunner(turn, this.parts.pipeline);
    let model: Model | undefined;
    let loop: Loop | undefined;
    let end: LoopEnd | undefined;
    try {
      model = await this.parts.model(signal);
      loop = await this.#loopFor(turn, model, calls);
      return end = await loop.run();
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      // A prompt that can never fit would fail every later turn too.
      if (error.fault === "overflow" && !loop?.heard) history.moveTo(start);
      if (!model || (error.fault !== "rate_limit" && error.fault !== "quota")) throw error;
      return end = limitReached(turn, model, error);
    } finally {
      log("loop_end", {
        iterations: calls.iteration,
        reason: end?.why ?? (signal.aborted ? "aborted" : "error"),
      });
    }
  }

  async #loopFor(turn: Turn, model: Model, calls: CallRunner): Promise<Loop> {
    const { pipeline, maxRounds, check, files } = this.parts;
    const preamble = this.parts.preamble(turn.mode);
    const rounds = new Rounds(turn, calls, maxRounds ?? EFFORT_LIMITS[turn.effort].toolRounds);
    const shared = { pipeline, calls, rounds, verifier: new Verifier(turn, calls, check) };
    const guide = preamble.plain
      ? new (await import("./guidance/guide.ts")).Guide(turn, { ...shared, files: await files(), window: model.window })
      : undefined;
    return new Loop(turn, { ...this.parts, ...shared, model, preamble, guide, sleep });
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
