import { join } from "../../platform/paths.ts";
import { abortable, startTimer } from "../../util/time.ts";
import type { EventBody } from "../../protocol/events.ts";
import type { Attachment } from "../../protocol/messages.ts";
import type { ExtensionConfig, ExtensionDeps } from "../deps.ts";
import { type HookResult, joinResults } from "./output.ts";
import { ToolHooks } from "./tool_hooks.ts";
import { type Hook, type HookEvent, hooksIn, matchesTrigger } from "./hook_config.ts";
import { withEnvFile } from "./process.ts";
import { type HookInvocation, HookRunner } from "./runner.ts";

/** What the hooks say to something that is about to happen. */
export interface HookVerdict {
  /** Why it must not. */
  block?: string;
  context: Attachment[];
}

export interface StopInput {
  answer: string;
  /** A hook has sent the model back once already. */
  again: boolean;
  /** From the project's root. */
  changed: string[];
}

const IDLE_MS = 60_000;
const SUBAGENT_EVENTS: readonly HookEvent[] = ["PreToolUse", "PostToolUse", "PreCompact", "SubagentStop"];

/** One session's hooks, from its start to its end. */
export class Hooks {
  readonly calls: ToolHooks;
  readonly #runner: HookRunner;
  #starting = new AbortController();
  #all: Hook[] = [];
  /** What SessionStart has to tell the model, until a prompt takes it along. */
  #startContext: Promise<Attachment[]> | undefined;
  #stopIdleTimer: (() => void) | undefined;

  constructor(private readonly deps: ExtensionDeps) {
    this.#runner = new HookRunner(deps);
    this.calls = new ToolHooks(deps, this.#runner, (event) => this.#all.filter((hook) => hook.event === event));
  }

  declare(declared: readonly ExtensionConfig[]): void {
    const found = declared.map(hooksIn);
    this.#all = found.flatMap(({ hooks }) => hooks);
    // A subagent's parent has told of the problems already.
    if (this.#isSubagent) this.#all = this.#all.filter(({ event }) => SUBAGENT_EVENTS.includes(event));
    else for (const problem of found.flatMap(({ problems }) => problems)) this.deps.warn(problem);
  }

  /** A session begins when it is on a screen, or else with its first prompt. */
  begin(): Promise<Attachment[]> {
    return this.#startContext ??= this.#start(this.deps.session.source);
  }

  async prompt(prompt: string, signal: AbortSignal): Promise<HookVerdict> {
    const opening = await abortable(this.begin(), signal).catch((error) => {
      // Whoever gives up on it would not wait for it with the next prompt either.
      this.#starting.abort();
      throw error;
    });
    const results = await this.#fire("UserPromptSubmit", "", { prompt }, signal);
    const { block, context } = verdictOf(results, "UserPromptSubmit", "the prompt");
    if (!block) this.#startContext = Promise.resolve([]);
    return { block, context: [...opening, ...context] };
  }

  /** Gives the reason for which the model is to go on. */
  async stop(
    { answer, again, changed }: StopInput,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const event = this.#isSubagent ? "SubagentStop" : "Stop";
    const { trackChanges, resolver: { workspace: { root } } } = this.deps;
    if (!this.#all.some((hook) => hook.event === event)) return undefined;
    let results: HookResult[] = [];
    await trackChanges(changed.map((path) => join(root, path)), signal, async () => {
      results = await this.#fire(event, "", { stop_hook_active: again, last_assistant_message: answer }, signal);
    });
    const halt = joinResults(results, "halt");
    if (halt) this.deps.warn(`A ${event} hook stopped the turn: ${halt}`);
    return halt ? undefined : joinResults(results, "block");
  }

  async compact(trigger: "manual" | "auto", custom_instructions: string, signal: AbortSignal): Promise<HookVerdict> {
    const results = await this.#fire("PreCompact", trigger, { trigger, custom_instructions }, signal);
    const verdict = verdictOf(results, "PreCompact", "the compaction");
    // What SessionStart told the model is about to be dropped.
    if (!verdict.block && this.#startContext) this.#startContext = this.#start("compact");
    return verdict;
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
    if (type === "turn.finished" && this.deps.session.interactive) {
      this.#stopIdleTimer = startTimer(IDLE_MS, () => this.#notify("idle_prompt", "kolk is waiting for your input"));
    }
  }

  async close(reason = this.deps.session.interactive ? "prompt_input_exit" : "other"): Promise<void> {
    this.#stopIdleTimer?.();
    this.#starting.abort();
    if (this.#startContext) this.#warnIfBlocked("SessionEnd", await this.#fire("SessionEnd", reason, { reason }));
    await this.#runner.close();
  }

  get #isSubagent(): boolean {
    return this.deps.session.isSubagent ?? false;
  }

  async #start(source: string): Promise<Attachment[]> {
    const { signal } = this.#starting = new AbortController();
    const hooks = this.#matching("SessionStart", source);
    const run = (file: string): Promise<HookResult[]> =>
      this.#runner.run(hooks.map((hook) => [hook, { source }, { KOLK_ENV_FILE: file, CLAUDE_ENV_FILE: file }]), signal);
    const { shell, policy } = this.deps;
    const results = hooks.length ? await withEnvFile(shell, policy().places.cwd, run).catch(() => []) : [];
    this.#warnIfBlocked("SessionStart", results);
    return contextIn(results, "SessionStart");
  }

  #notify(notification_type: string, said: string): void {
    const message = this.deps.scrub(said);
    this.#fire("Notification", notification_type, { message, title: "kolk", notification_type })
      .then((results) => this.#warnIfBlocked("Notification", results), () => {});
  }

  /** For the events that cannot be blocked. */
  #warnIfBlocked(event: HookEvent, results: HookResult[]): void {
    const said = joinResults(results, "block") ?? joinResults(results, "halt");
    if (said) this.deps.warn(`A ${event} hook says: ${said}`);
  }

  #fire(event: HookEvent, trigger: string, fields: HookInvocation[1], signal?: AbortSignal): Promise<HookResult[]> {
    return this.#runner.run(this.#matching(event, trigger).map((hook) => [hook, fields]), signal);
  }

  #matching(event: HookEvent, trigger: string): Hook[] {
    return this.#all.filter((hook) => hook.event === event && matchesTrigger(event, hook.matcher, trigger));
  }
}

function verdictOf(results: HookResult[], event: HookEvent, subject: string): HookVerdict {
  const reason = joinResults(results, "block") ?? joinResults(results, "halt");
  return { block: reason && `A ${event} hook blocked ${subject}: ${reason}`, context: contextIn(results, event) };
}

function contextIn(results: HookResult[], event: HookEvent): Attachment[] {
  const text = joinResults(results, "context");
  return text ? [{ kind: "hook", source: `${event} hook`, text: `From a hook of the user's:\n${text}` }] : [];
}
