import { isWithin, relative } from "../platform/paths.ts";
import { fileFloor } from "./floor/files.ts";
import { coversPath } from "./path_rules.ts";
import type { FileBounds, Policy, Verdict } from "./policy.ts";
import { decidingRule } from "./rules.ts";
import { exactly, exists } from "./target.ts";
import { allowedByTier, askAsIrreversible, askUnlessFullAuto, byRule, quote } from "./verdicts.ts";

/** Files that git, kolk or another agent runs or obeys, so that writing one amounts to running a command. */
const COMMAND_LIKE = /(?:^|\/)(?:\.git|\.kolk|\.claude|\.mcp\.json)(?:\/|$)/i;
/** These parts of `.git` hold no work, or are restored by /undo. */
const GIT_HOUSEKEEPING =
  /(?:^|\/)(?:[^/]*\.lock|tmp_\w+|gc\.(?:log|pid))$|^(?:(?:modules\/.+|worktrees\/[^/]+)\/)?(?:(?:hooks|info)(?:\/.*)?|config(?:\.worktree)?|description|\w+MSG|(?:FETCH|ORIG)_HEAD)$/i;

/** Whether a path is a `.git` folder, or a part of one that holds history or staged work. */
export function isGitData(path: string): boolean {
  const found = /\/\.git(?:\/(.*))?$/is.exec(path);
  return found !== null && !GIT_HOUSEKEEPING.test(found[1] ?? "");
}

export function judgeFile(tool: string, use: "read" | "write", path: string, policy: Policy): Verdict {
  const { tier, rules, places } = policy;
  const refusal = fileFloor(exactly(path), use, places);
  if (refusal) return refusal;

  const inside = isWithin(places.root, path);
  const commandLike = use === "write" && COMMAND_LIKE.test(inside ? path.slice(places.root.length) : path);
  const rule = decidingRule(rules, (rule) => coversPath(rule, tool, use, path, places));
  // kolk grants read access to a skill's folder, wherever it is.
  const isOpened = use === "read" && rule?.effect === "allow" && rule.source === "session";
  if (policy.sandbox && !isOpened && !isInBounds(use, path, policy.sandbox)) return outOfBounds(use, path);
  // `allow write(**)` is meant for edits, so only a rule that names such a file explicitly covers it.
  if (rule && (rule.effect === "deny" || !commandLike || COMMAND_LIKE.test(rule.pattern ?? ""))) {
    return byRule(rule, path);
  }

  if (use === "write" && isGitData(path) && exists(path, places)) {
    return askAsIrreversible(`This overwrites git's own data in ${quote(path)}`);
  }
  if (!inside) return askUnlessFullAuto(tier, `${quote(path)} is outside the project.`, "jail");
  if (commandLike) return askUnlessFullAuto(tier, `Writing ${quote(path)} can make git or an agent run commands.`);
  if (use === "write" && tier === "ask") {
    return askUnlessFullAuto(tier, `This changes ${quote(relative(places.root, path))}.`);
  }
  return allowedByTier(tier);
}

function isInBounds(use: "read" | "write", path: string, { writable, hidden, exempt, readOnly }: FileBounds): boolean {
  const isIn = (folders: string[]): boolean => folders.some((folder) => isWithin(folder, path));
  if (isIn(hidden) && !isIn(exempt)) return false;
  return use === "read" || (isIn(writable) && !isIn(readOnly));
}

function outOfBounds(use: "read" | "write", path: string): Verdict {
  const advice = use === "read" ? "Continue without it" : "Write in the project";
  const reason = `The sandbox does not allow you to ${use} ${quote(path)}. ${advice}, or tell the user what you need.`;
  return { outcome: "deny", rule: "sandbox", reason };
}
