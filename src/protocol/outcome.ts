import type { TurnOutcome, TurnStatus, Usage } from "./events.ts";

export function noUsage(): Usage {
  return { input_tokens: 0, output_tokens: 0, cost_usd: 0 };
}

export function nothingDone(status: TurnStatus, reason?: string): TurnOutcome {
  return { status, result: "", usage: noUsage(), files_changed: [], reason };
}
