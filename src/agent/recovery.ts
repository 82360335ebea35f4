import type { Settings } from "../config/schema.ts";
import { KolkError } from "../protocol/errors.ts";
import { allowsCalls, type Message, type ToolSpec } from "../protocol/messages.ts";
import { askModel, type ParsedReply, type RequestOptions, RunawayReply } from "./ask_model.ts";
import type { CallRunner } from "./call_runner.ts";
import type { CodeBlockActions } from "./guided/code_block_actions.ts";
import { AutoCompactor } from "./compaction/auto_compactor.ts";
import { mayChangeUnseen } from "./loop_guard.ts";
import type { Turn } from "./turn.ts";
import { REMEDIES, repeatedPassage, speaksOfAction, type Stall } from "./stalls.ts";

const NUDGES_IN_A_ROW = 2;
/** The temperature at which a model is asked for something else than it has just said. */
const ANOTHER_TRY = 0.7;

interface RecoveryParts extends Omit<RequestOptions, "iteration"> {
  session: Settings["session"];
  calls: CallRunner;
  guide: CodeBlockActions | undefined;
}

/** A reply that was ended as a runaway leaves only its stall. */
type Attempt = { reply: ParsedReply; stall: undefined } | { reply?: ParsedReply; stall: Stall };

/** Gets a turn its next useful reply: one that stalls is dropped, and the model is told what to do instead. */
export class Recovery {
  /** Why the newest reply is one that stalled, if it is. */
  gaveUp: string | undefined;
  readonly #window: AutoCompactor | undefined;

  constructor(private readonly turn: Turn, private readonly asking: RecoveryParts) {
    const { model, preamble, session: settings, sleep, features } = asking;
    if (features.has("compaction")) this.#window = new AutoCompactor(turn, { model, preamble, settings, sleep });
  }

  /** With `misshapen`, the server is asked to hold the reply to a valid call of that tool. */
  async nextReply(misshapen?: ToolSpec): Promise<ParsedReply> {
    const { emit, log } = this.turn;
    this.gaveUp = undefined;
    let extra: Partial<RequestOptions> = misshapen ? { schema: callSchema(misshapen) } : {};
    if (this.asking.guide?.attempts.setback?.reverted) extra.temperature = ANOTHER_TRY;
    if (misshapen) log("retry", { iteration: this.asking.calls.iteration, kind: "tool-correction" });
    for (let nudges = 0;; nudges++) {
      const { reply, stall } = await this.#ask(extra);
      if (!stall) return reply;
      const { symptom, logged } = REMEDIES[stall];
      if (nudges === NUDGES_IN_A_ROW || this.turn.overBudget()) return this.#giveUp(symptom, reply);
      log("retry", { iteration: this.asking.calls.iteration, kind: logged });
      emit("message.discarded", { reason: `the model ${symptom}` });
      this.#nudge(stall, reply);
      extra = this.#retryAfter(stall);
    }
  }

  #nudge(stall: Stall, reply: ParsedReply | undefined): void {
    const { turn: { id, history }, asking: { guide, model } } = this;
    // The model must see what the nudge refers to. But a runaway reply would lead it on, and a guided one copies its own.
    if (reply?.text.trim() && stall !== "repetition" && !guide) {
      history.append(id, { role: "assistant", text: reply.text, calls: [], model: model.name });
    }
    // A guided model has no calls to make.
    const { nudge } = REMEDIES[stall === "announced" && guide ? "unusable" : stall];
    history.appendPrompt(id, reply?.objection ?? nudge);
  }

  #retryAfter(stall: Stall): Partial<RequestOptions> {
    if (stall === "thinking") return { effort: "low" };
    return {
      temperature: this.asking.guide ? ANOTHER_TRY : this.asking.temperature,
      // A file may really be that repetitive, so what is sent a second time is taken as meant.
      allowsRepetitiveData: stall === "repetition",
    };
  }

  async #ask(extra: Partial<RequestOptions>): Promise<Attempt> {
    try {
      const ask = (): Promise<ParsedReply> =>
        askModel(this.turn, { ...this.asking, ...extra, iteration: ++this.asking.calls.iteration });
      const heard = await (this.#window?.fitted(ask) ?? ask());
      const reply = await this.asking.guide?.hear(heard) ?? heard;
      const stall = this.asking.features.has("recovery") ? this.#stallOf(reply) : undefined;
      return { reply, stall };
    } catch (error) {
      if (error instanceof RunawayReply) return { stall: error.stall };
      throw error;
    }
  }

  #stallOf({ text, reasoning, calls, cutOff, unclear, objection }: ParsedReply): Stall | undefined {
    const hasTools = allowsCalls(this.asking.preamble);
    if (calls.length && hasTools) return undefined;
    if (!text.trim()) return cutOff ? (reasoning ? "thinking" : undefined) : "empty";
    if (cutOff && repeatedPassage(text)) return "repetition";
    if (cutOff || !hasTools) return undefined;
    // A plan speaks of steps that it does not take.
    if (this.turn.plan || this.turn.isDialogue()) return undefined;
    if (objection) return "unusable";
    const hasActed = this.asking.calls.changed.length > 0 || showsWork(this.turn.history.messages);
    return unclear ? "unclear" : speaksOfAction(text, hasActed) ? "announced" : undefined;
  }

  /** The turn fails. It ends on this reply if it has words, or if files were changed before it. */
  #giveUp(symptom: string, reply: ParsedReply | undefined): ParsedReply {
    const { emit } = this.turn;
    const problem = `${this.asking.model.name} ${symptom}, also when asked again.`;
    this.gaveUp = problem;
    emit("warning", { message: `${problem} Check for yourself what was done.` });
    if (reply && !reply.cutOff && (reply.text.trim() || this.asking.calls.changed.length)) return reply;
    emit("message.discarded", { reason: `the model ${symptom}` });
    throw new KolkError("The turn ended with no answer. Put the task another way, or use another model.");
  }
}

/** Whether a claim of work is believable. An edit that failed, or a command that only looked, does not make it so. */
function showsWork(messages: readonly Message[]): boolean {
  return messages.some((message) =>
    message.role === "tool"
      ? message.changed.length > 0 || (message.ok && /^(?:write|edit|use|subagent)$/.test(message.name))
      : message.role === "assistant" && message.calls.some(mayChangeUnseen)
  );
}

function callSchema({ name, parameters }: ToolSpec): Record<string, unknown> {
  return {
    type: "object",
    properties: { name: { enum: [name] }, arguments: parameters },
    required: ["name", "arguments"],
  };
}
