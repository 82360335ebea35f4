import { CompatModel } from "../../../providers/compat_model.ts";
import type { Connection } from "../../../providers/connection.ts";
import { ProviderError } from "../../../providers/errors.ts";
import type { ChatRequest, Model, Reply } from "../../../providers/model.ts";
import { estimatePrompt } from "../../../providers/tokens.ts";
import type { Profile } from "../../../store/model_tables.ts";
import { randomId } from "../../../util/ids.ts";
import { abortable } from "../../../util/time.ts";
import { judgeReply, requestFor, type Task, TASKS, type Trial } from "./edit_trial.ts";

/** Servers stream about one token in each piece. */
const PIECES = { toTimeWriting: 16, ofAnAnswer: 8 };
/** A reply is abandoned after this many characters without a tool call. */
const MAX_TEXT = 500;
/** Input speed is measured on as many tokens as the model writes in this time. Reading is several times faster. */
const READING = { secondsOfWriting: 10, min: 60, max: 1500 };
const FILLER = "The quick brown fox jumps over the lazy dog. ";
const FILLER_TOKENS = 10;

/** The results so far, which are usable even if the probe times out. */
export interface Findings {
  /** Trials with the tools sent through the server's API, and with the tools described in the prompt. */
  offered: Trial[];
  described: Trial[];
  /** The time to the first token, which includes loading the model. */
  startMs?: number;
  reads?: number;
  writes?: number;
}

export interface ProbeOptions {
  now(): number;
  progress(text: string): void;
  signal: AbortSignal;
}

/** A reply, or as much of it as was wanted. */
interface Timed {
  text: string;
  reply: Reply | undefined;
  pieces: number;
  firstMs: number;
  lastMs: number;
}

/** Measures a model's speed and its ability to call tools, most useful results first. It runs no tool. */
export class CapabilityProbe {
  readonly findings: Findings = { offered: [], described: [] };
  #takesTools: boolean;

  constructor(private readonly connection: Connection, private readonly options: ProbeOptions) {
    this.#takesTools = connection.takesTools;
  }

  async run(): Promise<void> {
    await this.#timeWriting();
    for (const [index, task] of TASKS.entries()) {
      this.options.progress(`edit ${index + 1} of ${TASKS.length}`);
      await this.#tryBothWays(task);
      if (index === 0) await this.#timeReading();
    }
  }

  async #timeWriting(): Promise<void> {
    this.options.progress("loading the model and measuring output speed");
    const { pieces, firstMs, lastMs } = await this.#ask(
      this.connection.bare,
      plainRequest("Count from 1 to 30."),
      (_, pieces) => pieces >= PIECES.toTimeWriting,
    );
    this.findings.startMs = firstMs;
    if (pieces > 2) this.findings.writes = perSecond(pieces - 1, lastMs - firstMs);
  }

  async #timeReading(): Promise<void> {
    this.options.progress("measuring input speed");
    const { bare } = this.connection;
    const wanted = Math.max((this.findings.writes ?? 0) * READING.secondsOfWriting, READING.min);
    const filler = FILLER.repeat(Math.min(wanted, READING.max, bare.window / 2) / FILLER_TOKENS);
    // The id keeps the server from answering out of its cache.
    const request = plainRequest(`${randomId(4)} ${filler}\nSay only OK.`);
    const { reply, pieces, firstMs } = await this.#ask(bare, request, (_, pieces) => pieces >= PIECES.ofAnAnswer);
    if (pieces) this.findings.reads = perSecond(reply?.usage.input_tokens || estimatePrompt(request), firstMs);
  }

  async #tryBothWays(task: Task): Promise<void> {
    const { offered, described } = this.findings;
    const { bare } = this.connection;
    const trial = this.#takesTools && await this.#try(bare, task);
    if (trial) offered.push(trial);
    if (mostlyCalls(offered)) return;
    const second = await this.#try(new CompatModel(bare, false), task);
    if (second) described.push(second);
  }

  /** Undefined when the server refuses tools. */
  async #try(model: Model, task: Task): Promise<Trial | undefined> {
    const hasCall = (text: string): boolean =>
      /[}>)\]]\s*$/.test(text) && judgeReply(task, { text, calls: [] }).call !== "none";
    try {
      const { text, reply } = await this.#ask(
        model,
        requestFor(task),
        (text) => text.length >= MAX_TEXT || hasCall(text),
      );
      return judgeReply(task, reply ?? { text, calls: [] });
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      if (/pars\w+ .*tool.call|tool.call.* pars/i.test(error.message)) return { call: "none", landed: false };
      if (error.fault !== "no_tools") throw error;
      this.#takesTools = false;
      return undefined;
    }
  }

  /** Aborts the request, which stops the server, as soon as `enough` returns true. */
  async #ask(model: Model, request: ChatRequest, enough: (text: string, pieces: number) => boolean): Promise<Timed> {
    const { now, signal } = this.options;
    signal.throwIfAborted();
    const started = now();
    const hangUp = new AbortController();
    const timed: Timed = { text: "", reply: undefined, pieces: 0, firstMs: 0, lastMs: 0 };
    const either = AbortSignal.any([signal, hangUp.signal]);
    const chat = model.chat(request, (kind, piece) => {
      if (either.aborted || !piece) return;
      timed.lastMs = now() - started;
      if (!timed.pieces++) timed.firstMs = timed.lastMs;
      if (kind === "text") timed.text += piece;
      if (enough(timed.text, timed.pieces)) hangUp.abort();
    }, either);
    timed.reply = await abortable(chat, either).catch((error) => {
      if (hangUp.signal.aborted) return undefined;
      throw error;
    });
    return timed;
  }
}

/** Returns undefined if no trial finished. */
export function profileFrom({ offered, described, reads, writes }: Findings): Profile | undefined {
  if (!offered.length && !described.length) return undefined;
  const toolsInPrompt = !mostlyCalls(offered) && shareOfCalls(described) > shareOfCalls(offered);
  const trials = toolsInPrompt ? described : offered;
  const made = trials.filter(({ call }) => call !== "none");
  const landed = made.filter((trial) => trial.landed).length;
  return {
    calls: made.some(({ call }) => call === "native") ? "native" : made.length ? "text" : "none",
    toolsInPrompt,
    edits: { landed, tried: made.length },
    // One miss in three may be chance.
    guided: landed * 2 <= trials.length,
    reads,
    writes,
  };
}

function mostlyCalls(trials: readonly Trial[]): boolean {
  return shareOfCalls(trials) >= 0.5;
}

function shareOfCalls(trials: readonly Trial[]): number {
  return trials.filter(({ call }) => call !== "none").length / (trials.length || 1);
}

function perSecond(tokens: number, ms: number): number | undefined {
  return ms > 0 ? tokens * 1000 / ms : undefined;
}

function plainRequest(text: string): ChatRequest {
  return { system: "Be brief.", tools: [], messages: [{ role: "user", text }], effort: "low" };
}
