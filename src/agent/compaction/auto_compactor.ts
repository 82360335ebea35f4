import { ProviderError } from "../../providers/errors.ts";
import type { Reply } from "../../providers/model.ts";
import type { Turn } from "../turn.ts";
import type { CompactionParts, Occasion } from "./compact.ts";
import { requestTokens, thresholds } from "./measure.ts";

/** After this many, less history will not help. */
const REFUSALS_RECOVERED = 3;
/** Prompt and reply this near the window have filled it. */
const FULL = 0.97;

/** Keeps one turn's requests inside the model's window. */
export class AutoCompactor {
  #window: number;
  #atTurnStart = true;

  constructor(private readonly turn: Turn, private readonly parts: CompactionParts) {
    this.#window = parts.model.window;
  }

  /** Gets one reply through `ask`, making room before it if need be, and again if the server refuses for length. */
  async fitted<R extends Reply>(ask: () => Promise<R>): Promise<R> {
    const { history, emit } = this.turn;
    const { head } = history;
    const atTurnStart = this.#atTurnStart;
    this.#atTurnStart = false;
    const tokens = requestTokens(history, this.parts.prefix);
    const threshold = thresholds(this.#window, this.parts.settings)[atTurnStart ? "betweenTurns" : "inTurn"];
    if (tokens > threshold) await this.#compact({ kind: atTurnStart ? "auto" : "emergency", tokens, threshold });
    try {
      const reply = await this.#accepted(ask);
      return this.#filledWindow(reply) && await this.#makeRoomFor(reply) ? await this.#accepted(ask) : reply;
    } catch (error) {
      // It is the prompt that does not fit, so the conversation before it should not pay.
      if (isOverflow(error) && atTurnStart && history.head !== head) {
        history.moveTo(head);
        emit("warning", { message: "Compacting did not make enough room, so it was taken back." });
      }
      throw error;
    }
  }

  async #accepted<R extends Reply>(ask: () => Promise<R>): Promise<R> {
    for (let refusals = 1;; refusals++) {
      try {
        const reply = await ask();
        this.turn.history.counted(reply.usage.input_tokens);
        return reply;
      } catch (error) {
        if (!isOverflow(error) || refusals > REFUSALS_RECOVERED || !await this.#recover(error, refusals)) throw error;
      }
    }
  }

  #recover({ message }: ProviderError, refusals: number): Promise<boolean> {
    const { model, prefix } = this.parts;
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

  async #compact(occasion: Omit<Occasion, "window">): Promise<boolean> {
    const { compact } = await import("./compact.ts");
    return await compact(this.turn, this.parts, { ...occasion, window: this.#window }) !== undefined;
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
