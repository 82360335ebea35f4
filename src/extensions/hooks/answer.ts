import * as z from "zod/mini";
import type { Arguments } from "../../protocol/messages.ts";
import { oneLine, stripEscapes } from "../../protocol/text.ts";
import { parseJson } from "../../protocol/validate.ts";
import type { HookWish } from "../../tools/pipeline/gate.ts";
import { entriesOf, validateLoosely } from "../loose.ts";
import type { Hook, HookEvent } from "./declarations.ts";

export interface Printed {
  /** Undefined when it was ended for taking too long. */
  code: number | undefined;
  stdout: string;
  stderr: string;
}

/** What one hook wants. */
export interface HookAnswer {
  block?: string;
  /** Why the whole turn is to stop. */
  halt?: string;
  /** For the model. */
  context?: string;
  /** For the user. */
  message?: string;
  wish?: HookWish;
  input?: Arguments;
  /** Fits after the hook's name. */
  failure?: string;
}

const TAKE_PLAIN_OUTPUT: readonly HookEvent[] = ["UserPromptSubmit", "SessionStart", "PreCompact"];
const NO_REASON = "It gave no reason.";

const words = z.string();
const answerSchema = z.partial(z.object({
  continue: z.boolean(),
  stopReason: words,
  systemMessage: words,
  suppressOutput: z.boolean(),
  decision: z.enum(["block", "approve", "deny", "allow", "ask"]),
  reason: words,
  additionalContext: words,
  hookSpecificOutput: z.partial(z.object({
    additionalContext: words,
    permissionDecision: z.enum(["allow", "deny", "ask", "defer"]),
    permissionDecisionReason: words,
    updatedInput: z.record(z.string(), z.unknown()),
  })),
}));

export function readAnswer(hook: Pick<Hook, "event" | "timeoutMs">, { code, ...printed }: Printed): HookAnswer {
  if (code === undefined) return { failure: `timed out after ${hook.timeoutMs / 1000} s, and was ended` };
  const [stdout = "", stderr = ""] = [printed.stdout, printed.stderr].map((text) => stripEscapes(text).trim());
  const answer = answerIn(stdout);
  if (code === 2) return { ...answer, failure: undefined, block: answer?.block ?? (stderr || stdout || NO_REASON) };
  if (code && !answer?.block && !answer?.halt && !answer?.wish) {
    const said = oneLine((stderr || stdout).slice(-300), 300);
    return { ...answer, failure: `exited with ${code}${said && `: ${said}`}` };
  }
  if (answer) return answer;
  if (TAKE_PLAIN_OUTPUT.includes(hook.event)) return { context: stdout };
  const isGarbled = /^\{\s*["']/.test(stdout) && parseJson(stdout) === undefined;
  return isGarbled ? { failure: "printed JSON that cannot be read" } : {};
}

/** Undefined for output that is not meant as an answer. One may follow other lines, such as a formatter's. */
function answerIn(stdout: string): HookAnswer | undefined {
  const json = parseJson(stdout) ?? parseJson(stdout.slice(stdout.lastIndexOf("\n{") + 1));
  const known = Object.keys(answerSchema.shape).map((key) => key.toLowerCase());
  if (stdout !== "{}" && !entriesOf(json).some(([key]) => known.includes(key.toLowerCase()))) return undefined;
  const checked = validateLoosely(answerSchema, json);
  if (checked.problem !== undefined) return { failure: `printed an answer that cannot be used (${checked.problem})` };
  const { value, value: { hookSpecificOutput: specific = {} } } = checked;
  const decisions = [specific.permissionDecision, value.decision];
  const reason = specific.permissionDecisionReason || value.reason;
  const outcome = decisions.includes("ask")
    ? "ask"
    : decisions.some((one) => one === "allow" || one === "approve") && "allow";
  return {
    block: decisions.some((one) => one === "block" || one === "deny") ? reason || NO_REASON : undefined,
    halt: value.continue === false ? value.stopReason || NO_REASON : undefined,
    context: specific.additionalContext ?? value.additionalContext,
    message: value.systemMessage,
    wish: outcome ? { outcome, reason: `A hook wants you asked. ${oneLine(reason ?? "", 300)}`.trim() } : undefined,
    input: specific.updatedInput,
  };
}

/** What all of them say on one point. */
export function gathered(answers: readonly HookAnswer[], point: "block" | "halt" | "context"): string | undefined {
  return answers.flatMap((answer) => answer[point] || []).join("\n") || undefined;
}
