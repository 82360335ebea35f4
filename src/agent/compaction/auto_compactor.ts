import { ProviderError } from "../../providers/errors.ts";
import type { Reply } from "../../providers/model.ts";
import type { Turn } from "../turn.ts";
import type { CompactionDeps, CompactionTrigger } from "./compact.ts";
import { requestTokens, thresholds } from "./token_counts.ts";

/** After this many, less history will not help. */
const MAX_OVERFLOW_RETRIES = 3;
/** Prompt and reply this near the window have filled it. */
const FULL = 0.97;

/** Keeps one turn's requests inside the model's window. */
export class AutoCompactor {
  #window: number;
  #atTurnStart = true;

  constructor(private readonly turn: Turn, private readonly deps: CompactionDeps) {
    this.#window = deps.model.window;
  }

  /** Gets one reply through `ask`, making room before it if need be, and again if the server refuses for length. */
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
      // It is the prompt that does not fit, so the conversation before it should not pay.
      if (isOverflow(error) && atTurnStart && history.head !== head) {
        history.moveTo(head);
        emit("warning", { message: "Compacting did not make enough room, so it was taken back." });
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
    // With no figure from the server, all that is known is that this much is too much.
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

/** The window that a refusal names, in the words of vLLM, llama.cpp, LM Studio, Anthropic or kolk itself. */
export function statedWindow(refusal: string): number | undefined {
  const [, digits] =
    /(?:context (?:length|size|window)(?: is| of)?(?: only)?|n_ctx|tokens >|window has|fills all)[ :=(]+(\d[\d,]{2,})/i
      .exec(refusal) ?? [];
  const window = Number(digits?.replaceAll(",", ""));
  return window >= 512 ? window : undefined;
}
