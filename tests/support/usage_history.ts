// Logs with a past, for the tests of /stats and of the dashboard.
import { usageReport } from "../../src/store/stats/report.ts";
import type { Scratch } from "./scratch.ts";

/** A Wednesday, at noon on the local clock. */
export const NOW = new Date(2027, 2, 31, 12).getTime();

export const daysAgo = (days: number, hour = 9, minute = 0) => new Date(2027, 2, 31 - days, hour, minute).toISOString();

export const request = (fields = {}) => ({
  ts: daysAgo(0),
  type: "request",
  session: "s",
  turn: "t",
  model: "a:one",
  billing: "paid",
  mode: "code",
  effort: "medium",
  input_tokens: 100,
  output_tokens: 10,
  cost_usd: 0.25,
  latency_ms: 1000,
  ...fields,
});

export const rating = (rating: number, fields = {}) => (
  { ts: daysAgo(0), type: "rating", session: "s", turn: "t", model: "a:one", rating, ...fields }
);

export const event = (type: string, fields = {}) => ({ ts: daysAgo(0), type, ...fields });

/** A string is written as it is. */
export function writeLogs(s: Scratch, logs: Record<string, unknown[]>) {
  for (const [name, lines] of Object.entries(logs)) {
    const text = lines.map((line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join("");
    s.write({ [`${s.kolkHome}/logs/${name}.jsonl`]: text });
    Deno.utimeSync(`${s.kolkHome}/logs/${name}.jsonl`, NOW / 1000, NOW / 1000);
  }
}

export function reportOf(s: Scratch, logs: Record<string, unknown[]>, days?: number) {
  writeLogs(s, logs);
  return usageReport(`${s.kolkHome}/logs`, { days, now: NOW });
}
