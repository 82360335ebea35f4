import { messageOf } from "../../protocol/errors.ts";
import { judge } from "../../safety/judge.ts";
import type { PolicyPaths } from "../../safety/policy.ts";
import { quote } from "../../safety/verdicts.ts";
import { HeadTailBuffer } from "../../tools/output.ts";
import { startTimer, within } from "../../util/time.ts";
import type { ExtensionDeps } from "../services.ts";
import { HookTranscript } from "./claude_format.ts";
import type { Hook } from "./hook_config.ts";
import { type HookResult, parseHookOutput } from "./output.ts";
import { runHookCommand } from "./process.ts";

/** A hook with its event-specific input fields and environment variables. */
export type HookInvocation = [hook: Hook, fields: Record<string, unknown>, variables?: Record<string, string>];

const MAX_CHARACTERS = 10_000;
const SLOW_MS = 3000;
/** How long background hooks get to finish when the session ends. */
const LAST_WAIT_MS = 2000;
const MODES = { "ask": "default", "auto-approve": "acceptEdits", "full-auto": "bypassPermissions" };

/** Returns the reason if the safety floor forbids the hook's command. */
export async function floorRefusal({ command, event }: Hook, places: PolicyPaths): Promise<string | undefined> {
  const policy = { tier: "full-auto", rules: [], places: { ...places, env: environmentFor(event, places) } } as const;
  const { outcome, reason } = await judge("bash", { kind: "command", command }, policy);
  // Only the first sentence is kept; the rest is advice for a model.
  return outcome === "deny" ? reason.replace(/\.\s[^`]*$/, "") : undefined;
}

function environmentFor(event: string, { env, root: workspace, project }: PolicyPaths): Record<string, string> {
  // A hook's script may be git-ignored and so missing from a worktree.
  const root = project ?? workspace;
  const own = { KOLK_HOOK: "1", KOLK_HOOK_EVENT: event, KOLK_PROJECT_DIR: root };
  return { ...env, ...own, JULIA_HOOK: "1", JULIA_HOOK_EVENT: event, CLAUDE_PROJECT_DIR: root };
}

/** Runs hooks in parallel and reports their failures. */
export class HookRunner {
  readonly #transcript: HookTranscript;
  readonly #closed = new AbortController();
  readonly #running = new Set<Promise<unknown>>();
  /** A hook that fails on every call is reported once per turn. */
  readonly #reported = new Set<string>();

  constructor(private readonly deps: ExtensionDeps) {
    this.#transcript = new HookTranscript(deps);
  }

  beginTurn(): void {
    this.#reported.clear();
  }

  /** Throws only the signal's reason. A command that appears in two files runs once. */
  async run(invocations: readonly HookInvocation[], signal = this.#closed.signal): Promise<HookResult[]> {
    // The flags are part of the key, so that a lenient duplicate never replaces a strict one.
    const keys = invocations.map(([{ command, inBackground, failsClosed }]) =>
      `${inBackground} ${failsClosed} ${command}`
    );
    const distinct = invocations.filter((_, index) => keys.indexOf(keys[index] ?? "") === index);
    return await Promise.all(distinct.flatMap((invocation) => {
      const [hook] = invocation;
      const result = this.#runOne(invocation, hook.inBackground ? this.#closed.signal : signal);
      const settled: Promise<unknown> = result.catch(() => {}).finally(() => this.#running.delete(settled));
      this.#running.add(settled);
      return hook.inBackground ? [] : [result];
    }));
  }

  async close(): Promise<void> {
    await within(LAST_WAIT_MS, Promise.all(this.#running));
    this.#closed.abort();
    await Promise.all(this.#running);
    this.#transcript.remove();
  }

  async #runOne(invocation: HookInvocation, signal: AbortSignal): Promise<HookResult> {
    const [hook] = invocation;
    const { warn, notice, log, scrub } = this.deps;
    const name = `${hook.event} hook ${quote(hook.command)}`;
    const started = performance.now();
    const waiting = hook.statusMessage || `Waiting for the ${name}.`;
    const stopTimer = startTimer(SLOW_MS, () => hook.inBackground || this.#once(notice, waiting));
    const result = await this.#execute(invocation, signal).catch((error): HookResult => {
      signal.throwIfAborted();
      return { failure: `could not run: ${messageOf(error)}` };
    }).finally(stopTimer);
    const failure = result.failure && `The ${name} ${result.failure.replace(/\.$/, "")}.`;
    if (failure) this.#once(warn, `${failure} The hook is defined in ${hook.file}.`);
    if (result.message) warn(result.message.slice(0, MAX_CHARACTERS));
    const outcome = failure ? "failed" : result.block || result.halt ? "blocked" : "ok";
    log("hook_run", { event: hook.event, outcome, durationMs: Math.round(performance.now() - started) });
    const clean = (text: string | undefined): string | undefined =>
      text ? new HeadTailBuffer().add(text).cleaned(scrub).render(MAX_CHARACTERS) : undefined;
    return {
      ...result,
      block: clean(result.block ?? (hook.failsClosed ? failure : undefined)),
      halt: clean(result.halt),
      context: clean(result.context),
    };
  }

  async #execute([hook, fields, variables]: HookInvocation, signal: AbortSignal): Promise<HookResult> {
    const { session, shell, policy } = this.deps;
    const { tier, plan, places } = policy();
    const refusal = await floorRefusal(hook, places);
    if (refusal) return { failure: `was not run because the floor denies it: ${refusal}` };
    const payload = {
      session_id: session.id,
      transcript_path: this.#transcript.current(),
      cwd: places.cwd,
      permission_mode: plan ? "plan" : MODES[tier],
      hook_event_name: hook.event,
      ...fields,
    };
    const around = { shell, signal, cwd: places.cwd, env: { ...environmentFor(hook.event, places), ...variables } };
    return parseHookOutput(hook, await runHookCommand(hook, `${JSON.stringify(payload)}\n`, around));
  }

  #once(tell: (message: string) => void, message: string): void {
    if (!this.#reported.has(message)) tell(message);
    this.#reported.add(message);
  }
}
