import * as z from "zod/mini";
import { matchChoice } from "../../protocol/choices.ts";
import type { Rule } from "../../safety/rules.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { listed, oneLine, quoteWord } from "../../util/text.ts";
import { isRecord } from "../../util/validate.ts";
import { translateRule } from "../claude_rules.ts";
import type { ExtensionConfig } from "../services.ts";
import { entriesOf, inMilliseconds, validateLoosely } from "../lenient_config.ts";

export const HOOK_EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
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
  /** A failure or timeout blocks the action. */
  failsClosed: boolean;
  /** The hook is not awaited, so it cannot block anything. */
  inBackground: boolean;
  /** The hook runs only for calls that this deny rule matches. */
  condition?: Rule;
  statusMessage?: string;
  file: string;
  entry: unknown;
}

const groupSchema = z.object({ matcher: z.optional(z.string()), hooks: z.optional(z.array(z.unknown())) });
const commandSchema = z.object({
  type: z.optional(z.enum(["command"], 'only hooks of type "command" are supported')),
  command: z.string().check(z.regex(/\S/, "is empty")),
  args: z.optional(z.array(z.string())),
  timeout: z.optional(z.number().check(z.positive())),
  onFailure: z.optional(z.string()),
  async: z.optional(z.boolean()),
  if: z.optional(z.string()),
  statusMessage: z.optional(z.string()),
});

/** Parses a file's hooks, with a warning for each one that is skipped. */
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
  if (unknown.length) found.push(`unknown event ${listed(unknown)}`);
  return {
    hooks: found.filter((hook) => typeof hook !== "string"),
    problems: found.filter((hook) => typeof hook === "string").map((why) => `A hook in ${file} was skipped: ${why}.`),
  };
}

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
  // A command may also be written directly next to its matcher, without a `hooks` list.
  const { matcher = "", hooks = [group] } = checked.value;
  if (!isValidMatcher(matcher)) return [`the matcher ${oneLine(matcher, 80)} is not a valid regular expression`];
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

export function isClaudeFile(file: string): boolean {
  return /\/\.claude\/[^/]+$/.test(file);
}

/** Claude Code's files keep its default timeouts. SessionEnd is short, so that exiting is never slow. */
function defaultSeconds(event: HookEvent, file: string): number {
  if (event === "SessionEnd") return 5;
  if (!isClaudeFile(file)) return 60;
  return event === "UserPromptSubmit" ? 30 : 600;
}

/** Quotes a shell argument, but lets the shell expand the project directory variable. */
function asWord(word: string): string {
  return word.split(/\$\{(?:CLAUDE|KOLK)_PROJECT_DIR\}/).map(quoteWord).join('"$KOLK_PROJECT_DIR"');
}

const PLAIN = /^[\w\s|,-]*$/;

export function isValidMatcher(matcher: string): boolean {
  return matcher.trim() === "*" || tryOrUndefined(() => new RegExp(matcher)) !== undefined;
}

/** Returns the first of a tool's names that the matcher accepts. */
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

/** For events without a tool. A matcher that names none of the event's triggers is ignored. */
export function matchesTrigger(event: string, matcher: string, trigger: string): boolean {
  return !matchedName(matcher, TRIGGERS[event] ?? []) || matchedName(matcher, [trigger]) !== undefined;
}
