import { KolkError } from "../protocol/errors.ts";
import { oneLine } from "../protocol/text.ts";
import { isRecord, parseJson } from "../protocol/validate.ts";

export type Fault =
  | "unreachable"
  /** The stream ended early, or the server failed in a way that may pass. */
  | "transient"
  /** The server is still loading its model, which can take minutes. */
  | "loading"
  | "rate_limit"
  /** The account is out of credit or quota; waiting a moment will not help. */
  | "quota"
  | "overflow"
  /** The model, or the way that its server was started, takes no tools. */
  | "no_tools"
  | "rejected";

export class ProviderError extends KolkError {
  constructor(readonly fault: Fault, message: string, readonly retryAfterMs?: number) {
    super(message);
  }
}

/** What a server said when it failed. An error inside a stream has no status of its own. */
export interface Failure {
  server: string;
  status?: number;
  body: unknown;
  retryAfter?: string | null;
}

const OVERFLOW =
  /maximum context length|exceeds? the available context size|exceed_context_size|(greater|longer) than the context length|context size has been exceeded|context_length_exceeded|exceeds the context (window|length)|prompt is too long/i;

const NO_TOOLS = /does not support tools|support tool use|enable-auto-tool-choice|--jinja/i;

const ADVICE: readonly [RegExp, string][] = [
  [/signin_url/, "This model runs in Ollama's cloud. Run 'ollama signin', or name a local model with -m."],
  [/cloud.*disabled/i, "Name a local model with -m."],
  [/model.*(not found|does not exist)/i, "Check the name given with -m; in Ollama, 'ollama pull' installs a model."],
  [/more system memory|out of memory/i, "Name a smaller model with -m, or lower its num_ctx under models.options."],
];

/** Decides what a failure means and words it for the user. */
export function classify({ server, status, body, retryAfter }: Failure, now: number = Date.now()): ProviderError {
  const whole = typeof body === "string" ? body : JSON.stringify(body) ?? "";
  const said = oneLine(innermostMessage(body), 300).replace(/[.!]$/, "") || "no reason given";
  if (OVERFLOW.test(whole)) return overflowError(`${server} says: ${said}`);

  const code = status ?? codeInside(body) ?? 500;
  const wait = parseRetryAfter(retryAfter, now);
  const advice = ADVICE.find(([sign]) => sign.test(whole))?.[1];
  const error = (fault: Fault, remedy: string): ProviderError =>
    new ProviderError(fault, `${server} answered ${status ?? "with an error"}: ${said}. ${advice ?? remedy}`, wait);

  if (NO_TOOLS.test(whole)) return error("no_tools", "Name another model with -m.");
  if (code === 503 && /loading model/i.test(whole)) return error("loading", "Wait until it has, then try again.");
  if (/insufficient_quota/.test(whole) || (code === 402 && wait === undefined)) {
    return error("quota", "Add credit there, or use another model.");
  }
  if (code === 429 || code === 402) return error("rate_limit", "Wait, then go on with 'kolk -r'.");
  if (!advice && (code >= 500 || code === 408)) return error("transient", "Look at the server's log, then try again.");
  if (code === 401 || code === 403) return error("rejected", "Put a key that this endpoint accepts in KOLK_API_KEY.");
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
function innermostMessage(body: unknown): string {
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
