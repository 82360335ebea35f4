import * as z from "zod/mini";
import type { Arguments } from "../../protocol/messages.ts";
import { oneLine, stripEscapes } from "../../util/text.ts";
import { isRecord, parseJson } from "../../util/validate.ts";
import type { HookDecision } from "../../tools/pipeline/permission_gate.ts";
import { entriesOf, validateLoosely } from "../loose.ts";
import type { Hook, HookEvent } from "./hook_config.ts";

export interface HookOutput {
  /** Undefined when it was ended for taking too long. */
  code: number | undefined;
  stdout: string;
  stderr: string;
}

/** What one hook wants. */
export interface HookResult {
  block?: string;
  /** Why the whole turn is to stop. */
  halt?: string;
  /** For the model. */
  context?: string;
  /** For the user. */
  message?: string;
  permission?: HookDecision;
  input?: Arguments;
  /** Fits after the hook's name. */
  failure?: string;
}

const TAKE_PLAIN_OUTPUT: readonly HookEvent[] = ["UserPromptSubmit", "SessionStart", "PreCompact"];
const NO_REASON = "It gave no reason.";

const words = z.string();
const specificSchema = z.partial(z.object({
  additionalContext: words,
  permissionDecision: z.enum(["allow", "deny", "ask", "defer"]),
  permissionDecisionReason: words,
  updatedInput: z.record(z.string(), z.unknown()),
}));
const outputSchema = z.partial(z.object({
  continue: z.boolean(),
  stopReason: words,
  systemMessage: words,
  suppressOutput: z.boolean(),
  decision: z.enum(["block", "approve", "deny", "allow", "ask"]),
  reason: words,
  additionalContext: words,
  hookSpecificOutput: specificSchema,
}));
/** Any log may have a `reason`, so that alone makes no answer. */
const KNOWN_KEYS = Object.keys(outputSchema.shape).filter((key) => key !== "reason").map((key) => key.toLowerCase());

export function parseHookOutput(hook: Pick<Hook, "event" | "timeoutMs">, { code, ...printed }: HookOutput): HookResult {
  if (code === undefined) return { failure: `timed out after ${hook.timeoutMs / 1000} s, and was ended` };
  const [stdout = "", stderr = ""] = [printed.stdout, printed.stderr].map((text) => stripEscapes(text).trim());
  const result = findJsonResult(stdout);
  if (code === 2) return { ...result, failure: undefined, block: result?.block ?? (stderr || stdout || NO_REASON) };
  if (code && !result?.block && !result?.halt && !result?.permission) {
    const said = oneLine((stderr || stdout).slice(-300), 300);
    return { ...result, failure: `exited with ${code}${said && `: ${said}`}` };
  }
  if (result) return result;
  if (TAKE_PLAIN_OUTPUT.includes(hook.event)) return { context: stdout };
  const isGarbled = /^\{\s*["']/.test(stdout) && parseJson(stdout) === undefined;
  return isGarbled ? { failure: "printed JSON that cannot be read" } : {};
}

/** Undefined for output that is not meant as an answer. One may stand among other lines, such as a formatter's. */
function findJsonResult(stdout: string): HookResult | undefined {
  if (stdout === "{}") return {};
  const lines = stdout.split("\n").filter((line) => line.startsWith("{")).reverse();
  const json = [stdout, stdout.slice(stdout.lastIndexOf("\n{") + 1), ...lines].values().map((text) => parseJson(text))
    .find((json) => entriesOf(json).some(([key]) => KNOWN_KEYS.includes(key.toLowerCase())));
  if (!isRecord(json)) return undefined;
  const checked = validateLoosely(outputSchema, json);
  if (checked.problem === undefined) return toResult(checked.value);
  // A slip in one key must not turn a no into a yes.
  const specific = validKeys(specificSchema, json.hookSpecificOutput);
  const { block, halt, permission } = toResult({ hookSpecificOutput: specific, ...validKeys(outputSchema, json) });
  const failure = `printed an answer that cannot be used (${checked.problem})`;
  return { block, halt, permission: permission?.outcome === "ask" ? permission : undefined, failure };
}

function validKeys<T extends object>(schema: z.ZodMiniType<T>, json: unknown): Partial<T> {
  const parts = entriesOf(json).map(([key, value]) => validateLoosely(schema, { [key]: value }));
  return Object.assign({}, ...parts.map((part) => part.problem === undefined ? part.value : {}));
}

function toResult({ hookSpecificOutput: specific = {}, ...value }: z.infer<typeof outputSchema>): HookResult {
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
    permission: outcome
      ? { outcome, reason: `A hook wants you asked. ${oneLine(reason ?? "", 300)}`.trim() }
      : undefined,
    input: specific.updatedInput,
  };
}

/** What all of them say on one point. */
export function joinResults(results: readonly HookResult[], point: "block" | "halt" | "context"): string | undefined {
  return results.flatMap((result) => result[point] || []).join("\n") || undefined;
}
