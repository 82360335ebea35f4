import type { Effort } from "../protocol/choices.ts";
import { KolkError } from "../protocol/errors.ts";
import { ProviderError } from "../providers/errors.ts";
import { allowsCalls, type Message, type ToolSpec } from "../protocol/messages.ts";
import type { OnDelta, Reply } from "../providers/model.ts";
import { retryNotice, withRetries } from "../providers/retry.ts";
import { estimateUsage } from "../providers/tokens.ts";
import { CallTextBuffer } from "../tools/calls/call_text_buffer.ts";
import { findTextCalls } from "../tools/calls/text_calls.ts";
import type { ActionFormat } from "./actions.ts";
import type { ParsedReply } from "./parsed_reply.ts";
import type { CallRunner } from "./call_runner.ts";
import { AutoCompactor } from "./compaction/auto_compactor.ts";
import { mayHaveSideEffects } from "./loop_guard.ts";
import type { AgentServices, ModelSetup } from "./services.ts";
import {
  announcesAction,
  RecentText,
  REMEDIES,
  repeatedPassage,
  repeatsAtLength,
  repeatsPhrase,
  type Stall,
  thinkingBudget,
  thinkingLimit,
} from "./stalls.ts";
import type { Turn } from "./turn.ts";
import { reportUsage } from "./usage.ts";

/** How one request differs from the turn's usual ones. */
interface RequestOptions {
  effort?: Effort;
  temperature?: number;
  schema?: Record<string, unknown>;
  /** Data and call arguments may repeat at any length. */
  allowsRepetitiveData?: boolean;
}

/** Thrown into a reply's stream to end it. */
class RunawayReply extends KolkError {
  constructor(readonly stall: "repetition" | "thinking") {
    super(stall);
  }
}

const MAX_CORRECTIONS = 2;
/** Looking for repetition is cheap when it is done once per this many characters. */
const WATCH_EVERY = 250;

/**
 * Gets the next usable reply from the model. It compacts the history if needed, streams the reply as events, retries
 * after network errors, and asks again after a reply that stalls.
 */
export class ModelRequester {
  /** Set while the latest reply is one that stalled even after corrections. */
  gaveUp: string | undefined;
  readonly #compactor: AutoCompactor | undefined;

  constructor(
    private readonly turn: Turn,
    private readonly services: AgentServices,
    private readonly setup: ModelSetup,
    private readonly calls: CallRunner,
    private readonly actions: ActionFormat,
  ) {
    const { features, settings: { session: settings }, clock: { sleep } } = services;
    const { model, prefix } = setup;
    if (features.has("compaction")) {
      this.#compactor = new AutoCompactor(turn, { model, prefix, settings, sleep, effort: turn.effort });
    }
  }

  /** After a `malformed` call, the server is asked to constrain the reply to a valid call of that tool. */
  async nextReply(malformed?: ToolSpec): Promise<ParsedReply> {
    const { turn: { emit, log, overBudget }, calls, actions } = this;
    this.gaveUp = undefined;
    let options: RequestOptions = {
      schema: malformed && callSchema(malformed),
      temperature: actions.temperature(false),
    };
    if (malformed) log("retry", { iteration: calls.iteration, kind: "tool-correction" });
    for (let corrections = 0;; corrections++) {
      const { reply, stall } = await this.#request(options);
      if (!stall) return reply;
      const { symptom, logged } = REMEDIES[stall];
      if (corrections === MAX_CORRECTIONS) return this.#giveUp(symptom, ", even when asked again", reply);
      if (overBudget()) return this.#giveUp(symptom, ", and the budget allows no further request", reply);
      log("retry", { iteration: calls.iteration, kind: logged });
      if (reply?.text.trim() && stall !== "repetition") {
        emit("message.completed", { text: reply.text, calls: 0, nudged: true });
        emit("notice", { message: `The model ${symptom}, so kolk asked it again.` });
      } else emit("message.discarded", { reason: `the model ${symptom}` });
      actions.correct(stall, reply);
      // A file may really be that repetitive, so repetition is accepted when it is sent a second time.
      options = stall === "thinking"
        ? { effort: "low" }
        : { temperature: actions.temperature(true), allowsRepetitiveData: stall === "repetition" };
    }
  }

  async #request(
    options: RequestOptions,
  ): Promise<{ reply: ParsedReply; stall: undefined } | { reply?: ParsedReply; stall: Stall }> {
    const { turn: { emit, log, signal }, services: { clock: { sleep }, features }, calls } = this;
    const send = (): Promise<ParsedReply> => {
      const iteration = ++calls.iteration;
      return withRetries(() => this.#stream(options), {
        signal,
        sleep,
        onRetry(error, waitMs) {
          log("retry", { iteration, kind: "stream" });
          emit("warning", { message: retryNotice(error, waitMs) });
        },
      });
    };
    try {
      const reply = await this.actions.parse(await (this.#compactor?.withCompaction(send) ?? send()));
      return { reply, stall: features.has("recovery") ? this.#stallOf(reply) : undefined };
    } catch (error) {
      if (error instanceof RunawayReply) return { stall: error.stall };
      throw error;
    }
  }

  /** Makes one request. Nothing is kept of a reply that broke off, unless the user interrupted it. */
  async #stream(options: RequestOptions): Promise<ParsedReply> {
    const { turn, turn: { emit, signal, history }, services, services: { features }, setup: { model, prefix } } = this;
    const { schema, temperature = services.temperature, effort = turn.effort } = options;
    const started = performance.now();
    const buffer = allowsCalls(prefix) && features.has("calls") ? new CallTextBuffer() : undefined;
    const shown = { text: "", reasoning: "" };
    const recent = { text: new RecentText(), reasoning: new RecentText(), withBuffered: new RecentText() };
    const show: OnDelta = (kind, text) => {
      shown[kind] += text;
      recent[kind].add(text);
      if (text) emit(kind === "text" ? "message.delta" : "reasoning.delta", { text });
    };
    let received = 0;
    let watched = 0;
    const onDelta: OnDelta = (kind, text) => {
      if (kind === "text") recent.withBuffered.add(text);
      show(kind, kind === "text" && buffer ? buffer.add(text) : text);
      if ((received += text.length) - watched < WATCH_EVERY || !features.has("recovery")) return;
      watched = received;
      if (repeatsPhrase(recent[kind].text)) throw new RunawayReply(kind === "text" ? "repetition" : "thinking");
      if (!options.allowsRepetitiveData && repeatsAtLength(recent.withBuffered.text)) {
        throw new RunawayReply("repetition");
      }
      if (model.size === "small" && shown.reasoning.length > thinkingLimit(turn.effort, model.window)) {
        throw new RunawayReply("thinking");
      }
    };
    try {
      const raw = await model.chat(
        {
          ...prefix,
          messages: history.messages,
          effort,
          schema,
          temperature,
          thinkingBudget: model.size === "large" ? undefined : thinkingBudget(effort, model.window),
          onProgress: (progress) => emit("prompt.progress", progress),
        },
        onDelta,
        signal,
      );
      if (raw.notice) emit("warning", { message: raw.notice });
      // Native calls take precedence. If there are any, calls written as text are only removed from the answer.
      const isTool = (name: string): boolean => services.pipeline.isTool(name);
      const written = buffer && /[<[{(]/.test(raw.text) ? findTextCalls(raw.text, isTool) : undefined;
      const reply = { ...raw, unclear: false, ...written, calls: raw.calls.length ? raw.calls : written?.calls ?? [] };
      if (!reply.text.trim().startsWith(shown.text.trim())) {
        emit("message.discarded", { reason: "that was the model's reasoning" });
        shown.text = "";
        show("reasoning", raw.reasoning.slice(shown.reasoning.length));
      }
      show("text", reply.text.startsWith(shown.text) ? reply.text.slice(shown.text.length) : "");
      this.#reportUsage(reply, schema !== undefined, started);
      return reply;
    } catch (error) {
      // A reply that broke off has been paid for too.
      const counted = error instanceof ProviderError ? error.facts.usage : undefined;
      if ((received || counted) && model.isPaid) {
        const guess = estimateUsage({ ...prefix, messages: history.messages }, shown.reasoning + shown.text);
        const usage = counted
          ? { ...counted, output_tokens: Math.max(counted.output_tokens, guess.output_tokens) }
          : { ...guess, cached_tokens: Math.min(history.count?.tokens ?? 0, guess.input_tokens) };
        this.#reportUsage({ usage, calls: [] }, false, started);
      }
      if (signal.aborted && shown.text.trim()) {
        // The user has read this much, and may refer to it.
        history.append(turn.id, { role: "assistant", text: shown.text, calls: [], model: model.name });
        emit("message.completed", { text: shown.text, calls: 0 });
      } else if (received && !(error instanceof RunawayReply)) {
        emit("message.discarded", { reason: signal.aborted ? "interrupted" : "the reply was cut short" });
      }
      throw error;
    }
  }

  #reportUsage({ usage, calls }: Pick<Reply, "usage" | "calls">, isCorrection: boolean, started: number): void {
    const { turn, setup: { model }, calls: { iteration } } = this;
    const last = turn.history.messages.at(-1);
    const isSummary = last?.role === "tool" && last.name === "subagent" && !calls.length;
    const pass = isCorrection ? "correction" : isSummary ? "synthesis" : "main";
    reportUsage(turn, { model, usage, started, iteration, pass, toolCallCount: calls.length });
  }

  #stallOf({ text, reasoning, calls, cutOff, unclear, objection }: ParsedReply): Stall | undefined {
    const { plan, state, history } = this.turn;
    const hasTools = allowsCalls(this.setup.prefix);
    if (calls.length && hasTools) return undefined;
    if (!text.trim()) return cutOff ? (reasoning ? "thinking" : undefined) : "empty";
    if (cutOff && repeatedPassage(text)) return "repetition";
    // A plan or a conversation may mention steps without taking them.
    if (cutOff || !hasTools || plan || state.isDialogue || this.setup.model.size !== "small") return undefined;
    if (objection) return "unusable";
    const hasActed = this.calls.changed.length > 0 || showsWork(history.messages);
    return unclear ? "unclear" : announcesAction(text, hasActed) ? "announced" : undefined;
  }

  /** The turn fails. It ends with this reply if that has any text, or if files were changed before it. */
  #giveUp(symptom: string, why: string, reply: ParsedReply | undefined): ParsedReply {
    const { emit } = this.turn;
    this.gaveUp = `${this.setup.model.name} ${symptom}${why}.`;
    emit("warning", { message: `${this.gaveUp} Review what was done.` });
    if (reply && !reply.cutOff && (reply.text.trim() || this.calls.changed.length)) return reply;
    emit("message.discarded", { reason: `the model ${symptom}` });
    throw new KolkError("The turn ended with no answer. Rephrase the task, or use another model.");
  }
}

/** Whether a claim of work is believable. An edit that failed, or a command that only looked, does not make it so. */
function showsWork(messages: readonly Message[]): boolean {
  return messages.some((message) =>
    message.role === "tool"
      ? message.changed.length > 0 || (message.ok && /^(?:write|edit|use|subagent)$/.test(message.name))
      : message.role === "assistant" && message.calls.some(mayHaveSideEffects)
  );
}

function callSchema({ name, parameters }: ToolSpec): Record<string, unknown> {
  return {
    type: "object",
    properties: { name: { enum: [name] }, arguments: parameters },
    required: ["name", "arguments"],
  };
}
