import { KolkError } from "../protocol/errors.ts";
import type { Usage } from "../protocol/events.ts";
import { oneLine } from "../util/text.ts";
import { isRecord, parseJson } from "../util/validate.ts";
import { isOverflow } from "./overflow.ts";

export type Fault =
  | "unreachable"
  /** The stream ended early, or the server had a temporary failure. */
  | "transient"
  /** The server is still loading its model, which can take minutes. */
  | "loading"
  | "rate_limit"
  /** The account is out of credit or quota; waiting a moment will not help. */
  | "quota"
  /** A subscription's allowance is used up. */
  | "subscription"
  /** The provider refused the content. */
  | "refusal"
  | "overflow"
  /** The model or the server's configuration does not support tools. */
  | "no_tools"
  | "rejected";

interface FailureFacts {
  status?: number;
  /** The server's own message, in full. */
  detail?: string;
  /** The limit covers all the account's free models. */
  freeTier?: boolean;
  badKey?: boolean;
  /** The model's reply, if the server rejected a call in it. */
  generation?: string;
  /** What the server had counted when the reply failed. */
  usage?: Usage;
}

/** A failed request to a model server. `fault` decides whether it is retried, paused or reported. */
export class ProviderError extends KolkError {
  constructor(
    readonly fault: Fault,
    message: string,
    readonly retryAfterMs?: number,
    readonly facts: FailureFacts = {},
  ) {
    super(message);
  }
}

/** The server is reachable, but has no suitable model. */
export class NoModelError extends KolkError {}

/** A server's error response. An error inside a stream has no `status`. */
export interface ServerFailure {
  server: string;
  status?: number;
  body: unknown;
  retryAfter?: string | null;
  reset?: string | null;
  keyRemedy?: string;
}

const NO_TOOLS = /does not support tools|support tool use|enable-auto-tool-choice|--jinja/i;

const NO_CREDIT = /insufficient_quota|credit balance is too low|key limit exceeded|budget has been exceeded/i;
/** Google and xAI report a bad key with a 400. */
const BAD_KEY = /API.key.(?:not valid|invalid|expired)|(?:incorrect|valid) API key/i;
const QUOTA = /quota|per.?day|daily|monthly|usage limit|spending limit|credits/i;
/** Google says so for a model that the free tier does not include. */
const NO_QUOTA = /\blimit: 0\b(?!\.\d)/;
const MODERATION = /moderation|flagged|content[ _](?:policy|filter|management)|ResponsibleAIPolicy/i;
/** A longer `Retry-After` is treated as a limit rather than a temporary failure. */
export const MAX_RETRY_WAIT_MS = 60_000;

/** In a stream, Anthropic and OpenAI report these by name only. */
const STATUS_OF: ReadonlyMap<string, number> = new Map([
  ["overloaded_error", 529],
  ["rate_limit_error", 429],
  ["rate_limit_exceeded", 429],
  ["invalid_request_error", 400],
  ["invalid_prompt", 400],
]);

const ADVICE: readonly [RegExp, string][] = [
  [/signin_url/, "This model runs in Ollama's cloud. Run 'ollama signin', or choose a local model with -m."],
  [/cloud.*disabled/i, "Choose a local model with -m."],
  [/model.*(not found|does not exist)/i, "Check the name given with -m; in Ollama, 'ollama pull' installs a model."],
  [/more system memory|out of memory/i, "Choose a smaller model with -m, or lower its num_ctx under models.options."],
];

/** Classifies a server's error and writes the message for the user. */
export function classify(
  { server, status, body, retryAfter, reset, keyRemedy }: ServerFailure,
  now: number = Date.now(),
): ProviderError {
  const whole = typeof body === "string" ? body : JSON.stringify(body) ?? "";
  const said = innermostMessage(body);
  const detail = oneLine(said, 300).replace(/[.!]$/, "") || "no reason given";
  const [code = 500, kind] = [status ?? codeInside(body), fieldInside(body, "code") ?? fieldInside(body, "type") ?? ""];
  const generation = fieldInside(body, "failed_generation");
  if (!generation && isOverflow(code, `${said} (${kind})`)) return overflowError(`${server} says: ${detail}`);

  const asked = parseRetryAfter(retryAfter, now);
  const wait = asked ?? (code === 429 ? waitIn(whole, reset, now) : undefined);
  const badKey = code === 401 || (code === 400 && BAD_KEY.test(whole));
  const facts = { status: code, detail: said, freeTier: /free-models-per/.test(whole), badKey, generation };
  const advice = ADVICE.find(([sign]) => sign.test(whole))?.[1];
  const error = (fault: Fault, remedy: string): ProviderError =>
    new ProviderError(fault, `${server} returned ${status ?? "an error"}: ${detail}. ${advice ?? remedy}`, wait, facts);

  // The model made an invalid call, and may not do so again.
  if (kind === "tool_use_failed") return error("transient", "Try again, or use another model.");
  if (code === 429 && NO_QUOTA.test(said)) {
    const message = `${server} gives this key no quota for the model. Choose another with -m, or enable billing.`;
    return new ProviderError("rejected", message, undefined, facts);
  }
  if (NO_TOOLS.test(whole)) return error("no_tools", "Choose another model with -m.");
  if (code === 503 && /loading model/i.test(whole)) {
    return error("loading", "Wait for the model to load, then try again.");
  }
  const isLong = !/per.?min/i.test(whole) && (wait ?? Infinity) > MAX_RETRY_WAIT_MS;
  if (NO_CREDIT.test(whole) || (code === 402 && asked === undefined) || (code === 429 && isLong && QUOTA.test(whole))) {
    return error("quota", "Add credit, wait, or use another model.");
  }
  if (code === 429 || code === 402) return error("rate_limit", "Wait, or use another model.");
  if (code < 500 && MODERATION.test(whole)) return error("refusal", "Rephrase the task.");
  if (!advice && (code >= 500 || code === 408)) return error("transient", "Check the server's log and try again.");
  if (badKey || code === 403) {
    return error("rejected", keyRemedy ?? "Set a valid key with /key or KOLK_API_KEY.");
  }
  return error("rejected", code === 404 ? "Check --base-url and -m." : "Check the model and the server's log.");
}

export function overflowError(evidence: string): ProviderError {
  return new ProviderError(
    "overflow",
    `The prompt is too long for the model's context window, and kolk will not truncate it (${evidence}). ` +
      "Send less, start a new session, or enlarge the window (for Ollama, num_ctx under models.options).",
  );
}

export function refusalError(server: string): ProviderError {
  return new ProviderError("refusal", `The content filter of ${server} stopped the reply. Rephrase the task.`);
}

export function brokenStreamError(server: string): ProviderError {
  return new ProviderError("transient", `The reply from ${server} ended early. Check the server's log and try again.`);
}

/**
 * Servers nest their message under `error` or `message`. Ollama wraps llama.cpp's JSON in a string, and OpenRouter puts
 * its provider's into `metadata.raw`.
 */
export function innermostMessage(body: unknown): string {
  if (Array.isArray(body)) return innermostMessage(body[0]);
  if (isRecord(body)) {
    const raw = isRecord(body.metadata) ? innermostMessage(body.metadata.raw) : "";
    return raw || innermostMessage(body.error ?? body.message ?? body.detail ?? body.msg);
  }
  if (typeof body !== "string") return "";
  const nested = parseJson(body);
  return (typeof nested === "object" && innermostMessage(nested)) || body;
}

function codeInside(body: unknown): number | undefined {
  if (!isRecord(body)) return undefined;
  const code = Number(body.code ?? body.status);
  return code >= 400 && code < 600 ? code : codeInside(body.error) ?? STATUS_OF.get(String(body.code ?? body.type));
}

function fieldInside(body: unknown, name: string): string | undefined {
  if (!isRecord(body)) return undefined;
  return fieldInside(body.error, name) ?? (typeof body[name] === "string" ? body[name] : undefined);
}

function parseRetryAfter(header: string | null | undefined, now: number): number | undefined {
  if (!header?.trim()) return undefined;
  const ms = Number.isFinite(Number(header)) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** Finds the wait time for services that do not send `Retry-After`. */
function waitIn(body: string, reset: string | null | undefined, now: number): number | undefined {
  const stamp = Number(reset || /X-RateLimit-Reset\W+(\d+)/i.exec(body)?.[1]);
  // OpenRouter sends a Unix time in milliseconds, other services in seconds.
  if (stamp > 1e9) return Math.max(0, (stamp > 1e12 ? stamp : stamp * 1000) - now);
  const [, span] = /(?:try again in|retry in|retryDelay\W+) ?((?:[\d.]+(?:ms|[hms]))+)\b/i.exec(body) ?? [];
  const units: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
  return span?.matchAll(/([\d.]+)(ms|[hms])/g).reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (units[unit] ?? 0),
    0,
  );
}
