import { KolkError } from "../protocol/errors.ts";
import { oneLine } from "../util/text.ts";
import { isRecord, parseJson } from "../util/validate.ts";

export type Fault =
  | "unreachable"
  /** The stream ended early, or the server failed in a way that may pass. */
  | "transient"
  /** The server is still loading its model, which can take minutes. */
  | "loading"
  | "rate_limit"
  /** The account is out of credit or quota; waiting a moment will not help. */
  | "quota"
  /** A plan's allowance is used up. */
  | "subscription"
  /** The provider will not have this content. */
  | "refusal"
  | "overflow"
  /** The model, or the way that its server was started, takes no tools. */
  | "no_tools"
  | "rejected";

export class ProviderError extends KolkError {
  constructor(
    readonly fault: Fault,
    message: string,
    readonly retryAfterMs?: number,
    /** `freeTier` is set where it holds for all the free models of the account, and `badKey` where the key is refused. */
    readonly facts: { status?: number; freeTier?: boolean; badKey?: boolean } = {},
  ) {
    super(message);
  }
}

/** The server answers, but has no model for this. */
export class NoModelError extends KolkError {}

/** What a server said when it failed. An error inside a stream has no status of its own. */
export interface ServerFailure {
  server: string;
  status?: number;
  body: unknown;
  retryAfter?: string | null;
  /** Its `X-RateLimit-Reset`. */
  reset?: string | null;
  /** What to do if it refuses the key. */
  keyRemedy?: string;
}

const OVERFLOW =
  /maximum context length|exceeds? the available context size|exceed_context_size|(greater|longer) than the context length|context size has been exceeded|context_length_exceeded|exceeds the context (window|length)|prompt is too long/i;

const NO_TOOLS = /does not support tools|support tool use|enable-auto-tool-choice|--jinja/i;

const NO_CREDIT = /insufficient_quota|credit balance is too low|key limit exceeded|budget has been exceeded/i;
/** Google and xAI say it with a 400. */
const BAD_KEY = /API.key.(?:not valid|invalid|expired)|(?:incorrect|valid) API key/i;
const QUOTA = /quota|per.?day|daily|monthly|usage limit|spending limit|credits/i;
const MODERATION = /moderation|flagged|content[ _](?:policy|filter|management)|ResponsibleAIPolicy/i;
/** A server that asks for a longer wait has hit a limit, not a hiccup. */
export const MAX_RETRY_WAIT_MS = 60_000;

const ADVICE: readonly [RegExp, string][] = [
  [/signin_url/, "This model runs in Ollama's cloud. Run 'ollama signin', or name a local model with -m."],
  [/cloud.*disabled/i, "Name a local model with -m."],
  [/model.*(not found|does not exist)/i, "Check the name given with -m; in Ollama, 'ollama pull' installs a model."],
  [/more system memory|out of memory/i, "Name a smaller model with -m, or lower its num_ctx under models.options."],
];

/** Decides what a failure means and words it for the user. */
export function classify(
  { server, status, body, retryAfter, reset, keyRemedy }: ServerFailure,
  now: number = Date.now(),
): ProviderError {
  const whole = typeof body === "string" ? body : JSON.stringify(body) ?? "";
  const said = oneLine(innermostMessage(body), 300).replace(/[.!]$/, "") || "no reason given";
  if (OVERFLOW.test(whole)) return overflowError(`${server} says: ${said}`);

  const code = status ?? codeInside(body) ?? 500;
  const asked = parseRetryAfter(retryAfter, now);
  const wait = asked ?? (code === 429 ? waitIn(whole, reset, now) : undefined);
  const badKey = code === 401 || (code === 400 && BAD_KEY.test(whole));
  const facts = { status: code, freeTier: /free-models-per/.test(whole), badKey };
  const advice = ADVICE.find(([sign]) => sign.test(whole))?.[1];
  const error = (fault: Fault, remedy: string): ProviderError =>
    new ProviderError(
      fault,
      `${server} answered ${status ?? "with an error"}: ${said}. ${advice ?? remedy}`,
      wait,
      facts,
    );

  if (NO_TOOLS.test(whole)) return error("no_tools", "Name another model with -m.");
  if (code === 503 && /loading model/i.test(whole)) return error("loading", "Wait until it has, then try again.");
  const isLong = !/per.?min/i.test(whole) && (wait ?? Infinity) > MAX_RETRY_WAIT_MS;
  if (NO_CREDIT.test(whole) || (code === 402 && asked === undefined) || (code === 429 && isLong && QUOTA.test(whole))) {
    return error("quota", "Add credit there, wait, or use another model.");
  }
  if (code === 429 || code === 402) return error("rate_limit", "Wait, or use another model.");
  if (code < 500 && MODERATION.test(whole)) return error("refusal", "Put the task another way.");
  if (!advice && (code >= 500 || code === 408)) return error("transient", "Look at the server's log, then try again.");
  if (badKey || code === 403) {
    return error("rejected", keyRemedy ?? "Give it a key that it accepts, with /key or KOLK_API_KEY.");
  }
  return error("rejected", code === 404 ? "Check --base-url and -m." : "Check the model and the server's log.");
}

export function overflowError(evidence: string): ProviderError {
  return new ProviderError(
    "overflow",
    `The prompt is too long for the model's context window, and kolk will not cut it (${evidence}). ` +
      "Send less, start a new session, or enlarge the window (for Ollama, num_ctx under models.options).",
  );
}

export function brokenStreamError(server: string): ProviderError {
  return new ProviderError(
    "transient",
    `The reply from ${server} broke off. Look at the server's log, then try again.`,
  );
}

/** Servers nest their message under `error` or `message`, and Ollama wraps llama.cpp's JSON in a string. */
export function innermostMessage(body: unknown): string {
  if (Array.isArray(body)) return innermostMessage(body[0]);
  if (isRecord(body)) return innermostMessage(body.error ?? body.message ?? body.detail ?? body.msg);
  if (typeof body !== "string") return "";
  const nested = parseJson(body);
  return (typeof nested === "object" && innermostMessage(nested)) || body;
}

function codeInside(body: unknown): number | undefined {
  if (!isRecord(body)) return undefined;
  const code = Number(body.code ?? body.status);
  return code >= 400 && code < 600 ? code : codeInside(body.error);
}

/** The header holds seconds or an HTTP date. */
function parseRetryAfter(header: string | null | undefined, now: number): number | undefined {
  if (!header?.trim()) return undefined;
  const ms = Number.isFinite(Number(header)) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** For the services that give the time elsewhere than in `Retry-After`. */
function waitIn(body: string, reset: string | null | undefined, now: number): number | undefined {
  const stamp = Number(reset || /X-RateLimit-Reset\W+(\d+)/i.exec(body)?.[1]);
  // OpenRouter counts milliseconds since 1970, and others seconds.
  if (stamp > 1e9) return Math.max(0, (stamp > 1e12 ? stamp : stamp * 1000) - now);
  const [, span] = /(?:try again in|retry in|retryDelay\W+) ?((?:[\d.]+(?:ms|[hms]))+)\b/i.exec(body) ?? [];
  const units: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
  return span?.matchAll(/([\d.]+)(ms|[hms])/g).reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (units[unit] ?? 0),
    0,
  );
}
