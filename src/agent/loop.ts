import type { Mechanisms } from "../config/mechanisms.ts";
import type { Settings } from "../config/schema.ts";
import type { Sleep } from "../platform/time.ts";
import type { Preamble, ToolSpec } from "../protocol/messages.ts";
import { plural } from "../protocol/text.ts";
import type { Model, Reply } from "../providers/model.ts";
import type { LogFields } from "../store/turn_log.ts";
import { outputLimit, tokensIn } from "../tools/output.ts";
import type { Pipeline } from "../tools/pipeline/pipeline.ts";
import type { RepairedCall } from "../tools/pipeline/repair.ts";
import { summarise } from "../tools/pipeline/summary.ts";
import { CallRunner } from "./call_runner.ts";
import type { Checked, CheckSetup, TurnCheck } from "./check/turn_check.ts";
import { resultWithoutRun } from "./history.ts";
import { LoopGuard } from "./loop_guard.ts";
import { Recovery } from "./recovery.ts";
import type { Turn, TurnEnd } from "./runner.ts";

export interface LoopParts {
  model: Model;
  preamble: Preamble;
  pipeline: Pipeline;
  mechanisms: Mechanisms;
  session: Settings["session"];
  check: CheckSetup;
  roundLimit: number;
  sleep: Sleep;
}

export type LoopEnd = TurnEnd & { why: LogFields["loop_end"]["reason"] };
type Stop = { why: LoopEnd["why"]; reason: string };

const SEND_BACKS = 3;
const SAME_AGAIN = "\n[The same call gave the same result before. Do something different, or give your answer.]";

/** One turn of kolk's own: ask the model and run its calls, until it answers or something stops it. */
export class Loop {
  readonly #recovery: Recovery;
  readonly #guard = new LoopGuard();
  readonly #calls: CallRunner;
  #check: TurnCheck | undefined;
  /** The newest verdict, and how many calls had run by then. */
  #checked: Checked & { after: number } | undefined;
  #sentBack = 0;
  /** The tokens that the window has left. */
  #free = 0;
  #rounds = 0;
  #roundsAllowed: number;

  constructor(private readonly turn: Turn, private readonly parts: LoopParts) {
    this.#roundsAllowed = parts.roundLimit;
    this.#calls = new CallRunner(turn, parts.pipeline, () => this.iterations);
    this.#recovery = new Recovery(turn, {
      ...parts,
      isTool: (name) => parts.pipeline.isTool(name),
      hasChangedFiles: () => this.#calls.changed.length > 0,
    });
  }

  get iterations(): number {
    return this.#recovery.iterations;
  }

  async run(): Promise<LoopEnd> {
    const { turn } = this;
    let misshapen: ToolSpec | undefined;
    while (true) {
      const reply = await this.#recovery.nextReply(misshapen);
      const calls = this.#record(reply);
      this.#free = this.parts.model.window - reply.usage.input_tokens - reply.usage.output_tokens;
      // A schema allows nothing but the call, so it is never imposed twice running.
      misshapen = misshapen || !this.parts.mechanisms.has("prompt-tools") ? undefined : calls.at(-1)?.misshapen;
      const stop = calls.length ? await this.#runRound(calls) : undefined;
      if (stop) {
        await this.#verify();
        return { status: "stopped", result: "", ...stop };
      }
      const complaint = calls.length || reply.cutOff ? undefined : await this.#complaint();
      const told = [...complaint ? [complaint] : [], ...turn.takeSteering()];
      if (told.length) turn.history.appendPrompt(turn.id, told.join("\n\n"));
      else if (!calls.length) return this.#conclude(reply);
    }
  }

  /** Checks the turn's changes, unless nothing can have changed since the last time. */
  async #verify(): Promise<Checked | undefined> {
    const { ran, changed } = this.#calls;
    const since = ran.slice(this.#checked?.after);
    if (!changed.length || !since.some((call) => call.changed.length || call.name === "bash")) return undefined;
    this.#check ??= new (await import("./check/turn_check.ts")).TurnCheck(this.turn, this.#calls, this.parts.check);
    this.#checked = { ...await this.#check.verify(), after: ran.length };
    return this.#checked;
  }

  /** What sends the model back to work, a bounded number of times. */
  async #complaint(): Promise<string | undefined> {
    const complaint = (await this.#verify())?.complaint;
    return complaint && this.#sentBack++ < SEND_BACKS && !this.turn.overBudget() ? complaint : undefined;
  }

  #record(reply: Reply): RepairedCall[] {
    const { id, history, emit } = this.turn;
    const { model, preamble, pipeline } = this.parts;
    const { text, reasoning } = reply;
    const calls = preamble.tools.length ? pipeline.repair(reply, (call) => history.hasCall(call)) : [];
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
      model: model.name,
    });
    emit("message.completed", { text, calls: calls.length });
    return calls;
  }

  /** Runs the calls in the order sent. Each gets a result, also when the turn stops or is cancelled part-way. */
  async #runRound(calls: readonly RepairedCall[]): Promise<Stop | undefined> {
    const { id, history, signal } = this.turn;
    const waiting = [...calls];
    let stop: Stop | undefined;
    try {
      stop = await this.#limitReached();
      for (let call = waiting[0]; call && !stop; call = waiting[0]) {
        stop = await this.#looping(call);
        if (stop) break;
        waiting.shift();
        await this.#runCall(call, waiting.length + 1);
        signal.throwIfAborted();
      }
    } finally {
      const why = `Not run. ${stop?.reason ?? "The turn was interrupted."}`;
      if (stop || signal.aborted) waiting.forEach(({ stored }) => history.append(id, resultWithoutRun(stored, why)));
    }
    return stop;
  }

  async #runCall(call: RepairedCall, callsLeft: number): Promise<void> {
    const { id, history } = this.turn;
    const limit = outputLimit(this.parts.model.window, this.#free, callsLeft) - SAME_AGAIN.length;
    const { message } = await this.#calls.run(call, limit);
    this.#free -= tokensIn(message.text);
    const stale = this.#guard.record(call, message);
    history.append(id, stale ? { ...message, text: message.text + SAME_AGAIN } : message);
  }

  async #limitReached(): Promise<Stop | undefined> {
    const overBudget = this.turn.overBudget();
    if (overBudget) return { why: "limit", reason: overBudget };
    if (this.#rounds++ < this.#roundsAllowed) return undefined;
    const used = `The turn has used its ${plural(this.#roundsAllowed, "tool round")}.`;
    if (await this.#personSays(`${used} Go on?`, "Go on")) {
      this.#roundsAllowed += this.parts.roundLimit;
      return undefined;
    }
    return {
      why: "max_iterations",
      reason: `${used} Go on with 'kolk -r', or raise --effort or agent.maxToolIterations.`,
    };
  }

  async #looping(call: RepairedCall): Promise<Stop | undefined> {
    if (!this.#guard.wouldLoop(call)) return undefined;
    const seen = `The model keeps making one call and getting the same result: ${summarise(call)}`;
    if (await this.#personSays(`${seen}. Run it again?`, "Run it again")) {
      this.#guard.forget();
      return undefined;
    }
    return { why: "loop_guard", reason: `${seen}. Give it a hint with 'kolk -r', or use a stronger model.` };
  }

  async #personSays(question: string, yes: string): Promise<boolean> {
    return await this.turn.person?.choose(question, ["Stop", yes], this.turn.signal) === yes;
  }

  #conclude({ text, cutOff }: Reply): LoopEnd {
    const result = text.trim() ? text : "";
    if (cutOff) {
      const reason =
        "The answer was cut off at the model's length limit. Ask for the rest with 'kolk -r', or enlarge the window.";
      return { status: "stopped", result, reason, why: "limit" };
    }
    const { state, command, note } = this.#checked?.receipt ?? {};
    if (state === "red") {
      const reason = note
        ? `\`${command}\` is red, but ${note}. Ask kolk to mend the tests, if you want that.`
        : `\`${command}\` is still red. Give the model a hint with 'kolk -r', or use a stronger one.`;
      return { status: "failed", result, reason, why: "done" };
    }
    const { unapproved } = this.#calls;
    if (!unapproved.size) return { status: "ok", result, why: "done" };
    const reason = `Refused, because nobody could be asked: ${[...unapproved].join("; ")}. ` +
      "Allow edits with -P auto-approve, everything with -P full-auto, or single calls with --allow.";
    return { status: "needs_approval", result, reason, why: "done" };
  }
}
