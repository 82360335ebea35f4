import { KolkError } from "../../../protocol/errors.ts";
import { oneLine } from "../../../util/text.ts";
import { ProviderError } from "../../errors.ts";
import { LostThreadError } from "../vendor.ts";
import type { FrameOf } from "./frames.ts";

const PLAN_LIMIT = /^You.(?:ve (?:hit|reached) your|re out of)/;
const BUSY = [429, 503, 529];

/** Clues from earlier frames of the turn that help to explain a failed result. */
export interface FailureHints {
  error?: string;
  rejected?: { resetsAt?: number | null };
}

/** A failed turn can also have the subtype "success". */
export function hasAnswered({ subtype, is_error }: FrameOf<"result">): boolean {
  return subtype === "success" && !is_error;
}

export function failureOf(result: FrameOf<"result">, { error, rejected }: FailureHints, now: number): KolkError {
  const { subtype, errors, api_error_status: status } = result;
  const detail = oneLine(result.result || errors.join(" ") || subtype, 400).replace(/\.$/, "");
  const saying = (remedy: string): string => `claude says: ${detail}. ${remedy}`;
  if (/^No conversation found/.test(detail)) return new LostThreadError(saying("Start a new session."));
  // With extra usage enabled, an exhausted plan does not stop a turn, so `rejected` alone is not enough.
  if (PLAN_LIMIT.test(detail) || (rejected && (error === "rate_limit" || status === 429))) {
    const wait = rejected?.resetsAt ? Math.max(0, rejected.resetsAt * 1000 - now) : undefined;
    return new ProviderError("subscription", saying("Wait, or use another model."), wait);
  }
  if (error === "billing_error") return new ProviderError("quota", saying("Check your plan, or use another model."));
  if (error === "authentication_failed" || status === 401) {
    return new ProviderError("rejected", saying("Sign in again with /plogin claude."));
  }
  if (error === "rate_limit" || BUSY.includes(status)) {
    return new ProviderError("rate_limit", saying("Wait, or use another model."));
  }
  if (/usage policy/i.test(detail)) return new ProviderError("refusal", saying("Rephrase the task."));
  return new KolkError(saying("Try again, or pick another model from /pmodels."));
}

/** Throws unless the turn is billed to the subscription. */
export function checkBilling(keySource: string | null | undefined, provider?: string | null): void {
  const key = keySource === "none" ? undefined : keySource;
  const cloud = provider === "firstParty" ? undefined : provider;
  const other = key || cloud;
  if (!other) return;
  throw new ProviderError(
    "rejected",
    `claude would charge this to ${oneLine(other, 80)} and not to your plan, so kolk stopped it. ` +
      "Sign in with the plan: /plogin claude.",
  );
}
