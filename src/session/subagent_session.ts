import { orchestrationSettings } from "../config/orchestration.ts";
import type { Settings } from "../config/schema.ts";
import type { Subagent, SubagentOptions, SubagentResult, TaskPrompt } from "../orchestration/services.ts";
import type { Environment } from "../platform/environment.ts";
import { isAbsolute, isWithin, join, relative } from "../platform/paths.ts";
import type { EventBody } from "../protocol/events.ts";
import { ProviderError } from "../providers/errors.ts";
import { literalPath } from "../safety/glob.ts";
import type { PolicyPaths } from "../safety/policy.ts";
import { parseRule, type Rule } from "../safety/rules.ts";
import { namesCredential } from "../safety/secrets/heuristics.ts";
import type { SessionInit, SessionServices } from "./services.ts";
import type { TurnManager } from "./turn_manager.ts";

/** Nothing can listen on port 0. */
const DEAD_PROXY = "http://127.0.0.1:0";
/** Credentials whose names do not say so. */
const OTHER_CREDENTIALS = /_(?:PAT|DSN|ACCESS_KEY_ID)$|^SSH_AUTH_SOCK$/i;
const LOOPBACK = "localhost,127.0.0.1,::1";

/** Runs a task in a subagent's session, and collects its result. */
export class SubagentDriver implements Subagent {
  readonly session: string;
  #turn: string | undefined;
  #limit: string | undefined;
  #isChecking = false;
  #checkOutput: string | undefined;
  readonly #commands = new Map<string, string>();
  readonly #refused = new Set<string>();
  readonly #changed = new Set<string>();

  constructor(
    private readonly services: SessionServices,
    private readonly turns: TurnManager,
    readonly close: () => Promise<void>,
  ) {
    this.session = services.state.id;
  }

  onEvent({ type, data }: EventBody): void {
    if (type === "provider.limit") this.#limit = data.kind;
    if (type === "check.started") this.#isChecking = true;
    if (type === "tool.requested" && data.name === "bash") {
      this.#commands.set(data.id, data.summary.replace(/^bash /, ""));
    }
    const refused = type === "tool.finished" && data.status === "refused" && this.#commands.get(data.id);
    if (refused) this.#refused.add(refused);
    if (type !== "tool.finished" || !this.#isChecking) return;
    this.#isChecking = false;
    // Of several checks, the one that fails is the most informative.
    if (data.status !== "ok") this.#checkOutput = data.output;
  }

  steer(text: string): void {
    this.turns.running?.steer(text);
  }

  async run({ typed, input }: TaskPrompt, signal: AbortSignal, model?: string): Promise<SubagentResult> {
    const { turns, services: { state, models } } = this;
    signal.throwIfAborted();
    if (model) state.choose({ model });
    this.#limit = undefined;
    const cancel = (): void => turns.running?.cancel();
    signal.addEventListener("abort", cancel);
    const done = turns.run({ prompt: typed, input, continues: this.#turn });
    const running = turns.running;
    this.#turn ??= running?.id;
    const outcome = await done.finally(() => signal.removeEventListener("abort", cancel));
    outcome.files_changed.forEach((path) => this.#changed.add(path));
    const error = running?.error;
    const fault = error instanceof ProviderError ? error.fault : error && !models.current ? "unusable" : undefined;
    return {
      ...outcome,
      reason: running?.end?.advice ? this.services.scrub(running.end.reason ?? "") : outcome.reason,
      files_changed: [...this.#changed],
      providerError: this.#limit ?? fault,
      checkOutput: this.#checkOutput,
      refused: [...this.#refused],
    };
  }
}

/** How a subagent's session differs from its parent's. */
export function subagentInit(
  options: SubagentOptions,
  { init: parent, state, policy, extensions, shell, secrets, models }: SessionServices,
): SessionInit {
  const { env, paths, store, clock, addresses, configuration } = parent;
  const { effort, sandbox } = state.settings;
  const { rules, places } = policy();
  const { workspace, tier, model, grants = [], network, custom } = options;
  return {
    env,
    paths,
    store,
    clock,
    addresses,
    options: {
      baseUrl: state.choices.baseUrl,
      model,
      mode: "code",
      effort,
      tier,
      sandbox,
      appendedPrompt: custom?.instructions,
    },
    configuration: {
      ...configuration,
      workspace,
      warnings: [],
      settings: settingsFor(options, configuration.settings, sandbox),
      declared: extensions.declared.map(({ file, scope, hooks }) => ({ file, scope, hooks })),
    },
    subagent: {
      options,
      parent: state.id,
      secrets,
      gguf: models.gguf,
      project: places.root,
      rules: [...grants, ...rules, ...denialsFor(custom)].flatMap((
        rule,
      ) => [rule, ...rebased(rule, places, workspace.root)]),
      env: environmentFor(shell.env, network),
    },
  };
}

/** A vendor CLI has tools of its own, so a custom agent's limits are also stated as rules. */
function denialsFor(custom: SubagentOptions["custom"]): Rule[] {
  const kinds = [["bash"], ["write", "edit"], ["fetch", "web_search"]];
  return kinds.filter((tools) => custom && !tools.some(custom.mayUse)).map(([tool]) =>
    parseRule(`deny ${tool}`, "session")
  );
}

function settingsFor({ checks, network }: SubagentOptions, settings: Settings, isSandboxed: boolean): Settings {
  const sandbox = typeof settings.sandbox === "object" ? settings.sandbox : {};
  return {
    ...settings,
    agent: { maxToolIterations: orchestrationSettings(settings).subagentMaxIterations },
    check: checks && settings.check,
    sandbox: { ...sandbox, enabled: isSandboxed, ...!network && { network: "deny" } },
  };
}

/** A rule with an absolute path in the project also applies to the worktree's copy. */
function rebased(rule: Rule, { root, home }: Pick<PolicyPaths, "root" | "home">, worktree: string): Rule[] {
  const { effect, tool, pattern = "", source } = rule;
  if (worktree === root || !(pattern.startsWith("~/") || isAbsolute(pattern)) || tool === "bash") return [];
  const path = pattern.startsWith("~") ? join(home, pattern.slice(1)) : pattern;
  const [, fixed = "", rest] = /^(.*?)\/\*\*\/(.+)$/.exec(path) ?? [];
  const inside = isWithin(root, path)
    ? relative(root, path)
    : rest && isWithin(fixed || "/", root)
    ? `**/${rest}`
    : undefined;
  if (inside === undefined) return [];
  return [parseRule(`${effect} ${tool}(${join(literalPath(worktree), inside)})`, source)];
}

/** Outside the sandbox, a dead proxy is all that keeps a command off the network. */
function environmentFor(env: Environment, network: boolean): Environment {
  const kept = Object.entries(env).filter(([name, value]) =>
    !namesCredential(name) && !OTHER_CREDENTIALS.test(name) && !holdsPassword(name, value)
  );
  const proxies = {
    HTTP_PROXY: DEAD_PROXY,
    HTTPS_PROXY: DEAD_PROXY,
    ALL_PROXY: DEAD_PROXY,
    NO_PROXY: LOOPBACK,
  };
  const dead = network
    ? []
    : Object.entries(proxies).flatMap(([name, value]) => [[name, value], [name.toLowerCase(), value]]);
  return Object.fromEntries([...kept, ...dead]);
}

/** Without its proxy, a task that has the network could not reach it. */
function holdsPassword(name: string, value: string): boolean {
  return !/_proxy$/i.test(name) && /^[\w+]+:\/\/[^/@\s]*:[^/@\s]+@|[?&;](?:password|pwd)=/i.test(value);
}
