// How a subagent's session differs from its parent's.
import { orchestrationIn } from "../config/orchestration.ts";
import type { Settings } from "../config/schema.ts";
import type { SubagentOptions } from "../orchestration/parts.ts";
import type { Environment } from "../platform/environment.ts";
import { isAbsolute, isWithin, join, relative } from "../platform/paths.ts";
import { literalPath } from "../safety/glob.ts";
import type { PolicyPaths } from "../safety/policy.ts";
import { parseRule, type Rule } from "../safety/rules.ts";
import { namesCredential } from "../safety/secrets/names.ts";
import type { SessionInit, SessionServices } from "./parts.ts";

/** Nothing can listen on port 0. */
const NO_PROXY_THERE = "http://127.0.0.1:0";
/** Credentials whose names do not say so. */
const OPENS_DOORS = /_(?:PAT|DSN|ACCESS_KEY_ID)$|^SSH_AUTH_SOCK$/i;
const LOOPBACK = "localhost,127.0.0.1,::1";

export function ingredientsFor(
  post: SubagentOptions,
  parent: SessionInit,
  { state, policy, extensions, shell, secrets }: SessionServices,
): SessionInit {
  const { configuration } = parent;
  const { effort, sandbox } = state.settings;
  const { rules, places } = policy();
  const { workspace, tier, model, grants = [], network } = post;
  return {
    ...parent,
    resumed: undefined,
    options: { baseUrl: state.choices.baseUrl, model, mode: "code", effort, tier, sandbox },
    configuration: {
      ...configuration,
      workspace,
      warnings: [],
      settings: settingsFor(post, configuration.settings, sandbox),
      declared: extensions.declared.map(({ file, scope, hooks }) => ({ file, scope, hooks })),
    },
    subagent: {
      ...post,
      parent: state.id,
      secrets,
      project: places.root,
      rules: [...grants, ...rules].flatMap((rule) => [rule, ...rebased(rule, places, workspace.root)]),
      env: environmentFor(shell.env, network),
    },
  };
}

function settingsFor({ checks, network }: SubagentOptions, settings: Settings, isSandboxed: boolean): Settings {
  const sandbox = typeof settings.sandbox === "object" ? settings.sandbox : {};
  return {
    ...settings,
    agent: { maxToolIterations: orchestrationIn(settings).subagentMaxIterations },
    check: checks && settings.check,
    sandbox: { ...sandbox, enabled: isSandboxed, ...!network && { network: "deny" } },
  };
}

/** A rule that names a place in the project by its whole path holds for the worktree's copy too. */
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
    !namesCredential(name) && !OPENS_DOORS.test(name) && !holdsPassword(name, value)
  );
  const proxies = {
    HTTP_PROXY: NO_PROXY_THERE,
    HTTPS_PROXY: NO_PROXY_THERE,
    ALL_PROXY: NO_PROXY_THERE,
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
