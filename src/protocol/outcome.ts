import { oneLine, plural } from "../util/text.ts";
import type { CheckReceipt, EventData, SessionEvent, TurnOutcome, TurnStatus, Usage } from "./events.ts";
import { viewToText } from "./view_text.ts";

export function noUsage(): Usage {
  return { input_tokens: 0, output_tokens: 0, cost_usd: 0 };
}

export function emptyOutcome(status: TurnStatus, reason?: string): TurnOutcome {
  return { status, result: "", usage: noUsage(), files_changed: [], reason };
}

/** Returns the outcome if the event ends a turn or a slash command. */
export function outcomeOf({ type, data }: SessionEvent): TurnOutcome | undefined {
  if (type === "turn.finished" || type === "turn.cancelled") return data;
  if (type !== "command.finished") return undefined;
  const text = viewToText(data.view);
  return data.status === "ok" ? { ...emptyOutcome("ok"), result: text } : emptyOutcome("failed", text);
}

export function isBadUsage({ type, data }: SessionEvent): boolean {
  return (type === "error" && data.kind === "usage") || (type === "command.finished" && data.status === "usage");
}

export function describeCheck(check: CheckReceipt): string {
  return `Check: ${check.state}${checkDetails(check)}`;
}

/** Returns what follows the state in a receipt. */
export function checkDetails({ command, note, candidates }: CheckReceipt): string {
  const searched = candidates ? `, after testing ${plural(candidates, "candidate")}` : "";
  return `${command ? ` (${oneLine(command, 200)})` : ""}${searched}${note ? `: ${note}` : ""}`;
}

export function describeSearch({ site, tested }: EventData<"search.progress">): string {
  return tested ? `searching ${oneLine(site, 80)}, ${tested} tested` : `searching ${oneLine(site, 80)}`;
}
