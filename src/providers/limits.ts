import type { Billing, Limit, LimitKind } from "../protocol/limit.ts";
import { ProviderError } from "./errors.ts";

const OVERLOADED = [502, 503, 529];
/** How long a limit is assumed to last if the provider does not say. */
const GUESSED_MS: Partial<Record<LimitKind, number>> = {
  unreachable: 10_000,
  capacity: 60_000,
  quota: 600_000,
  subscription: 900_000,
};
const MAX_GUESS_MS = 3_600_000;
/** Allows for a local clock that runs slightly fast. */
const MARGIN_MS = 1000;

/** Returns undefined for an ordinary failure. That includes a server that has never responded: waiting will not help. */
export function limitOf(
  error: unknown,
  { hasAnswered, billing }: { hasAnswered: boolean; billing: Billing },
  now: number,
): Limit | undefined {
  if (!(error instanceof ProviderError)) return undefined;
  const { fault, message, retryAfterMs, facts: { status = 0, freeTier } } = error;
  // A wait that overflows the date range is treated as unknown.
  const resetsAt = retryAfterMs === undefined ? undefined : new Date(now + retryAfterMs).getTime() || undefined;
  const limit = (kind: LimitKind, scope: Limit["scope"]): Limit => (
    { kind, scope: freeTier ? "free" : scope, message, resetsAt }
  );
  if (fault === "subscription" || fault === "quota") return limit(fault, "account");
  if (fault === "refusal") return limit(fault, "model");
  if (fault === "unreachable" && hasAnswered) return limit(fault, "account");
  // A server that sends a retry time is up, just overloaded.
  const isUp = hasAnswered || billing === "free" || Boolean(retryAfterMs);
  const isOverloaded = fault === "transient" && OVERLOADED.includes(status) && isUp;
  return fault === "rate_limit" || isOverloaded ? limit("capacity", "model") : undefined;
}

/** Returns when to retry after `misses` failed retries, or undefined if the limit does not expire. */
export function nextRetryAt({ kind, resetsAt = 0 }: Limit, misses: number, now: number): number | undefined {
  const guess = GUESSED_MS[kind];
  if (guess === undefined) return undefined;
  const backoff = now + Math.min(guess * 2 ** misses, MAX_GUESS_MS);
  if (resetsAt <= now) return backoff;
  // If the provider's reset time was wrong before, back off regardless of what it says now.
  return misses ? Math.max(resetsAt + MARGIN_MS, backoff) : resetsAt + MARGIN_MS;
}
