import { tryOrUndefined } from "../../util/attempt.ts";

const PLAIN = /^[\w\s|,-]*$/;

export function isValidMatcher(matcher: string): boolean {
  return matcher.trim() === "*" || tryOrUndefined(() => new RegExp(matcher)) !== undefined;
}

/** Of the names that one thing has, the one that a matcher is written for. */
export function matchedName(matcher: string, names: readonly string[]): string | undefined {
  if (!matcher || matcher === "*") return names[0];
  if (!PLAIN.test(matcher)) return names.find((name) => new RegExp(matcher).test(name));
  const listed = matcher.split(/\s*[|,]\s*/);
  const isLike = (name: string, wanted: string): boolean =>
    name === wanted || (wanted.startsWith("mcp__") && name.startsWith(`${wanted.replace(/__$/, "")}__`));
  return names.find((name) => listed.includes(name)) ??
    names.find((name) => listed.some((wanted) => isLike(name.toLowerCase(), wanted.toLowerCase())));
}

const OCCASIONS: Record<string, string[]> = {
  SessionStart: ["startup", "resume", "clear", "compact", "fork"],
  SessionEnd: ["clear", "resume", "logout", "prompt_input_exit", "bypass_permissions_disabled", "other"],
  PreCompact: ["manual", "auto"],
  Notification: ["permission_prompt", "idle_prompt", "auth_success", "elicitation_dialog"],
};

/** For an event that is about no tool. A matcher counts only if it names one of its occasions. */
export function suitsOccasion(event: string, matcher: string, occasion: string): boolean {
  return !matchedName(matcher, OCCASIONS[event] ?? []) || matchedName(matcher, [occasion]) !== undefined;
}
