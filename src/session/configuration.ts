import { type Paths, projectSettingsPath } from "../config/paths.ts";
import type { Settings } from "../config/schema.ts";
import { mergeSettings, readSettings } from "../config/settings_file.ts";
import { splitByHarm, TrustStore } from "../config/trust.ts";
import { realPath } from "../platform/paths.ts";
import { findWorkspace, type Workspace } from "../platform/workspace.ts";
import { messageOf, usageError } from "../protocol/errors.ts";
import { parseRule, type Rule, type RuleSource } from "../safety/rules.ts";

/** Shows a project's guarded settings in full, and gives whether the user confirms them. */
export type ConfirmTrust = (file: string, settings: string) => Promise<boolean>;

export interface TrustOptions {
  /** Trusts the project for this run alone. */
  trustProject?: boolean;
  confirmTrust?: ConfirmTrust;
}

/** The settings in force in one directory. */
export interface Configuration {
  workspace: Workspace;
  settings: Settings;
  rules: Rule[];
  warnings: string[];
}

export async function configure(paths: Paths, directory: string, trust: TrustOptions): Promise<Configuration> {
  const workspace = findWorkspace(directory);
  const warnings: string[] = [];
  const warn = (message: string): number => warnings.push(message);
  const user = await readSettings(paths.settings, warn);
  const userRules = rulesIn(user, "user", paths.settings);

  const file = projectSettingsPath(workspace.root);
  // In the home folder, the project's file is the user's own.
  const all = realPath(file) === realPath(paths.settings) ? {} : await readSettings(file, warn);
  const { harmless, guarded } = splitByHarm(all);
  const keys = Object.keys(guarded);
  const trusted = !keys.length || await isTrusted(new TrustStore(paths.trust), workspace.root, file, guarded, trust);
  if (!trusted) {
    warn(
      `${file} is not trusted, so these of its settings are ignored: ${keys.join(", ")}. ` +
        `To use them, ${
          trust.confirmTrust ? "say yes at the next start" : "confirm them in a terminal"
        }, or pass --trust-project.`,
    );
  }
  const project = trusted ? all : harmless;
  return {
    workspace,
    settings: mergeSettings(user, project),
    rules: [...userRules, ...rulesIn(project, "project", file)],
    warnings,
  };
}

async function isTrusted(
  store: TrustStore,
  project: string,
  file: string,
  guarded: Settings,
  options: TrustOptions,
): Promise<boolean> {
  if (options.trustProject || store.trusts(project, guarded)) return true;
  if (!await options.confirmTrust?.(file, JSON.stringify(guarded, null, 2))) return false;
  store.confirm(project, guarded);
  return true;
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
