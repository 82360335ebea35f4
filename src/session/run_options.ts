// Applies the flags of one run that change a session's settings and permissions.
import type { Settings } from "../config/schema.ts";
import { absolutePath, realPath } from "../platform/paths.ts";
import type { Tier } from "../protocol/choices.ts";
import { usageError } from "../protocol/errors.ts";
import { literalPath } from "../safety/glob.ts";
import { parseRule, type Rule } from "../safety/rules.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import type { SessionOptions } from "./options.ts";

export function resolveAddedDirs(typed: readonly string[], from: { cwd: string; home: string }): string[] {
  return typed.map((folder) => {
    const real = realPath(absolutePath(folder, from));
    if (tryOrUndefined(() => Deno.statSync(real))?.isDirectory) return real;
    throw usageError(`Invalid value "${folder}" for --add-dir. Expected an existing directory.`);
  });
}

export function withRunOptions(settings: Settings, { maxRounds, addedDirs = [] }: SessionOptions): Settings {
  const sandbox = typeof settings.sandbox === "object" ? settings.sandbox : { enabled: settings.sandbox === true };
  return {
    ...settings,
    ...maxRounds && { agent: { ...settings.agent, maxToolIterations: maxRounds } },
    ...addedDirs.length && { sandbox: { ...sandbox, writable: [...sandbox.writable ?? [], ...addedDirs] } },
  };
}

/** An added directory follows the tier, as the project does. */
export function addedDirRules({ addedDirs = [] }: SessionOptions, tier: Tier): Rule[] {
  const uses = tier === "ask" ? ["read"] : ["read", "write"];
  return addedDirs.flatMap((folder) => uses.map((use) => parseRule(`allow ${use}(${literalPath(folder)}/**)`, "flag")));
}

/** What the run adds to the system prompt. It is not stored, so a resumed session does not have it. */
export function addedInstructions({ addedDirs = [], appendedPrompt }: SessionOptions): string {
  const folders = addedDirs.length
    ? `You may also use these directories, by absolute path: ${addedDirs.join(", ")}`
    : "";
  return [folders, appendedPrompt].filter(Boolean).join("\n\n");
}
