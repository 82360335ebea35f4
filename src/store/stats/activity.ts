import * as z from "zod/mini";
import type { Activity, Counts } from "../../protocol/usage_report.ts";
import { dayName } from "./calendar.ts";
import { DurationStats, MetersByName } from "./meter.ts";
import { amount } from "./usage_lines.ts";

const text = z.string();

/** The event log lines and fields that the report counts. */
export const eventLine = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("tool_call"),
    name: text,
    success: z.boolean(),
    status: z.optional(text),
    durationMs: amount,
  }),
  z.object({ type: z.literal("gate_decision"), outcome: text, via: text }),
  z.object({ type: z.literal("retry"), kind: text }),
  z.object({ type: z.literal("compaction"), kind: text, tokensBefore: amount, tokensAfter: amount }),
  z.object({ type: z.literal("loop_end"), reason: text }),
  z.object({ type: z.literal("diagnostics"), ok: z.boolean() }),
  z.object({ type: z.literal("subagent_done"), status: text }),
  z.object({ type: z.literal("hook_run"), outcome: text }),
  z.object({ type: z.literal("memory_retrieval"), returned: amount }),
  z.object({ type: z.literal("code_retrieval"), returned: amount }),
]);

/** Counts occurrences by name. */
class Counter {
  readonly #names = new MetersByName(() => ({ count: 0 }));

  add(name: string): void {
    this.#names.of(name).count++;
  }

  counts(): Counts {
    return this.#names.list((entry) => entry).sort((a, b) => b.count - a.count);
  }
}

/** Totals the event log. */
export class ActivityMeter {
  readonly #tools = new MetersByName(() => ({ calls: 0, failed: 0, refused: 0, durations: new DurationStats() }));
  readonly #gate = new Counter();
  readonly #refusals = new Counter();
  readonly #retries = new Counter();
  readonly #compactions = new Counter();
  readonly #endings = new Counter();
  readonly #checks = new Counter();
  readonly #tasks = new Counter();
  readonly #hooks = new Counter();
  readonly #recall = new Counter();
  #tokensCompacted = 0;
  #firstDay = Infinity;

  get firstDay(): number {
    return this.#firstDay;
  }

  add(line: z.infer<typeof eventLine>, day: number): void {
    this.#firstDay = Math.min(this.#firstDay, day);
    switch (line.type) {
      case "tool_call": {
        const tool = this.#tools.of(line.name);
        tool.calls++;
        if (line.status === "refused") return void tool.refused++;
        if (!line.success && line.status !== "cancelled") tool.failed++;
        return tool.durations.add(line.durationMs);
      }
      case "gate_decision":
        if (line.outcome === "blocked" || line.outcome === "rate_limited") this.#refusals.add(line.via);
        return this.#gate.add(line.outcome);
      case "retry":
        return this.#retries.add(line.kind);
      case "compaction":
        this.#tokensCompacted += Math.max(0, line.tokensBefore - line.tokensAfter);
        return this.#compactions.add(line.kind);
      case "loop_end":
        return this.#endings.add(line.reason);
      case "diagnostics":
        return this.#checks.add(line.ok ? "passed" : "failed");
      case "subagent_done":
        return this.#tasks.add(line.status);
      case "hook_run":
        return this.#hooks.add(line.outcome);
      case "memory_retrieval":
        return this.#recall.add(line.returned ? "memory hit" : "memory miss");
      case "code_retrieval":
        return this.#recall.add(line.returned ? "code hit" : "code miss");
    }
  }

  activity(): Activity {
    return {
      ...this.#firstDay < Infinity && { from: dayName(this.#firstDay) },
      tools: this.#tools.list(({ durations, ...counts }) => ({ ...counts, latency: durations.latency() }))
        .sort((a, b) => b.calls - a.calls),
      gate: this.#gate.counts(),
      refusals: this.#refusals.counts(),
      retries: this.#retries.counts(),
      compactions: this.#compactions.counts(),
      tokens_compacted: this.#tokensCompacted,
      endings: this.#endings.counts(),
      checks: this.#checks.counts(),
      tasks: this.#tasks.counts(),
      hooks: this.#hooks.counts(),
      recall: this.#recall.counts(),
    };
  }
}
