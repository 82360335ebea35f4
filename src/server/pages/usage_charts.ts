import { html } from "hono/html";
import { counted, formatCost, formatDuration, formatShort } from "../../protocol/figures.ts";
import type { Step, Tally, UsageReport } from "../../protocol/usage_report.ts";
import { type Chart, columnChart, roundTicks } from "./charts.ts";
import type { Html } from "./layout.ts";

interface Measure extends Omit<Chart, "columns"> {
  tops(tally: Tally): number[];
  hint(tally: Tally): string;
}

/** Up to four charts, of what there is: someone on local models has no spend to draw. */
export function usageCharts({ total, timeline: { step, points } }: UsageReport): Html {
  const charts = measures(total).filter(({ tops }) => tops(total).some(Boolean)).slice(0, 4);
  return html`
    <div class="pairs">${charts.map(({ title, tops, hint, ...chart }) =>
      columnChart({
        ...chart,
        title: `${title} by ${step}`,
        columns: points.map((point) => ({
          label: axisLabel(point.name, step),
          hint: `${stepName(point.name, step)}: ${hint(point)}`,
          tops: tops(point),
        })),
      })
    )}</div>
  `;
}

function measures(total: Tally): Measure[] {
  return [{
    title: "Spend",
    series: total.estimated_usd ? ["Charged", "Subscription, estimated"] : [],
    tops: ({ cost_usd, estimated_usd }) => [cost_usd, cost_usd + estimated_usd],
    hint: ({ cost_usd, estimated_usd }) =>
      formatCost(cost_usd) + (estimated_usd ? `, and ~${formatCost(estimated_usd)} on a subscription` : ""),
    ticks: (highest) => roundTicks(highest, 0.001),
    format: dollarTick,
  }, {
    title: "Tokens",
    series: ["Out", "In"],
    tops: ({ input_tokens, output_tokens }) => [output_tokens, output_tokens + input_tokens],
    hint: ({ input_tokens, output_tokens }) => `${formatShort(input_tokens)} in, ${formatShort(output_tokens)} out`,
    ticks: (highest) => roundTicks(highest, 1),
    format: formatShort,
  }, {
    title: "Latency",
    series: ["Median", "95th percentile"],
    tops: ({ latency }) => latency ? [latency.median_ms, latency.p95_ms] : [],
    hint: ({ latency }) =>
      latency ? `median ${formatDuration(latency.median_ms)}, p95 ${formatDuration(latency.p95_ms)}` : "no requests",
    ticks: (highest) => roundTicks(highest, 100),
    format: (ms) => `${ms / 1000} s`,
  }, {
    title: "Rating",
    series: [],
    tops: ({ rating }) => rating ? [rating.mean] : [],
    hint: ({ rating }) => rating ? `${rating.mean.toFixed(1)} from ${counted(rating.count, "rating")}` : "no ratings",
    ticks: () => [0, 1, 2, 3, 4, 5],
    format: String,
  }, {
    title: "Requests",
    series: [],
    tops: ({ requests }) => [requests],
    hint: ({ requests }) => counted(requests, "request"),
    ticks: (highest) => roundTicks(highest, 1),
    format: formatShort,
  }];
}

export function dateName(day: string): string {
  return written(day, { month: "short", day: "numeric", year: "numeric" });
}

export function stepName(day: string, step: Step): string {
  return step === "day" ? dateName(day) : step === "week" ? `Week of ${dateName(day)}` : axisLabel(day, step);
}

function axisLabel(day: string, step: Step): string {
  if (step === "year") return day.slice(0, 4);
  return written(day, step === "month" ? { month: "short", year: "numeric" } : { month: "short", day: "numeric" });
}

function written(day: string, parts: Intl.DateTimeFormatOptions): string {
  return new Date(day).toLocaleDateString("en-US", { ...parts, timeZone: "UTC" });
}

/** A step may be less than a cent, and two lines must not read the same. */
export function dollarTick(dollars: number): string {
  const isWhole = Math.round(dollars * 1000) % 1000 === 0;
  return `$${isWhole ? formatShort(dollars) : dollars.toFixed(3).replace(/0$/, "")}`;
}
