import type { EventData } from "./events.ts";

export type PlannedTask = EventData<"run.planned">["tasks"][number];

/** All that was decided about a task before it runs. */
export function describeTask({ kind, slot, model, after, reach }: PlannedTask): string {
  const route = [kind, ...slot === kind ? [] : [slot], model].join(" → ");
  return [route, after.length && `after ${after.join(", ")}`, reach].filter(Boolean).join(" · ");
}

export function describeTaskEnd(
  { status, duration_ms, cost_usd, spent_usd, max_cost_usd }: EventData<"subagent.finished">,
): string {
  const ceiling = max_cost_usd === undefined ? "" : ` of $${max_cost_usd}`;
  return [
    duration_ms ? `${status} in ${(duration_ms / 1000).toFixed(1)} s` : status,
    cost_usd && `$${cost_usd.toFixed(4)}`,
    spent_usd && `$${spent_usd.toFixed(4)}${ceiling} spent`,
  ].filter(Boolean).join(" · ");
}
