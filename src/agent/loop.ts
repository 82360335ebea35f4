import type { Features } from "../config/features.ts";
import type { Settings } from "../config/schema.ts";
import type { Sleep } from "../util/time.ts";
import { allowsCalls, type PromptPrefix, type ToolSpec } from "../protocol/messages.ts";
import type { Model, Reply } from "../providers/model.ts";
import type { LogFields } from "../store/turn_log.ts";
import type { ToolPipeline } from "../tools/pipeline/pipeline.ts";
import type { RepairedCall } from "../tools/pipeline/repair.ts";
import type { ContextAttacher } from "./context_attacher.ts";
import type { CallRunner } from "./call_runner.ts";
import type { Verifier } from "./check/verifier.ts";
import type { CodeBlockActions } from "./guided/code_block_actions.ts";
import { Recovery } from "./recovery.ts";
import type { Rounds } from "./rounds.ts";
import type { Turn, TurnResult } from "./turn.ts";
import { askStopHooks, fixRequest, takeSteering } from "./turn_ending.ts";

export interface LoopParts {
  model: Model;
  preamble: PromptPrefix;
  pipeline: ToolPipeline;
  features: Features;
  session: Settings["session"];
  calls: CallRunner;
  attacher: ContextAttacher;
  rounds: Rounds;
  verifier: Verifier;
  guide: CodeBlockActions | undefined;
  sleep: Sleep;
  temperature?: number;
}

export type LoopEnd = TurnResult & { why: LogFields["loop_end"]["reason"] };

/** One turn of kolk's own: ask the model and run its calls, until it answers or something stops it. */
export class Loop {
  /** Whether the model has said anything. */
  heard = false;
  #wasSentBack = false;
  readonly #recovery: Recovery;

  constructor(private readonly turn: Turn, private readonly parts: LoopParts) {
    this.#recovery = new Recovery(turn, { ...parts, isTool: (name) => parts.pipeline.isTool(name) });
  }

  async run(): Promise<LoopEnd> {
    const { model, features, rounds, verifier, guide } = this.parts;
    let misshapen: ToolSpec | undefined;
    // A turn that goes on may have had its briefing.
    if (!this.turn.continued || this.turn.history.messages.at(-1)?.role === "user") await guide?.briefer.begin();
    while (true) {
      const reply = await this.#recovery.nextReply(misshapen);
      const calls = this.#record(reply);
      const free = model.window - reply.usage.input_tokens - reply.usage.output_tokens;
      // A schema allows nothing but the call, so it is never imposed twice running.
      misshapen = misshapen || !features.has("prompt-tools") ? undefined : calls.at(-1)?.misshapen;
      const stop = calls.length ? await rounds.run(calls, { window: model.window, free }) : undefined;
      if (stop) {
        await verifier.verify();
        return { status: "stopped", result: "", ...stop };
      }
      const done = !calls.length || (guide?.settles(reply) ?? false);
      const complaint = done && !reply.cutOff ? await verifier.complaint() : undefined;
      if (await this.#tell(complaint) || !done) continue;
      const answer = guide && calls.length ? { ...reply, text: guide.sumUp() } : reply;
      if (answer.cutOff || !await this.#isSentBack(answer.text)) return await this.#conclude(answer);
    }
  }

  /** A Stop hook can do that once a turn. So can what the user has typed while it ran. */
  async #isSentBack(answer: string): Promise<boolean> {
    const { turn, parts: { guide, calls: { changed } } } = this;
    const objection = await askStopHooks(turn, { answer, again: this.#wasSentBack, changed });
    if (objection === undefined) return await this.#tell(undefined);
    if (objection.isOverruled) return false;
    if (guide) await guide.briefer.steer(objection.reason);
    else turn.history.appendPrompt(turn.id, objection.prompt);
    return this.#wasSentBack = true;
  }

  /** Passes on a red check and what the user has typed. Gives whether there was either. */
  async #tell(complaint: string | undefined): Promise<boolean> {
    const { turn: { id, history }, parts: { guide, attacher } } = this;
    const { text, context } = await takeSteering(this.turn);
    if (!complaint && !text) return false;
    const { words, attached } = await attacher.toSteering(text, context);
    const order = complaint && fixRequest(complaint);
    if (!guide) history.appendPrompt(id, [order, words].filter(Boolean).join("\n\n"), attached, words);
    else if (text) await guide.briefer.steer(words, attached);
    else await guide.briefer.retry();
    return true;
  }

  #record(reply: Reply): RepairedCall[] {
    const { id, history, emit } = this.turn;
    const { model, preamble, pipeline } = this.parts;
    const { text, reasoning } = reply;
    this.heard = true;
    const calls = allowsCalls(preamble) ? pipeline.repair(reply, (call) => history.hasCall(call)) : [];
    if (reply.calls.length > calls.length) {
      emit("warning", {
        message: "The model tried to call a tool, but chat mode runs none. Use --mode code for that.",
      });
    }
    // Strict servers refuse a history that holds an empty message.
    if (!text.trim() && !calls.length) return [];
    const stored = calls.map((call) => call.stored);
    history.append(id, {
      role: "assistant",
      text,
      calls: stored,
      reasoning: reasoning || undefined,
      ...reply.sealed && { sealed: reply.sealed },
      model: model.name,
    });
    emit("message.completed", { text, calls: calls.length });
    return calls;
  }

  async #conclude({ text, cutOff }: Reply): Promise<LoopEnd> {
    const { verifier, calls: { unapproved }, guide } = this.parts;
    const result = text.trim() ? text : "";
    if (cutOff) {
      const reason = "The answer was cut off at the model's length limit.";
      const advice = "Ask for the rest with 'kolk -r', or enlarge the window.";
      return { status: "stopped", result, reason, advice, cause: "length", why: "limit" };
    }
    const notDone = unapproved.size ? undefined : guide?.whyNotDone(text);
    if (notDone) return { status: "failed", result, reason: notDone, why: "done" };
    const [end, { gaveUp }] = [await verifier.conclude(result), this.#recovery];
    if (end.status !== "ok" || !gaveUp) return { ...end, why: "done" };
    const advice = "Put the task another way, or use another model.";
    return { status: "failed", result, reason: `The work may be unfinished: ${gaveUp}`, advice, why: "done" };
  }
}
