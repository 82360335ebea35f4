import * as z from "zod/mini";
import type { Arguments } from "../../protocol/messages.ts";
import type { HookDecision } from "../../tools/pipeline/permission_gate.ts";
import { oneLine, stripEscapes } from "../../util/text.ts";
import { isRecord, parseJson } from "../../util/validate.ts";
import { entriesOf, validateLoosely } from "../lenient_config.ts";
import type { Hook, HookEvent } from "./hook_config.ts";

export interface HookOutput {
  /** Undefined if the hook timed out. */
  code: number | undefined;
  stdout: string;
  stderr: string;
}

/** One hook's response. `context` is for the model, and `message` for the user. */
export interface HookResult {
  block?: string;
  /** The reason to stop the whole turn. */
  halt?: string;
  context?: string;
  message?: string;
  permission?: HookDecision;
  input?: Arguments;
  /** Completes the sentence "The hook ...". */
  failure?: string;
}

const TAKE_PLAIN_OUTPUT: readonly HookEvent[] = ["UserPromptSubmit", "SessionStart", "PreCompact"];
const NO_REASON = "No reason given.";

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
/** `reason` is common in JSON logs, so it alone does not mark the output as a response. */
const KNOWN_KEYS = Object.keys(outputSchema.shape).filter((key) => key !== "reason").map((key) => key.toLowerCase());

export function parseHookOutput(hook: Pick<Hook, "event" | "timeoutMs">, { code, ...printed }: HookOutput): HookResult {
  if (code === undefined) return { failure: `timed out after ${hook.timeoutMs / 1000} s and was killed` };
  const [stdout = "", stderr = ""] = [printed.stdout, printed.stderr].map((text) => stripEscapes(text).trim());
  const result = findJsonResult(stdout);
  if (code === 2) return { ...result, failure: undefined, block: result?.block ?? (stderr || stdout || NO_REASON) };
  if (code && !result?.block && !result?.halt && !result?.permission) {
    const detail = oneLine((stderr || stdout).slice(-300), 300);
    return { ...result, failure: `exited with ${code}${detail && `: ${detail}`}` };
  }
  if (result) return result;
  if (TAKE_PLAIN_OUTPUT.includes(hook.event)) return { context: stdout };
  const isGarbled = /^\{\s*["']/.test(stdout) && parseJson(stdout) === undefined;
  return isGarbled ? { failure: "printed invalid JSON" } : {};
}

/** Finds a JSON response, which may be mixed with other output such as a formatter's. */
function findJsonResult(stdout: string): HookResult | undefined {
  if (stdout === "{}") return {};
  const lines = stdout.split("\n").filter((line) => line.startsWith("{")).reverse();
  const json = [stdout, stdout.slice(stdout.lastIndexOf("\n{") + 1), ...lines].values().map((text) => parseJson(text))
    .find((json) => entriesOf(json).some(([key]) => KNOWN_KEYS.includes(key.toLowerCase())));
  if (!isRecord(json)) return undefined;
  const checked = validateLoosely(outputSchema, json);
  if (checked.problem === undefined) return toResult(checked.value);
  // One invalid key must not turn a denial into an approval.
  const specific = validKeys(specificSchema, json.hookSpecificOutput);
  const { block, halt, permission } = toResult({ hookSpecificOutput: specific, ...validKeys(outputSchema, json) });
  const failure = `printed an invalid response (${checked.problem})`;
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
      ? { outcome, reason: `A hook requires your approval. ${oneLine(reason ?? "", 300)}`.trim() }
      : undefined,
    input: specific.updatedInput,
  };
}

/** Joins one field of all the results. */
export function joinResults(results: readonly HookResult[], point: "block" | "halt" | "context"): string | undefined {
  return results.flatMap((result) => result[point] || []).join("\n") || undefined;
}
