import { noUsage } from "../../../protocol/outcome.ts";
import { oneLine } from "../../../util/text.ts";
import { innermostMessage } from "../../errors.ts";
import type { JsonLinesProcess } from "../json_lines_process.ts";
import { growth } from "../totals.ts";
import { type Ask, type Listener, LostThread, type Thread } from "../vendor.ts";
import { callOf, resultOf } from "./calls.ts";
import { failureOf } from "./failure.ts";
import { type Item, readFrame } from "./frames.ts";

const PATCH_BLOCKED = /patch rejected: writing is blocked/;
const NO_THREAD = /no rollout found|thread\/resume failed/i;

/** The events of one `codex exec`, up to the end of its turn. */
export class CodexExchange {
  /** Its model has said or done something, so the thread surely holds the prompt. */
  isUnderWay = false;
  #thread: Thread | undefined;
  #answer = "";
  #lastError: string | undefined;

  constructor(private readonly ask: Ask, private readonly listener: Listener, private readonly now: () => number) {}

  async answer(child: JsonLinesProcess, signal: AbortSignal): Promise<string> {
    for (let value; (value = await child.next(signal));) {
      const frame = readFrame(value);
      switch (frame?.type) {
        case "thread.started":
          this.#begin(frame.thread_id);
          break;
        case "item.started":
        case "item.completed":
          this.#hear(frame.item, frame.type === "item.completed");
          break;
        case "error":
          // It ends nothing: it also tells of each new try.
          this.#lastError = frame.message;
          if (/^Reconnecting/.test(frame.message)) this.listener.notice(`codex: ${oneLine(frame.message, 200)}`);
          break;
        case "turn.failed":
          throw failureOf(frame.error.message || (this.#lastError ?? ""), this.now());
        case "turn.completed":
          if (this.#wouldAsk && PATCH_BLOCKED.test(child.errors)) this.#tellOfBlockedPatch();
          if (frame.usage) this.#count(frame.usage);
          return this.#answer;
      }
    }
    if (this.ask.thread && !this.#thread && NO_THREAD.test(child.errors)) {
      throw new LostThread("codex lost its thread.");
    }
    throw this.#lastError ? failureOf(this.#lastError, this.now()) : await child.failure();
  }

  #begin(id: string): void {
    const { thread } = this.ask;
    // Some versions answer a resume of what they do not have with a new thread.
    if (thread && thread.id !== id) throw new LostThread("codex lost its thread.");
    this.listener.thread(this.#thread = thread ?? { id, totals: noUsage() });
  }

  #hear(item: Item, isComplete: boolean): void {
    const { listener } = this;
    if (item.type === "error") return listener.notice(`codex: ${oneLine(innermostMessage(item.message), 300)}`);
    this.isUnderWay = true;
    if (item.type === "reasoning") return isComplete ? listener.delta("reasoning", `${item.text}\n`) : undefined;
    if (item.type === "agent_message") return isComplete ? listener.text(this.#answer = item.text) : undefined;
    // A list stays open for the whole turn, and a search has no query before its end.
    if (isComplete || (item.type !== "todo_list" && item.type !== "web_search")) listener.call(callOf(item));
    if (isComplete) listener.result(resultOf(item, this.#wouldAsk));
  }

  /** It only reads because it cannot ask. */
  get #wouldAsk(): boolean {
    const { tier, tools } = this.ask.terms;
    return tier === "ask" && tools === "all";
  }

  /** That gets no event, only a line in its log. */
  #tellOfBlockedPatch(): void {
    const id = "blocked";
    this.listener.call({ id, name: "patch", args: {} });
    this.listener.result({ id, status: "unapproved", text: "Nothing was changed: under ask, codex only reads." });
  }

  /** It counts over the whole thread, and names no cost. */
  #count(total: { input_tokens: number; output_tokens: number }): void {
    const totals = { ...total, cost_usd: 0 };
    if (this.#thread) this.listener.thread({ id: this.#thread.id, totals });
    this.listener.usage(growth(totals, this.#thread?.totals ?? noUsage()));
  }
}
