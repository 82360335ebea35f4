import { fullText } from "../protocol/messages.ts";
import { plural } from "../util/text.ts";
import { outputLimit, tokensIn } from "../tools/output.ts";
import type { RepairedCall } from "../tools/pipeline/repair.ts";
import { summarise } from "../tools/pipeline/summary.ts";
import type { ContextAttacher } from "./context_attacher.ts";
import type { CallRunner } from "./call_runner.ts";
import { resultWithoutRun } from "./history.ts";
import { LoopGuard } from "./loop_guard.ts";
import type { Turn, TurnResult } from "./turn.ts";

export interface Stop extends Pick<TurnResult, "cause" | "advice"> {
  why: "limit" | "max_iterations" | "loop_guard";
  reason: string;
}

/** The window, and the tokens that it has left. */
export interface Room {
  window: number;
  free: number;
}

const SAME_AGAIN = "\n[The same call gave the same result before. Do something different, or give your answer.]";

/** Runs a turn's rounds of calls, within its limits. */
export class Rounds {
  readonly #guard = new LoopGuard();
  #compaction: number | undefined;
  #count = 0;
  #allowed: number;

  constructor(
    private readonly turn: Turn,
    private readonly parts: { calls: CallRunner; attacher: ContextAttacher },
    private readonly limit: number,
  ) {
    this.#allowed = limit;
  }

  /**
   * Runs the calls in the order sent. Each gets a result, also when the turn stops or is cancelled part-way.
   * A round of kolk's `own` counts against no limit.
   */
  async run(calls: readonly RepairedCall[], { window, free }: Room, own = false): Promise<Stop | undefined> {
    const { id, history, signal } = this.turn;
    const waiting = [...calls];
    let stop: Stop | undefined;
    try {
      stop = own ? undefined : await this.#limitReached();
      for (let call = waiting[0]; call && !stop; call = waiting[0]) {
        stop = own ? undefined : await this.#looping(call);
        if (stop) break;
        const limit = outputLimit(window, free, waiting.length) - SAME_AGAIN.length;
        waiting.shift();
        const message = this.parts.attacher.toResult(call, (await this.parts.calls.run(call, limit)).message);
        free -= tokensIn(fullText(message));
        const stale = !own && this.#guard.record(call, message);
        history.append(id, stale ? { ...message, text: message.text + SAME_AGAIN } : message);
        signal.throwIfAborted();
      }
    } finally {
      const why = `Not run. ${stop?.reason ?? "The turn was interrupted."}`;
      if (stop || signal.aborted) waiting.forEach(({ stored }) => history.append(id, resultWithoutRun(stored, why)));
    }
    return stop;
  }

  async #limitReached(): Promise<Stop | undefined> {
    const overBudget = this.turn.overBudget();
    if (overBudget) return { why: "limit", reason: overBudget };
    if (this.#count++ < this.#allowed) return undefined;
    const used = `The turn has used its ${plural(this.#allowed, "tool round")}.`;
    if (await this.#personSays(`${used} Go on?`, "Go on")) {
      this.#allowed += this.limit;
      return undefined;
    }
    return {
      why: "max_iterations",
      cause: "rounds",
      reason: used,
      advice: "Go on with 'kolk -r', or raise --effort or agent.maxToolIterations.",
    };
  }

  async #looping(call: RepairedCall): Promise<Stop | undefined> {
    const compaction = this.turn.history.branch.compaction?.id;
    // To read again what a compaction has dropped is no loop.
    if (compaction !== this.#compaction) this.#guard.forget();
    this.#compaction = compaction;
    if (!this.#guard.wouldLoop(call)) return undefined;
    const seen = `The model keeps making one call and getting the same result: ${summarise(call)}`;
    if (await this.#personSays(`${seen}. Run it again?`, "Run it again")) {
      this.#guard.forget();
      return undefined;
    }
    const advice = "Give it a hint with 'kolk -r', or use a stronger model.";
    return { why: "loop_guard", cause: "loop", reason: `${seen}.`, advice };
  }

  async #personSays(question: string, yes: string): Promise<boolean> {
    return await this.turn.person?.choose(question, ["Stop", yes], this.turn.signal) === yes;
  }
}
