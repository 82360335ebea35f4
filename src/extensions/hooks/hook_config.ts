import * as z from "zod/mini";
import { matchChoice } from "../../protocol/choices.ts";
import { listed, oneLine, quoteWord } from "../../util/text.ts";
import { isRecord } from "../../util/validate.ts";
import type { Rule } from "../../safety/rules.ts";
import { translateRule } from "../claude_rules.ts";
import { entriesOf, inMilliseconds, validateLoosely } from "../loose.ts";
import type { ExtensionConfig } from "../deps.ts";
import { tryOrUndefined } from "../../util/attempt.ts";

export const HOOK_EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "Notification",
  "PreCompact",
  "Stop",
  "SubagentStop",
  "SessionEnd",
] as const;

export type HookEvent = typeof HOOK_EVENTS[number];

export interface Hook {
  event: HookEvent;
  matcher: string;
  command: string;
  timeoutMs: number;
  /** A failure or a timeout counts as a no. */
  failsClosed: boolean;
  /** Nothing waits for it, so it decides nothing. */
  inBackground: boolean;
  /** It runs only for the calls that this would deny. */
  condition?: Rule;
  /** Shown when it takes a while. */
  statusMessage?: string;
  file: string;
  /** As its file has it. */
  entry: unknown;
}

const groupSchema = z.object({ matcher: z.optional(z.string()), hooks: z.optional(z.array(z.unknown())) });
const commandSchema = z.object({
  type: z.optional(z.enum(["command"], 'kolk runs only hooks of the type "command"')),
  command: z.string().check(z.regex(/\S/, "is empty")),
  args: z.optional(z.array(z.string())),
  timeout: z.optional(z.number().check(z.positive())),
  onFailure: z.optional(z.string()),
  async: z.optional(z.boolean()),
  if: z.optional(z.string()),
  statusMessage: z.optional(z.string()),
});

/** A file's hooks, and why any is left out. */
export function hooksIn(
  { file, hooks: table }: Pick<ExtensionConfig, "file" | "hooks">,
): { hooks: Hook[]; problems: string[] } {
  const found = entriesOf(table).flatMap(([name, groups]): (Hook | string)[] => {
    const event = matchChoice(HOOK_EVENTS, name);
    if (!event) return [];
    return [groups].flat().flatMap((group) => groupOf(event, group, file))
      .map((hook) => typeof hook === "string" ? `${event}: ${hook}` : hook);
  });
  const unknown = entriesOf(table).map(([name]) => name).filter((name) => !matchChoice(HOOK_EVENTS, name));
  if (unknown.length) found.push(`kolk has no event ${listed(unknown)}`);
  return {
    hooks: found.filter((hook) => typeof hook !== "string"),
    problems: found.filter((hook) => typeof hook === "string").map((why) => `A hook in ${file} is left out: ${why}.`),
  };
}

/** In one line, with the whole command. */
export function describeHook({ event, matcher, condition, timeoutMs, inBackground, command }: Hook): string {
  const terms = [
    matcher,
    condition && `if ${condition.text.replace("deny ", "")}`,
    `${timeoutMs / 1000} s`,
    inBackground && "async",
  ];
  return `${event} (${terms.filter(Boolean).join(", ")}): ${command}`;
}

function groupOf(event: HookEvent, group: unknown, file: string): (Hook | string)[] {
  const checked = validateLoosely(groupSchema, group);
  if (checked.problem !== undefined) return [checked.problem];
  // People also write the command beside its matcher.
  const { matcher = "", hooks = [group] } = checked.value;
  if (!isValidMatcher(matcher)) return [`the matcher ${oneLine(matcher, 80)} is no valid regular expression`];
  return hooks.map((entry) => {
    const checked = validateLoosely(commandSchema, entry);
    if (checked.problem !== undefined) return checked.problem.replace(/; command: missing$/, "");
    const { command, args, timeout = defaultSeconds(event, file), onFailure, async = false, if: test } = checked.value;
    const { rule: condition, why } = test ? translateRule("deny", test) : {};
    return why ? `if: ${why}` : {
      event,
      matcher: matcher.trim(),
      command: args ? [command, ...args].map(asWord).join(" ") : command,
      timeoutMs: inMilliseconds(timeout),
      failsClosed: onFailure?.toLowerCase() === "block",
      inBackground: async,
      condition,
      statusMessage: checked.value.statusMessage,
      file,
      entry: isRecord(entry) ? { ...entry, matcher: undefined } : entry,
    };
  });
}

/** Each program's files keep its own default. Nobody should wait long to leave. */
function defaultSeconds(event: HookEvent, file: string): number {
  if (event === "SessionEnd") return 5;
  const isClaudes = /\/\.claude\/[^/]+$/.test(file);
  if (!isClaudes) return 60;
  return event === "UserPromptSubmit" ? 30 : 600;
}

/** Quotes an argument for the shell, which is left to fill in the project's folder. */
function asWord(word: string): string {
  return word.split(/\$\{(?:CLAUDE|KOLK)_PROJECT_DIR\}/).map(quoteWord).join('"$KOLK_PROJECT_DIR"');
}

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

const TRIGGERS: Record<string, string[]> = {
  SessionStart: ["startup", "resume", "clear", "compact", "fork"],
  SessionEnd: ["clear", "resume", "logout", "prompt_input_exit", "bypass_permissions_disabled", "other"],
  PreCompact: ["manual", "auto"],
  Notification: ["permission_prompt", "idle_prompt", "auth_success", "elicitation_dialog"],
};

/** For an event that is about no tool. A matcher counts only if it names one of its occasions. */
export function matchesTrigger(event: string, matcher: string, trigger: string): boolean {
  return !matchedName(matcher, TRIGGERS[event] ?? []) || matchedName(matcher, [trigger]) !== undefined;
}
