import { noUsage } from "../../../protocol/outcome.ts";
import { oneLine } from "../../../util/text.ts";
import { innermostMessage } from "../../errors.ts";
import type { JsonLinesProcess } from "../json_lines_process.ts";
import {
  LostThreadError,
  usageSince,
  type VendorCall,
  type VendorListener,
  type VendorPrompt,
  type VendorResult,
  type VendorThread,
} from "../vendor.ts";
import { failureOf } from "./failure.ts";
import { type Item, readFrame } from "./frames.ts";

const PATCH_BLOCKED = /patch rejected: writing is blocked/;
const NO_THREAD = /no rollout found|thread\/resume failed/i;

/** Handles the events of one `codex exec` until its turn ends. */
export class CodexExchange {
  /** True once the model has produced output, which proves that the thread contains the prompt. */
  hasStarted = false;
  #thread: VendorThread | undefined;
  #answer = "";
  #lastError: string | undefined;

  constructor(
    private readonly prompt: VendorPrompt,
    private readonly listener: VendorListener,
    private readonly now: () => number,
  ) {}

  async answer(child: JsonLinesProcess, signal: AbortSignal): Promise<string> {
    for (let value; (value = await child.next(signal));) {
      const frame = readFrame(value);
      switch (frame?.type) {
        case "thread.started":
          this.#begin(frame.thread_id);
          break;
        case "item.started":
        case "item.completed":
          this.#onItem(frame.item, frame.type === "item.completed");
          break;
        case "error":
          // This event is not fatal: codex also sends it for each retry.
          this.#lastError = frame.message;
          if (/^Reconnecting/.test(frame.message)) this.listener.notice(`codex: ${oneLine(frame.message, 200)}`);
          break;
        case "turn.failed":
          throw failureOf(frame.error.message || (this.#lastError ?? ""), this.now());
        case "turn.completed":
          if (this.#wouldAsk && PATCH_BLOCKED.test(child.errors)) this.#reportBlockedPatch();
          if (frame.usage) this.#count(frame.usage);
          return this.#answer;
      }
    }
    if (this.prompt.thread && !this.#thread && NO_THREAD.test(child.errors)) {
      throw new LostThreadError("codex lost its thread.");
    }
    throw this.#lastError ? failureOf(this.#lastError, this.now()) : await child.failure();
  }

  #begin(id: string): void {
    const { thread } = this.prompt;
    // Some versions start a new thread when asked to resume one that they do not have.
    if (thread && thread.id !== id) throw new LostThreadError("codex lost its thread.");
    this.listener.thread(this.#thread = thread ?? { id, totals: noUsage() });
  }

  #onItem(item: Item, isComplete: boolean): void {
    const { listener } = this;
    if (item.type === "error") return listener.notice(`codex: ${oneLine(innermostMessage(item.message), 300)}`);
    this.hasStarted = true;
    if (item.type === "reasoning") return isComplete ? listener.delta("reasoning", `${item.text}\n`) : undefined;
    if (item.type === "agent_message") return isComplete ? listener.text(this.#answer = item.text) : undefined;
    // A todo list stays open for the whole turn, and a search has no query until it completes.
    if (isComplete || (item.type !== "todo_list" && item.type !== "web_search")) listener.call(callOf(item));
    if (isComplete) listener.result(resultOf(item, this.#wouldAsk));
  }

  /** Whether codex is read-only merely because it cannot ask for approval. */
  get #wouldAsk(): boolean {
    const { tier, tools } = this.prompt.options;
    return tier === "ask" && tools === "all";
  }

  /** codex emits no event for a blocked patch, only a log line. */
  #reportBlockedPatch(): void {
    const id = "blocked";
    this.listener.call({ id, name: "patch", args: {} });
    this.listener.result({ id, status: "unapproved", text: "Nothing was changed: codex is read-only under ask." });
  }

  /** codex reports tokens for the whole thread, and no cost. */
  #count(total: { input_tokens: number; output_tokens: number }): void {
    const totals = { ...total, cost_usd: 0 };
    if (this.#thread) this.listener.thread({ id: this.#thread.id, totals });
    this.listener.usage(usageSince(totals, this.#thread?.totals ?? noUsage()));
  }
}

type CallItem = Exclude<Item, { type: "agent_message" | "reasoning" | "error" }>;

const WRAPPED = /^\S*\b(?:ba|z)?sh -l?c (?:'([^']*)'|"([^"\\$`]*)"|([\w./-]+))$/;
const KEPT_FROM_WRITING = /read-only file system|operation not permitted/i;

function callOf(item: CallItem): VendorCall {
  const { id } = item;
  switch (item.type) {
    case "command_execution": {
      const [, single, double, bare] = WRAPPED.exec(item.command) ?? [];
      return { id, name: "bash", args: { command: single ?? double ?? bare ?? item.command } };
    }
    case "file_change":
      return { id, name: "patch", args: { paths: item.changes.map(({ path }) => path) } };
    case "mcp_tool_call":
      return { id, name: `mcp__${item.server}__${item.tool}`, args: item.arguments };
    case "web_search":
      return { id, name: "web_search", args: { query: item.query } };
    case "todo_list":
      return { id, name: "todo_list", args: {} };
  }
}

/** `wouldAsk` is set if codex is read-only merely because it cannot ask for approval. */
function resultOf(item: CallItem, wouldAsk: boolean): VendorResult {
  const { id } = item;
  switch (item.type) {
    case "command_execution": {
      const { aggregated_output: text, exit_code, status } = item;
      const failed = status !== "completed" || Boolean(exit_code);
      const isUnapproved = status === "declined" || (failed && wouldAsk && KEPT_FROM_WRITING.test(text));
      return {
        id,
        text,
        exitCode: exit_code ?? undefined,
        status: isUnapproved ? "unapproved" : failed ? "failed" : "ok",
      };
    }
    case "file_change": {
      if (item.status !== "completed") {
        return { id, text: "Nothing was changed.", status: wouldAsk ? "unapproved" : "failed" };
      }
      const text = item.changes.map(({ kind, path }) => `${kind} ${path}`).join("\n");
      return { id, text, status: "ok", paths: item.changes.map(({ path }) => path) };
    }
    case "mcp_tool_call": {
      const text = item.error?.message ?? item.result?.content.map((part) => part.text).join("\n") ?? "";
      return { id, text, status: item.status === "completed" ? "ok" : "failed" };
    }
    case "web_search":
      return { id, text: `Searched for: ${item.query}`, status: "ok" };
    case "todo_list": {
      const lines = item.items.map(({ text, completed }) => `[${completed ? "x" : " "}] ${text}`);
      return { id, text: lines.join("\n"), status: "ok" };
    }
  }
}
