import type * as z from "zod/mini";
import type { Named, Tally, UsageReport } from "../../protocol/usage_report.ts";
import { dayName, startOf, stepFor } from "./calendar.ts";
import { Meter, MetersByName } from "./meter.ts";
import { RatedTurns, type usageLine } from "./usage_lines.ts";

type Sums = Pick<UsageReport, "total" | "models" | "modes" | "efforts" | "by_day" | "timeline">;

/** Totals the usage log by model, mode, effort and day. */
export class UsageTotals {
  readonly #total = new Meter();
  readonly #models = new MetersByName((): { meter: Meter; billing?: string } => ({ meter: new Meter() }));
  readonly #modes = new MetersByName(() => new Meter());
  readonly #efforts = new MetersByName(() => new Meter());
  readonly #days = new Map<number, Meter>();
  readonly #turns = new RatedTurns();

  get firstDay(): number {
    return Math.min(...this.#days.keys());
  }

  add(line: z.infer<typeof usageLine>, day: number): void {
    const model = this.#models.of(line.model);
    const meters = [this.#total, model.meter, meterOf(this.#days, day)];
    if (line.type === "rating") return this.#turns.add(line, meters);
    const { billing, input_tokens, output_tokens, cost_usd: cost } = line;
    const [cost_usd, estimated_usd] = billing === "subscription" ? [0, cost] : [cost, 0];
    const request = { requests: 1, input_tokens, output_tokens, cost_usd, estimated_usd };
    model.billing = billing;
    meters.push(this.#modes.of(line.mode), this.#efforts.of(line.effort));
    for (const meter of meters) meter.add(request, line.latency_ms);
  }

  sums(from: number, to: number): Sums {
    const step = stepFor(to - from + 1);
    const points = new Map<number, Meter>();
    for (let day = from; day <= to; day++) {
      const point = meterOf(points, Math.max(from, startOf(step, day)));
      const used = this.#days.get(day);
      if (used) point.merge(used);
    }
    return {
      total: this.#total.tally(),
      models: this.#models.list(({ meter, billing }) => ({ ...meter.tally(), billing })).sort(byCost),
      modes: this.#modes.list((meter) => meter.tally()).sort(byCost),
      efforts: this.#efforts.list((meter) => meter.tally()).sort(byCost),
      by_day: inOrder(this.#days),
      timeline: { step, points: inOrder(points) },
    };
  }
}

function meterOf(days: Map<number, Meter>, day: number): Meter {
  const meter = days.get(day) ?? new Meter();
  days.set(day, meter);
  return meter;
}

function inOrder(days: Map<number, Meter>): Named<Tally>[] {
  return [...days].sort(([a], [b]) => a - b).map(([day, meter]) => ({ name: dayName(day), ...meter.tally() }));
}

function byCost(a: Tally, b: Tally): number {
  return b.cost_usd - a.cost_usd || b.requests - a.requests;
}
