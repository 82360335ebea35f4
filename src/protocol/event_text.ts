import { listed } from "../util/text.ts";
import type { EventData } from "./events.ts";

/** Lists what was attached to the prompt. Returns "" if that was only the git status or tool announcements. */
export function describeAttached({ items }: EventData<"context.attached">): string {
  const names = items.filter(({ kind }) => !["git", "tools", "session", "job"].includes(kind))
    .map(({ kind, source = kind, lines }) => lines ? `${source}:${lines.join("-")}` : source);
  return names.length ? `Attached ${listed(names, 12)}` : "";
}

type Compacted = Pick<EventData<"context.compacted">, "tokens_before" | "tokens_after" | "gave_up">;

export function describeCompaction({ tokens_before, tokens_after, gave_up }: Compacted): string {
  return `Compacted from ${tokens_before} to about ${tokens_after} tokens${gave_up ? `: ${gave_up}` : ""}.`;
}

export function describeSwitch({ from, to, billing, cause }: EventData<"provider.switched">): string {
  return `Continuing with ${to} (${billing}) instead of ${from}${cause ? `, stopped by ${cause}` : ""}.`;
}

export type PlannedTask = EventData<"run.planned">["tasks"][number];

/** Describes a task's route, dependencies and network access. */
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

export function describeReading({ read, total }: EventData<"prompt.progress">): string {
  return `reading the prompt, ${Math.floor(100 * read / total)}% of ${total} tokens`;
}

/** Starts a note in a command's output. The exit code follows. */
export const PIPELINE_NOTE = "An earlier command in the pipeline exited with code";

export const TODO_HEADING = "Todo list:";

export interface TodoItem {
  state: "done" | "current" | "open";
  text: string;
}

/** Returns the list that a call's result shows, if it is the todo tool's. */
export function todoItemsIn(tool: string, output: string): TodoItem[] | undefined {
  if (!["todo", "use"].includes(tool) || !output.startsWith(TODO_HEADING)) return undefined;
  return [...output.matchAll(/^\[([x> ])\] (.*)$/gm)].map(([, mark, text = ""]) => (
    { state: mark === "x" ? "done" : mark === ">" ? "current" : "open", text }
  ));
}
