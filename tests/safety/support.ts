// Made-up places for pure decisions. Nothing here touches the file system, and no command is ever run.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import type { Tier } from "../../src/protocol/choices.ts";
import { judge } from "../../src/safety/judge.ts";
import type { Policy, PolicyPaths, Verdict } from "../../src/safety/policy.ts";
import { parseRule } from "../../src/safety/rules.ts";

export const HOME = "/home/ada";
export const ROOT = `${HOME}/code/app`;

export interface World extends Partial<PolicyPaths> {
  rules?: string[];
  /** From a link to its absolute target. */
  links?: Record<string, string>;
  /** The files that exist, by their absolute paths. */
  files?: string[];
}

const LINKS = {
  [`${ROOT}/to-home`]: HOME,
  [`${ROOT}/to-key`]: `${HOME}/.ssh/id_rsa`,
  [`${ROOT}/.venv/bin/python`]: "/usr/bin/python3",
};

export function policyOf(tier: Tier, { rules = [], links = LINKS, files = [], ...places }: World = {}): Policy {
  const realPath = (path: string): string =>
    path.split("/").reduce((real, name) => {
      const next = name === ".." ? dirname(real) : join(real, name);
      return links[next] ?? next;
    }, "/");
  const namesIn = (folder: string): string[] => {
    const prefix = join(realPath(folder), "/");
    const below = [...files, ...Object.keys(links)].filter((file) => file.startsWith(prefix));
    return [...new Set(below.map((file) => file.slice(prefix.length).split("/")[0]!))];
  };
  const root = places.root ?? ROOT;
  const env = { HOME, USER: "ada", PATH: "/usr/bin" };
  return {
    tier,
    rules: rules.map((rule) => parseRule(rule, "user")),
    places: { home: HOME, kolkHome: `${HOME}/.kolk`, ownFiles: [], root, cwd: root, env, realPath, namesIn, ...places },
  };
}

export function judgeLine(command: string, policy: Policy): Promise<Verdict> {
  return judge("bash", { kind: "command", command }, policy);
}

/** One entry for each line of a template, taken as typed; `⏎` is a line break, `´` a backtick and `§` a dollar. */
export function lines(text: TemplateStringsArray): string[] {
  return text.raw.join("").split("\n").map((line) => line.trim()).filter(Boolean)
    .map((line) => line.replaceAll("⏎", "\n").replaceAll("´", "`").replaceAll("§", "$"));
}

/** Reports all commands at once whose outcome, or whose deciding rule, is not `expected`. */
export async function assertCommands(commands: string[], expected: string, policy: Policy): Promise<void> {
  const wrong: string[] = [];
  for (const command of commands) {
    const { outcome, rule, reason } = await judgeLine(command, policy);
    if (outcome !== expected && rule !== expected) {
      wrong.push(`${command.slice(0, 200)} => ${outcome} ${rule} ${reason}`);
    }
    if (outcome !== "allow") assert.match(reason, /^[^\n]+\.$/);
  }
  assert.deepEqual(wrong, []);
}
