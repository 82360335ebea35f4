import { KolkError } from "../../../protocol/errors.ts";
import { oneLine } from "../../../util/text.ts";
import { type Fault, innermostMessage, ProviderError } from "../../errors.ts";

const WAIT = "Wait, or use another model.";
const FAULTS: readonly [sign: RegExp, fault: Fault, remedy: string][] = [
  [/hit your usage limit|usage_limit_reached/i, "subscription", WAIT],
  [/quota exceeded|insufficient_quota|out of credits/i, "quota", "Check your plan, or use another model."],
  [/status:? (?:429|503|529)|at capacity|high demand|overloaded|rate limit/i, "rate_limit", WAIT],
  [/status:? 401|unauthorized|sign in again|refresh token/i, "rejected", "Sign in again with /plogin codex."],
  [/flagged|usage polic/i, "refusal", "Rephrase the task."],
  [/error sending request|connection (?:refused|failed)/i, "unreachable", "Check the network, then try again."],
];
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const RESET = /try again at (?:([a-z]{3})[a-z]* (\d+)[a-z]*, (\d{4}),? )?(\d+):(\d\d)\s?([AP])M/i;
const MINUTE_MS = 60_000;

export function failureOf(message: string, now: number): KolkError {
  const detail = oneLine(innermostMessage(message), 400).replace(/\.$/, "") || "the turn failed";
  const [, fault, remedy] = FAULTS.find(([sign]) => sign.test(message)) ?? [];
  if (!fault) return new KolkError(`codex says: ${detail}. Try again, or pick another model from /pmodels.`);
  return new ProviderError(fault, `codex says: ${detail}. ${remedy}`, waitIn(message, now));
}

/** codex prints the reset time in local time, with a date only if it is not today. */
function waitIn(message: string, now: number): number | undefined {
  const [found, month, day, year, hour, minute, half] = RESET.exec(message) ?? [];
  if (!found) return undefined;
  const at = new Date(now);
  if (month) at.setFullYear(Number(year), MONTHS.indexOf(month.toLowerCase()), Number(day));
  at.setHours(Number(hour) % 12 + (half?.toUpperCase() === "P" ? 12 : 0), Number(minute), 0, 0);
  // The seconds are truncated, so wait until the end of that minute.
  const wait = at.getTime() + MINUTE_MS - now;
  return wait > 0 ? wait : undefined;
}
