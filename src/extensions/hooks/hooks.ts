import { join } from "../../platform/paths.ts";
import type { EventBody } from "../../protocol/events.ts";
import type { Attachment } from "../../protocol/messages.ts";
import { abortable, startTimer } from "../../util/time.ts";
import type { ExtensionConfig, ExtensionDeps } from "../services.ts";
import { type Hook, type HookEvent, hooksIn, matchesTrigger } from "./hook_config.ts";
import { type HookResult, joinResults } from "./output.ts";
import { withEnvFile } from "./process.ts";
import { type HookInvocation, HookRunner } from "./runner.ts";
import { ToolHooks } from "./tool_hooks.ts";

/** The hooks' combined response to a prompt or a compaction. */
export interface HookVerdict {
  /** The reason to block it. */
  block?: string;
  context: Attachment[];
}

export interface StopInput {
  answer: string;
  /** A Stop hook has already made the model continue once. */
  again: boolean;
  changed: string[];
}

const IDLE_MS = 60_000;
const SUBAGENT_EVENTS: readonly HookEvent[] = [
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "PreCompact",
  "SubagentStop",
];

/** Fires a session's hooks at each point in its life cycle. */
export class Hooks {
  readonly calls: ToolHooks;
  readonly #runner: HookRunner;
  #starting = new AbortController();
  #all: Hook[] = [];
  /** The context from SessionStart hooks, held until the next prompt. */
  #startContext: Promise<Attachment[]> | undefined;
  #stopIdleTimer: (() => void) | undefined;

  constructor(private readonly deps: ExtensionDeps) {
    this.#runner = new HookRunner(deps);
    this.calls = new ToolHooks(deps, this.#runner, (event) => this.#all.filter((hook) => hook.event === event));
  }

  declare(declared: readonly ExtensionConfig[]): void {
    const found = declared.map(hooksIn);
    this.#all = found.flatMap(({ hooks }) => hooks);
    // The parent session has already reported the problems.
    if (this.#isSubagent) this.#all = this.#all.filter(({ event }) => SUBAGENT_EVENTS.includes(event));
    else for (const problem of found.flatMap(({ problems }) => problems)) this.deps.warn(problem);
  }

  /** Runs the SessionStart hooks: when an interactive session opens, or else at the first prompt. */
  begin(): Promise<Attachment[]> {
    return this.#startContext ??= this.#start(this.deps.session.source);
  }

  async prompt(prompt: string, signal: AbortSignal): Promise<HookVerdict> {
    const opening = await abortable(this.begin(), signal).catch((error) => {
      // A user who cancelled this wait would not want to wait again at the next prompt.
      this.#starting.abort();
      throw error;
    });
    const results = await this.#fire("UserPromptSubmit", "", { prompt }, signal);
    const { block, context } = verdictOf(results, "UserPromptSubmit", "the prompt");
    if (!block) this.#startContext = Promise.resolve([]);
    return { block, context: [...opening, ...context] };
  }

  /** Runs the Stop hooks, and returns a reason if the model must continue. */
  async stop({ answer, again, changed }: StopInput, signal: AbortSignal): Promise<string | undefined> {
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
    // Compaction drops the SessionStart context, so those hooks run again.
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

  #notify(notification_type: string, detail: string): void {
    const message = this.deps.scrub(detail);
    this.#fire("Notification", notification_type, { message, title: "kolk", notification_type })
      .then((results) => this.#warnIfBlocked("Notification", results), () => {});
  }

  /** These events cannot be blocked, so a hook's objection is only shown. */
  #warnIfBlocked(event: HookEvent, results: HookResult[]): void {
    const detail = joinResults(results, "block") ?? joinResults(results, "halt");
    if (detail) this.deps.warn(`A ${event} hook says: ${detail}`);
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
  return text ? [{ kind: "hook", source: `${event} hook`, text: `From a user hook:\n${text}` }] : [];
}
