import { EFFORT_LIMITS } from "../config/effort_limits.ts";
import { allowsCalls, fullText, type ToolSpec } from "../protocol/messages.ts";
import { ProviderError } from "../providers/errors.ts";
import type { Reply } from "../providers/model.ts";
import type { Safeguard } from "../safety/safeguards.ts";
import type { LogFields } from "../store/turn_log.ts";
import { outputLimit, tokensIn } from "../tools/output.ts";
import { summarizeCall } from "../tools/pipeline/call_summary.ts";
import type { RepairedCall } from "../tools/pipeline/repair.ts";
import { plural } from "../util/text.ts";
import { type ActionFormat, ToolCallActions } from "./actions.ts";
import { CallRunner } from "./call_runner.ts";
import { ContextAttacher, storePrompt } from "./context_attacher.ts";
import { resultWithoutRun } from "./history.ts";
import { LoopGuard } from "./loop_guard.ts";
import { ModelRequester } from "./model_request.ts";
import type { AgentServices, ModelSetup } from "./services.ts";
import type { Turn, TurnRunner } from "./turn.ts";
import { TurnEnding } from "./turn_ending.ts";
import type { TurnResult } from "./turn_state.ts";

type EndReason = LogFields["loop_end"]["reason"];
type LoopResult = TurnResult & { why: EndReason };
type Stop = Pick<LoopResult, "why" | "reason" | "cause" | "advice">;
/** The context window, and the tokens that are left in it. */
type Room = Record<"window" | "free", number>;

const ALL_SAFEGUARDS = new Set<Safeguard>(["floor", "scrubber", "rules", "quotas", "plan", "sandbox", "hooks"]);
const MAX_PARALLEL_CALLS = 8;
const REPEAT_NOTICE = "\n[The same call gave the same result before. Do something different, or give your answer.]";

/** Runs turns with kolk's own loop, in which every call goes through the tool pipeline. */
export function loopRunner(services: AgentServices): TurnRunner {
  return { name: "this version of kolk", enforces: ALL_SAFEGUARDS, run: (turn) => runLoop(turn, services) };
}

async function runLoop(turn: Turn, services: AgentServices): Promise<TurnResult> {
  const { history, signal, log } = turn;
  const start = history.head;
  const calls = new CallRunner(turn, services.pipeline);
  let loop: AgentLoop | undefined;
  let why: EndReason | undefined;
  try {
    const { setup, news } = await prepareModel(turn, services);
    const attacher = new ContextAttacher(turn, services, setup);
    const jobs = services.shell.takeJobReports(services.scrub).map((text) => ({ kind: "job", text } as const));
    const prompt = await attacher.storePrompt([...news, ...jobs, ...turn.context]);
    loop = new AgentLoop({ ...turn, prompt }, services, setup, calls, attacher);
    const result = await loop.run();
    why = result.why;
    return result;
  } catch (error) {
    const fault = error instanceof ProviderError ? error.fault : undefined;
    // A prompt that can never fit would make every later turn fail too, so it is dropped.
    if (fault === "overflow" && !loop?.hasReply) history.moveTo(start);
    if (fault === "rate_limit" || fault === "quota") why = "limit";
    throw error;
  } finally {
    log("loop_end", { iterations: calls.iteration, reason: why ?? (signal.aborted ? "aborted" : "error") });
  }
}

/** If there is no model, the prompt is still stored, so that the session can be resumed. */
async function prepareModel(
  turn: Turn,
  { prompts }: AgentServices,
): Promise<{ setup: ModelSetup; news: Turn["context"] }> {
  try {
    const model = await turn.model();
    const { prefix, news } = await prompts.prepare(turn, model);
    return { setup: { model, prefix }, news };
  } catch (error) {
    storePrompt(turn);
    throw error;
  }
}

/** Asks the model for a reply and runs its calls, until it has answered or a limit stops it. */
class AgentLoop {
  hasReply = false;
  readonly #guard = new LoopGuard();
  readonly #roundLimit: number;
  #roundsAllowed: number;
  #rounds = 0;
  #lastCompaction: number | undefined;

  constructor(
    private readonly turn: Turn,
    private readonly services: AgentServices,
    private readonly setup: ModelSetup,
    private readonly calls: CallRunner,
    private readonly attacher: ContextAttacher,
  ) {
    const limit = services.settings.agent?.maxToolIterations ?? EFFORT_LIMITS[turn.effort].toolRounds;
    this.#roundsAllowed = this.#roundLimit = limit;
  }

  async run(): Promise<LoopResult> {
    const { turn, services, setup, calls, attacher } = this;
    const actions = await this.#actionFormat();
    const requester = new ModelRequester(turn, services, setup, calls, actions);
    const ending = new TurnEnding(turn, calls, actions.verifier, attacher, (message) => actions.followUp(message));
    const isAtPrompt = !turn.continued || turn.history.messages.at(-1)?.role === "user";
    let searched = isAtPrompt ? await actions.begin() : undefined;
    let malformed: ToolSpec | undefined;
    let earlierAnswer = "";
    while (true) {
      const reply = searched ?? await requester.nextReply(malformed);
      searched = undefined;
      const toolCalls = this.#record(reply);
      // A schema allows nothing but the call, so it is never imposed twice in a row.
      const mayConstrain = services.features.has("prompt-tools") && setup.model.size !== "large";
      malformed = malformed || !mayConstrain ? undefined : toolCalls.at(-1)?.violatedSpec;

      const { window } = setup.model;
      const free = window - reply.usage.input_tokens - reply.usage.output_tokens;
      const stop = toolCalls.length ? await this.#runCalls(toolCalls, { window, free }, reply.isFromSearch) : undefined;
      if (stop) {
        await actions.verifier.verify();
        if (stop.cause === "loop" && (searched = await actions.lastResort())) continue;
        return { status: "stopped", result: "", ...stop };
      }

      const isDone = !toolCalls.length || reply.isFromSearch || actions.isComplete(reply);
      if (!isDone || reply.cutOff) {
        if (!await ending.steer() && isDone) return cutOff(reply);
        continue;
      }
      const answer = await ending.tryToEnd(() => toolCalls.length ? this.#summary() : reply.text);
      if (answer === undefined) continue;
      searched = await actions.lastResort();
      // If the search finds nothing either, the model's own explanation still matters.
      if (searched && !searched.calls.length) earlierAnswer = `${answer}\n\n`;
      if (searched) continue;
      return {
        ...await this.#conclude(earlierAnswer + answer, actions, reply.isFromSearch ? undefined : requester.gaveUp),
        why: "done",
      };
    }
  }

  /** The answer of a turn that ends on changes. */
  #summary(): string {
    const { turn: { id, history, emit }, calls: { changed } } = this;
    const text = changed.length ? `Changed ${changed.join(", ")}.` : "Nothing was changed.";
    history.append(id, { role: "assistant", text, calls: [] });
    emit("message.delta", { text });
    emit("message.completed", { text, calls: 0 });
    return text;
  }

  async #actionFormat(): Promise<ActionFormat> {
    const { turn, services, setup: { model, prefix }, calls } = this;
    if (!prefix.guided) return new ToolCallActions(turn, services, model, calls);
    const { CodeBlockActions } = await import("./guided/code_block_actions.ts");
    // kolk's own reads are already within a budget, and their line numbers are not sent.
    const room = { window: model.window * 4, free: Infinity };
    const runOwnCalls = (own: readonly RepairedCall[]): Promise<unknown> => this.#runCalls(own, room, true);
    return new CodeBlockActions(turn, services, { model, prefix, calls, files: await services.files(), runOwnCalls });
  }

  /** Adds the reply to the history, and returns its calls. */
  #record(reply: Reply): RepairedCall[] {
    const { turn: { id, history, emit }, services: { pipeline }, setup: { model, prefix } } = this;
    const { text, reasoning, sealed } = reply;
    this.hasReply = true;
    const calls = allowsCalls(prefix) ? pipeline.repair(reply, (call) => history.hasCall(call)) : [];
    if (reply.calls.length > calls.length) {
      emit("warning", {
        message: "The model tried to call a tool, but chat mode runs none. Use --mode code for that.",
      });
    }
    // Strict servers reject a history that contains an empty message.
    if (!text.trim() && !calls.length) return [];
    history.append(id, {
      role: "assistant",
      text,
      calls: calls.map((call) => call.stored),
      reasoning: reasoning || undefined,
      ...sealed && { sealed },
      model: model.name,
    });
    emit("message.completed", { text, calls: calls.length });
    return calls;
  }

  /**
   * Runs one round of calls in order, except that neighbours that only read run side by side. Each gets a result, even
   * if the turn stops or is cancelled midway. A round of kolk's `own` calls counts against no limit.
   */
  async #runCalls(calls: readonly RepairedCall[], { window, free }: Room, own = false): Promise<Stop | undefined> {
    const { id, history, signal } = this.turn;
    const waiting = [...calls];
    let stop: Stop | undefined;
    try {
      stop = own ? undefined : await this.#checkLimits();
      for (let first = waiting[0]; first && !stop; first = waiting[0]) {
        stop = own ? undefined : await this.#checkForLoop(first);
        if (stop) break;
        const limit = outputLimit(window, free, waiting.length) - REPEAT_NOTICE.length;
        const batch = waiting.splice(0, this.setup.prefix.guided ? 1 : await this.#batchSize(waiting));
        for (const [call, running] of batch.map((call) => [call, this.calls.run(call, limit)] as const)) {
          const message = this.attacher.forResult(call, (await running).message);
          free -= tokensIn(fullText(message));
          const isRepeat = !own && this.#guard.record(call, message);
          history.append(id, isRepeat ? { ...message, text: message.text + REPEAT_NOTICE } : message);
        }
        signal.throwIfAborted();
      }
    } finally {
      const why = `Not run. ${stop?.reason ?? "The turn was interrupted."}`;
      if (stop || signal.aborted) waiting.forEach(({ stored }) => history.append(id, resultWithoutRun(stored, why)));
    }
    return stop;
  }

  /** How many of the first calls may run at once. A repeated call waits, so that the loop guard sees it. */
  async #batchSize(calls: readonly RepairedCall[]): Promise<number> {
    const keys = new Set<string>();
    for (const call of calls.length > 1 ? calls.slice(0, MAX_PARALLEL_CALLS) : []) {
      const key = JSON.stringify([call.name, call.args]);
      if (keys.has(key) || this.#guard.wouldLoop(call) || !await this.services.pipeline.onlyReads(call)) break;
      keys.add(key);
    }
    return keys.size || 1;
  }

  async #checkLimits(): Promise<Stop | undefined> {
    const overBudget = this.turn.overBudget();
    if (overBudget) return { why: "limit", reason: overBudget };
    if (this.#rounds++ < this.#roundsAllowed) return undefined;
    const reason = `The turn has used its ${plural(this.#roundsAllowed, "tool round")}.`;
    if (await this.#confirm(`${reason} Continue?`, "Continue")) return void (this.#roundsAllowed += this.#roundLimit);
    const advice = "Continue with 'kolk -r', or raise --max-rounds.";
    return { why: "max_iterations", cause: "rounds", reason, advice };
  }

  async #checkForLoop(call: RepairedCall): Promise<Stop | undefined> {
    const compaction = this.turn.history.branch.compaction?.id;
    // Rereading what a compaction has dropped is not a loop.
    if (compaction !== this.#lastCompaction) this.#guard.reset();
    this.#lastCompaction = compaction;
    if (!this.#guard.wouldLoop(call)) return undefined;
    const reason = `The model keeps making one call and getting the same result: ${summarizeCall(call)}.`;
    if (await this.#confirm(`${reason} Run it again?`, "Run it again")) return void this.#guard.reset();
    return {
      why: "loop_guard",
      cause: "loop",
      reason,
      advice: "Give it a hint with 'kolk -r', or use a stronger model.",
    };
  }

  async #confirm(question: string, yes: string): Promise<boolean> {
    return await this.turn.user?.choose(question, ["Stop", yes], this.turn.signal) === yes;
  }

  async #conclude(answer: string, actions: ActionFormat, gaveUp: string | undefined): Promise<TurnResult> {
    const result = answer.trim() ? answer : "";
    const notDone = this.calls.unapproved.size ? undefined : actions.whyNotDone(answer);
    if (notDone) return { status: "failed", result, reason: notDone };
    const end = await actions.verifier.conclude(result);
    if (end.status !== "ok" || !gaveUp) return end;
    const advice = "Rephrase the task, or use another model.";
    return { status: "failed", result, reason: `The work may be unfinished: ${gaveUp}`, advice };
  }
}

function cutOff({ text }: Reply): LoopResult {
  const reason = "The answer was cut off at the model's length limit.";
  const advice = "Ask for the rest with 'kolk -r', or increase the context window.";
  return { status: "stopped", result: text.trim() ? text : "", reason, advice, cause: "length", why: "limit" };
}
