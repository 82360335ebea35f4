import type { Billing, Limit, LimitKind } from "../protocol/limit.ts";
import { ProviderError } from "./errors.ts";

const OVERLOADED = [502, 503, 529];
/** How long a limit is taken to last where the provider does not tell. */
const GUESSED_MS: Partial<Record<LimitKind, number>> = {
  unreachable: 10_000,
  capacity: 60_000,
  quota: 600_000,
  subscription: 900_000,
};
const MAX_GUESS_MS = 3_600_000;
/** So that a clock that is a little ahead does not come too early. */
const MARGIN_MS = 1000;

/** Undefined for a failure. A server that has never answered is one, since waiting will not bring it. */
export function limitOf(
  error: unknown,
  { hasAnswered, billing }: { hasAnswered: boolean; billing: Billing },
  now: number,
): Limit | undefined {
  if (!(error instanceof ProviderError)) return undefined;
  const { fault, message, retryAfterMs, facts: { status = 0, freeTier } } = error;
  // A wait that reaches past the last possible date names no time.
  const resetsAt = retryAfterMs === undefined ? undefined : new Date(now + retryAfterMs).getTime() || undefined;
  const limit = (kind: LimitKind, scope: Limit["scope"]): Limit => (
    { kind, scope: freeTier ? "free" : scope, message, resetsAt }
  );
  if (fault === "subscription" || fault === "quota") return limit(fault, "account");
  if (fault === "refusal") return limit(fault, "model");
  if (fault === "unreachable" && hasAnswered) return limit(fault, "account");
  // A server that names a time to come back is there, and only full.
  const isThere = hasAnswered || billing === "free" || Boolean(retryAfterMs);
  const isOverloaded = fault === "transient" && OVERLOADED.includes(status) && isThere;
  return fault === "rate_limit" || isOverloaded ? limit("capacity", "model") : undefined;
}

/** When to try again, after `misses` tries in vain. Undefined for a limit that time does not lift. */
export function nextRetryAt({ kind, resetsAt = 0 }: Limit, misses: number, now: number): number | undefined {
  const guess = GUESSED_MS[kind];
  if (guess === undefined) return undefined;
  const patient = now + Math.min(guess * 2 ** misses, MAX_GUESS_MS);
  if (resetsAt <= now) return patient;
  // A provider that has named a time in vain before is not asked at its pace.
  return misses ? Math.max(resetsAt + MARGIN_MS, patient) : resetsAt + MARGIN_MS;
}
