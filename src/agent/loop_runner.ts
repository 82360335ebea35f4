import { EFFORT_LIMITS } from "../config/effort.ts";
import type { Sleep } from "../util/time.ts";
import type { Attachment, PromptPrefix } from "../protocol/messages.ts";
import { ProviderError } from "../providers/errors.ts";
import type { Model } from "../providers/model.ts";
import type { Safeguard } from "../safety/safeguards.ts";
import type { ProjectFiles } from "../tools/files/project_files.ts";
import { type AttacherParts, ContextAttacher, type UserInput } from "./context_attacher.ts";
import { CallRunner } from "./call_runner.ts";
import type { CheckSetup } from "./check/check_suite.ts";
import { Verifier } from "./check/verifier.ts";
import type { GuideParts } from "./guided/code_block_actions.ts";
import { Rounds } from "./rounds.ts";
import { Loop, type LoopEnd, type LoopParts } from "./loop.ts";
import type { Turn, TurnResult, TurnRunner } from "./turn.ts";

export interface LoopRunnerParts
  extends
    Pick<LoopParts, "pipeline" | "features" | "session">,
    Pick<AttacherParts, "recall" | "locator">,
    Pick<GuideParts, "recorder" | "sandbox"> {
  /** Gets the tools ready. Gives the frozen preamble, and what the model must be told since that was written. */
  equip(turn: Turn, model: Model): Promise<{ preamble: PromptPrefix; news: Attachment[] }>;
  check: CheckSetup;
  sleep: Sleep;
  /** In place of the model's own. */
  temperature?: number;
  files(): Promise<ProjectFiles>;
  /** Overrides the effort's round limit. */
  maxRounds: number | undefined;
}

interface Opening {
  model: Model;
  preamble: PromptPrefix;
  attacher: ContextAttacher;
  words: string;
}

/** It goes into the newest message, so that the prompt's start stays as it is. */
const PLAN_ONLY =
  "For this message, only read and change nothing. Answer with a short numbered plan that names the files.";

/** Leaves the history at the model's turn: behind the prompt, or, for a turn that goes on, behind what it has so far. */
export function storePrompt(turn: Turn, { words, attached }: UserInput): void {
  const { id, history, plan, continued, readingOrder = PLAN_ONLY } = turn;
  if (continued) history.goOn(id);
  else history.appendPrompt(id, plan ? `${words}\n\n${readingOrder}` : words, attached);
}

/** Runs turns with kolk's own loop, in which every call passes the pipeline. */
export class LoopRunner implements TurnRunner {
  readonly name = "this version of kolk";
  readonly enforces = new Set<Safeguard>(["floor", "scrubber", "rules", "quotas", "plan", "sandbox", "hooks"]);

  constructor(private readonly parts: LoopRunnerParts) {}

  async run(turn: Turn): Promise<TurnResult> {
    const { history, signal, log } = turn;
    const start = history.head;
    const calls = new CallRunner(turn, this.parts.pipeline);
    let loop: Loop | undefined;
    let why: LoopEnd["why"] | undefined;
    try {
      const opening = await this.#open(turn);
      loop = await this.#loopFor({ ...turn, prompt: opening.words }, opening, calls);
      const end = await loop.run();
      why = end.why;
      return end;
    } catch (error) {
      const fault = error instanceof ProviderError ? error.fault : undefined;
      // A prompt that can never fit would fail every later turn too.
      if (fault === "overflow" && !loop?.heard) history.moveTo(start);
      if (fault === "rate_limit" || fault === "quota") why = "limit";
      throw error;
    } finally {
      log("loop_end", {
        iterations: calls.iteration,
        reason: why ?? (signal.aborted ? "aborted" : "error"),
      });
    }
  }

  /** Stores the prompt with its attachments. Those depend on the model; without one it is stored bare, for a resume. */
  async #open(turn: Turn): Promise<Opening> {
    let said: UserInput = { words: turn.prompt, attached: [] };
    try {
      const model = await turn.model();
      const { preamble, news } = await this.parts.equip(turn, model);
      const attacher = new ContextAttacher(turn, { ...this.parts, model, preamble });
      if (!turn.continued) said = await attacher.toPrompt([...news, ...turn.context]);
      return { model, preamble, attacher, words: said.words };
    } finally {
      storePrompt(turn, said);
    }
  }

  async #loopFor(turn: Turn, { model, preamble, attacher }: Opening, calls: CallRunner): Promise<Loop> {
    const { maxRounds, check, files } = this.parts;
    const rounds = new Rounds(turn, { calls, attacher }, maxRounds ?? EFFORT_LIMITS[turn.effort].toolRounds);
    const parts = { ...this.parts, calls, attacher, rounds, model, preamble };
    const guide = preamble.plain
      ? new (await import("./guided/code_block_actions.ts")).CodeBlockActions(turn, { ...parts, files: await files() })
      : undefined;
    return new Loop(turn, { ...parts, guide, verifier: guide?.attempts ?? new Verifier(turn, calls, check) });
  }
}
