import { join } from "../../platform/paths.ts";
import { abortable, startTimer } from "../../util/time.ts";
import type { EventBody } from "../../protocol/events.ts";
import type { Attachment } from "../../protocol/messages.ts";
import type { Declared, ExtensionParts } from "../parts.ts";
import { gathered, type HookAnswer } from "./answer.ts";
import { ToolHooks } from "./call_hooks.ts";
import { type Hook, type HookEvent, hooksIn } from "./declarations.ts";
import { withEnvFile } from "./env_file.ts";
import { suitsOccasion } from "./matcher.ts";
import { type Firing, HookRunner } from "./runner.ts";

/** What the hooks say to something that is about to happen. */
export interface Objection {
  /** Why it must not. */
  block?: string;
  context: Attachment[];
}

export interface Ending {
  answer: string;
  /** A hook has sent the model back once already. */
  again: boolean;
  /** From the project's root. */
  changed: string[];
}

const IDLE_MS = 60_000;
const OF_A_SUBAGENT: readonly HookEvent[] = ["PreToolUse", "PostToolUse", "PreCompact", "SubagentStop"];

/** One session's hooks, from its start to its end. */
export class Hooks {
  readonly calls: ToolHooks;
  readonly #runner: HookRunner;
  #starting = new AbortController();
  #all: Hook[] = [];
  /** What SessionStart has to tell the model, until a prompt takes it along. */
  #opening: Promise<Attachment[]> | undefined;
  #stopIdleTimer: (() => void) | undefined;

  constructor(private readonly parts: ExtensionParts) {
    this.#runner = new HookRunner(parts);
    this.calls = new ToolHooks(parts, this.#runner, (event) => this.#all.filter((hook) => hook.event === event));
  }

  declare(declared: readonly Declared[]): void {
    const found = declared.map(hooksIn);
    this.#all = found.flatMap(({ hooks }) => hooks);
    // A subagent's parent has told of the problems already.
    if (this.#isSubagent) this.#all = this.#all.filter(({ event }) => OF_A_SUBAGENT.includes(event));
    else for (const problem of found.flatMap(({ problems }) => problems)) this.parts.warn(problem);
  }

  /** A session begins when it is on a screen, or else with its first prompt. */
  begin(): Promise<Attachment[]> {
    return this.#opening ??= this.#start(this.parts.session.source);
  }

  async prompt(prompt: string, signal: AbortSignal): Promise<Objection> {
    const opening = await abortable(this.begin(), signal).catch((error) => {
      // Whoever gives up on it would not wait for it with the next prompt either.
      this.#starting.abort();
      throw error;
    });
    const answers = await this.#fire("UserPromptSubmit", "", { prompt }, signal);
    const { block, context } = objectionIn(answers, "UserPromptSubmit", "the prompt");
    if (!block) this.#opening = Promise.resolve([]);
    return { block, context: [...opening, ...context] };
  }

  /** Gives the reason for which the model is to go on. */
  async stop(
    { answer, again, changed }: Ending,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const event = this.#isSubagent ? "SubagentStop" : "Stop";
    const { cover, resolver: { workspace: { root } } } = this.parts;
    if (!this.#all.some((hook) => hook.event === event)) return undefined;
    let answers: HookAnswer[] = [];
    await cover(changed.map((path) => join(root, path)), signal, async () => {
      answers = await this.#fire(event, "", { stop_hook_active: again, last_assistant_message: answer }, signal);
    });
    const halt = gathered(answers, "halt");
    if (halt) this.parts.warn(`A ${event} hook stopped the turn: ${halt}`);
    return halt ? undefined : gathered(answers, "block");
  }

  async compact(trigger: "manual" | "auto", custom_instructions: string, signal: AbortSignal): Promise<Objection> {
    const answers = await this.#fire("PreCompact", trigger, { trigger, custom_instructions }, signal);
    const objection = objectionIn(answers, "PreCompact", "the compaction");
    // What SessionStart told the model is about to be dropped.
    if (!objection.block && this.#opening) this.#opening = this.#start("compact");
    return objection;
  }

  observe({ type, data }: EventBody): void {
    if (type === "permission.requested") {
      this.#notify("permission_prompt", `kolk needs your permission: ${data.summary}`);
    }
    if (type === "question.asked") this.#notify("elicitation_dialog", `kolk asks: ${data.question}`);
    if (type === "turn.started") {
      this.#runner.beginTurn();
      this.#stopIdleTimer?.();
    }
    if (type === "turn.finished" && this.parts.session.interactive) {
      this.#stopIdleTimer = startTimer(IDLE_MS, () => this.#notify("idle_prompt", "kolk is waiting for your input"));
    }
  }

  async close(reason = this.parts.session.interactive ? "prompt_input_exit" : "other"): Promise<void> {
    this.#stopIdleTimer?.();
    this.#starting.abort();
    if (this.#opening) this.#showObjections("SessionEnd", await this.#fire("SessionEnd", reason, { reason }));
    await this.#runner.close();
  }

  get #isSubagent(): boolean {
    return this.parts.session.isSubagent ?? false;
  }

  async #start(source: string): Promise<Attachment[]> {
    const { signal } = this.#starting = new AbortController();
    const hooks = this.#suiting("SessionStart", source);
    const run = (file: string): Promise<HookAnswer[]> =>
      this.#runner.run(hooks.map((hook) => [hook, { source }, { KOLK_ENV_FILE: file, CLAUDE_ENV_FILE: file }]), signal);
    const { shell, policy } = this.parts;
    const answers = hooks.length ? await withEnvFile(shell, policy().places.cwd, run).catch(() => []) : [];
    this.#showObjections("SessionStart", answers);
    return contextIn(answers, "SessionStart");
  }

  #notify(notification_type: string, said: string): void {
    const message = this.parts.scrub(said);
    this.#fire("Notification", notification_type, { message, title: "kolk", notification_type })
      .then((answers) => this.#showObjections("Notification", answers), () => {});
  }

  /** For the events that cannot be blocked. */
  #showObjections(event: HookEvent, answers: HookAnswer[]): void {
    const said = gathered(answers, "block") ?? gathered(answers, "halt");
    if (said) this.parts.warn(`A ${event} hook says: ${said}`);
  }

  #fire(event: HookEvent, occasion: string, fields: Firing[1], signal?: AbortSignal): Promise<HookAnswer[]> {
    return this.#runner.run(this.#suiting(event, occasion).map((hook) => [hook, fields]), signal);
  }

  #suiting(event: HookEvent, occasion: string): Hook[] {
    return this.#all.filter((hook) => hook.event === event && suitsOccasion(event, hook.matcher, occasion));
  }
}

function objectionIn(answers: HookAnswer[], event: HookEvent, subject: string): Objection {
  const reason = gathered(answers, "block") ?? gathered(answers, "halt");
  return { block: reason && `A ${event} hook blocked ${subject}: ${reason}`, context: contextIn(answers, event) };
}

function contextIn(answers: HookAnswer[], event: HookEvent): Attachment[] {
  const text = gathered(answers, "context");
  return text ? [{ kind: "hook", source: `${event} hook`, text: `From a hook of the user's:\n${text}` }] : [];
}
