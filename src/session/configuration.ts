import { type Paths, projectSettingsPath } from "../config/paths.ts";
import type { Settings } from "../config/schema.ts";
import { mergeSettings, readSettings } from "../config/settings_file.ts";
import { splitByTrust, tightenSandbox, TrustStore } from "../config/trust.ts";
import type { ExtensionConfig } from "../extensions/services.ts";
import { mayExist } from "../platform/files.ts";
import { join, realPath } from "../platform/paths.ts";
import { findWorkspace, type Workspace } from "../platform/workspace.ts";
import { messageOf, usageError } from "../protocol/errors.ts";
import { reservedNameWarnings } from "../providers/server_settings.ts";
import { parseRule, type Rule, type RuleSource } from "../safety/rules.ts";

/** Shows a project's guarded settings in full, and returns whether the user confirms them. */
export type ConfirmTrust = (file: string, settings: string) => Promise<boolean>;

export interface TrustOptions {
  /** Trusts the project for this run alone. */
  trustProject?: boolean;
  confirmTrust?: ConfirmTrust;
}

/** What one side sets: the user, or the project. */
interface Layer {
  settings: Settings;
  rules: Rule[];
  declared: ExtensionConfig[];
  warnings: string[];
}

interface ProjectLayer extends Layer {
  /** The sandbox settings of which only the restrictions count. */
  confinements: Settings["sandbox"][];
}

/** The settings in force in one directory. */
export interface Configuration extends Layer {
  workspace: Workspace;
  /** The whole project is trusted for this run. */
  trustsProject: boolean;
  project: ProjectLayer;
}

/** Returns whether the guarded part of a project's file may be used, and warns if not. */
type TrustCheck = (file: string, key: string, guarded: object, keys?: string[]) => Promise<boolean>;

const FOREIGN_FILES = [".claude/settings.json", ".claude/settings.local.json", ".mcp.json"];

export async function configure(paths: Paths, directory: string, trust: TrustOptions): Promise<Configuration> {
  const workspace = findWorkspace(directory);
  const user = await readUser(paths);
  const project = await readProject(paths, workspace.root, trust);
  return combine(user, { workspace, project, trustsProject: trust.trustProject ?? false });
}

/** The project's settings stay as they were confirmed. */
export async function reloadUserSettings(paths: Paths, configuration: Configuration): Promise<Configuration> {
  return combine(await readUser(paths), configuration);
}

/** Adds a front end's MCP servers. They join the project's layer, so that they survive a reload. */
export function withServers(configuration: Configuration, mcpServers: Settings["mcpServers"]): Configuration {
  if (!mcpServers) return configuration;
  const { declared, project } = configuration;
  const given: ExtensionConfig = { file: "the editor's settings", scope: "personal", mcpServers };
  return {
    ...configuration,
    declared: [...declared, given],
    project: { ...project, declared: [...project.declared, given] },
  };
}

function combine(user: Layer, around: Omit<Configuration, keyof Layer>): Configuration {
  const { project } = around;
  const merged = mergeSettings(user.settings, project.settings);
  const settings = { ...merged, sandbox: project.confinements.reduce(tightenSandbox, merged.sandbox) };
  return {
    ...around,
    settings,
    rules: [...user.rules, ...project.rules],
    declared: [...user.declared, ...project.declared],
    warnings: [...user.warnings, ...project.warnings, ...reservedNameWarnings(settings)],
  };
}

async function readUser({ settings: file }: Paths): Promise<Layer> {
  const warnings: string[] = [];
  const settings = await readSettings(file, (message) => warnings.push(message));
  return {
    settings,
    rules: rulesIn(settings, "user", file),
    declared: [declaredIn(settings, file, "personal")],
    warnings,
  };
}

async function readProject(paths: Paths, root: string, trust: TrustOptions): Promise<ProjectLayer> {
  const warnings: string[] = [];
  const warn = (message: string): number => warnings.push(message);
  const isTrusted = trustCheck(new TrustStore(paths.trust), trust, warn);
  const file = projectSettingsPath(root);
  // In the home folder, these files are the user's own.
  const all = realPath(file) === realPath(paths.settings) ? {} : await readSettings(file, warn);
  const others = FOREIGN_FILES.filter((name) => root !== paths.home || !name.startsWith(".claude"))
    .map((name) => join(root, name)).filter(mayExist);
  const { harmless, guarded, needTrust } = splitByTrust(all);
  const trusted = await isTrusted(file, root, guarded, needTrust);
  const setsSandbox = trusted && needTrust.includes("sandbox");
  const settings = { ...trusted ? all : harmless, sandbox: setsSandbox ? all.sandbox : undefined };
  const foreign = others.length
    ? await (await import("./claude_settings.ts")).readClaudeSettings(
      others,
      (file, part) => isTrusted(file, file, part),
      warn,
    )
    : { rules: [], declared: [], sandbox: undefined };
  return {
    settings,
    confinements: [foreign.sandbox, setsSandbox ? undefined : all.sandbox],
    rules: [...foreign.rules, ...rulesIn(settings, "project", file)],
    declared: [...foreign.declared, declaredIn(all, file, trusted ? "project" : "untrusted")],
    warnings,
  };
}

function declaredIn({ hooks, mcpServers }: Settings, file: string, scope: ExtensionConfig["scope"]): ExtensionConfig {
  return { file, scope, hooks, mcpServers };
}

function trustCheck(store: TrustStore, options: TrustOptions, warn: (message: string) => void): TrustCheck {
  return async (file, key, guarded, keys = Object.keys(guarded)) => {
    if (!keys.length || options.trustProject || store.trusts(key, guarded)) return true;
    const confirmed = await options.confirmTrust?.(file, JSON.stringify(guarded, null, 2)) ?? false;
    const remedy = options.confirmTrust ? "say yes at the next start" : "confirm them in a terminal";
    if (confirmed) await store.confirm(key, guarded);
    else {
      warn(
        `${file} is not trusted, so these settings are ignored, except for restrictions: ${keys.join(", ")}. ` +
          `To use them, ${remedy}, or pass --trust-project.`,
      );
    }
    return confirmed;
  };
}

function rulesIn({ security }: Settings, source: RuleSource, file: string): Rule[] {
  try {
    return (security?.allowRules ?? []).map((rule) =>
      parseRule(typeof rule === "string" ? rule : `allow ${rule.tool}(${rule.pattern})`, source)
    );
  } catch (error) {
    throw usageError(`${file}: security.allowRules: ${messageOf(error)}`);
  }
}
