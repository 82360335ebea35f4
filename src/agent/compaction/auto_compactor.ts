import { ProviderError } from "../../providers/errors.ts";
import type { Reply } from "../../providers/model.ts";
import { statedWindow } from "../../providers/overflow.ts";
import type { Turn } from "../turn.ts";
import type { CompactionDeps, CompactionTrigger } from "./compact.ts";
import { requestTokens, thresholds } from "./token_counts.ts";

/** After this many overflows, a shorter history will not help. */
const MAX_OVERFLOW_RETRIES = 3;
/** A prompt and reply that take this share of the window have filled it. */
const FULL = 0.97;

/** Compacts the history whenever a turn's request would not fit the model's context window. */
export class AutoCompactor {
  #window: number;
  #atTurnStart = true;

  constructor(private readonly turn: Turn, private readonly deps: CompactionDeps) {
    this.#window = deps.model.window;
  }

  /**
   * Gets one reply from `ask`. It compacts first if needed, and again if the server rejects the request as too long.
   */
  async withCompaction<R extends Reply>(ask: () => Promise<R>): Promise<R> {
    const { history, emit } = this.turn;
    const { head } = history;
    const atTurnStart = this.#atTurnStart;
    this.#atTurnStart = false;
    const tokens = requestTokens(history, this.deps.prefix);
    const threshold = thresholds(this.#window, this.deps.settings)[atTurnStart ? "betweenTurns" : "inTurn"];
    if (tokens > threshold) await this.#compact({ kind: atTurnStart ? "auto" : "emergency", tokens, threshold });
    try {
      const reply = await this.#retryOnOverflow(ask);
      return this.#filledWindow(reply) && await this.#makeRoomFor(reply) ? await this.#retryOnOverflow(ask) : reply;
    } catch (error) {
      // The prompt itself does not fit, so the earlier conversation should not be lost for it.
      if (isOverflow(error) && atTurnStart && history.head !== head) {
        history.moveTo(head);
        emit("warning", { message: "Compacting did not make enough room, so it was undone." });
      }
      throw error;
    }
  }

  async #retryOnOverflow<R extends Reply>(ask: () => Promise<R>): Promise<R> {
    for (let refusals = 1;; refusals++) {
      try {
        const reply = await ask();
        this.turn.history.setTokenCount(reply.usage.input_tokens);
        return reply;
      } catch (error) {
        if (!isOverflow(error) || refusals > MAX_OVERFLOW_RETRIES || !await this.#recover(error, refusals)) throw error;
      }
    }
  }

  #recover({ message }: ProviderError, refusals: number): Promise<boolean> {
    const { model, prefix } = this.deps;
    const measured = requestTokens(this.turn.history, prefix);
    const stated = statedWindow(message);
    if (stated) model.narrow?.(stated);
    // Without a figure from the server, all that is known is that this request was too long.
    this.#window = Math.min(this.#window, stated ?? measured);
    return this.#compact({ kind: "emergency", tokens: Math.max(measured, this.#window), refusals });
  }

  /** A reply that has had half of the window was too long by itself. */
  #filledWindow({ cutOff, usage: { input_tokens, output_tokens } }: Reply): boolean {
    return cutOff && input_tokens + output_tokens >= this.#window * FULL && output_tokens < this.#window / 2 &&
      !this.turn.overBudget();
  }

  #makeRoomFor({ usage }: Reply): Promise<boolean> {
    const onStart = (): void => this.turn.emit("message.discarded", { reason: "the window filled up" });
    return this.#compact({ kind: "emergency", tokens: usage.input_tokens, onStart });
  }

  async #compact(trigger: Omit<CompactionTrigger, "window">): Promise<boolean> {
    const { compact } = await import("./compact.ts");
    return await compact(this.turn, this.deps, { ...trigger, window: this.#window }) !== undefined;
  }
}

function isOverflow(error: unknown): error is ProviderError {
  return error instanceof ProviderError && error.fault === "overflow";
}
