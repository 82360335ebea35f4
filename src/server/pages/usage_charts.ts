import { html } from "hono/html";
import type { Step, Tally, UsageReport } from "../../protocol/usage_report.ts";
import { counted, formatCost, formatDuration, formatShort } from "../../util/format.ts";
import type { Html } from "./layout.ts";

interface Measure extends Omit<Chart, "columns"> {
  tops(tally: Tally): number[];
  hint(tally: Tally): string;
}

/** Draws up to four charts, and skips empty ones, such as spend for local models. */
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

/** A step may be less than a cent, and two ticks must not have the same label. */
export function dollarTick(dollars: number): string {
  const isWhole = Math.round(dollars * 1000) % 1000 === 0;
  return `$${isWhole ? formatShort(dollars) : dollars.toFixed(3).replace(/0$/, "")}`;
}

// Charts are laid out in percent, so that they fit any width and their text keeps its size.

interface Column {
  label: string;
  hint: string;
  /** The top of each series' segment, from the bottom up. */
  tops: number[];
}

interface Chart {
  title: string;
  series: string[];
  columns: Column[];
  ticks(highest: number): number[];
  format(value: number): string;
}

/** This many dates fit under a chart on a phone. */
const MAX_LABELS = 4;
const WIDEST_BAR = 9;

function columnChart({ title, series, columns, ticks, format }: Chart): Html {
  const lines = ticks(Math.max(0, ...columns.flatMap(({ tops }) => tops)));
  const y = (value: number): number => 100 - 100 * value / (lines.at(-1) ?? 1);
  const slot = 100 / columns.length;
  const width = Math.min(slot * 0.72, WIDEST_BAR);
  const every = Math.ceil(columns.length / MAX_LABELS);

  const grid = lines.map((value) =>
    html`
      <line x2="100%" y1="${percent(y(value))}" y2="${percent(y(value))}" />
      <text dx="-8" dy="4" y="${percent(y(value))}" text-anchor="end">${format(value)}</text>
    `
  );
  const bars = columns.map(({ label, hint, tops }, index) => {
    const middle = (index + 0.5) * slot;
    // The tallest segment is drawn first, and the lower ones over it. A nonzero value always stays visible.
    const parts = tops.map((top, part) => {
      const height = Math.max(1, 100 - y(top));
      return top > (tops[part - 1] ?? 0) &&
        html`<rect class="series-${part}" x="${percent(middle - width / 2)}" y="${percent(100 - height)}" width="${
          percent(width)
        }" height="${percent(height)}" rx="1.5" />`;
    }).reverse();
    const isLabelled = (columns.length - 1 - index) % every === 0;
    return html`
      <g>
        <title>${hint}</title>
        <rect class="slot" x="${percent(index * slot)}" width="${percent(slot)}" height="100%" />
        ${parts}
      </g>
      ${isLabelled && html`<text x="${percent(middle)}" y="100%" dy="18" text-anchor="middle">${label}</text>`}
    `;
  });
  const legend = series.map((name, part) => html`<span class="key series-${part}">${name}</span>`);
  return html`
    <section class="card chart">
      <header class="row spread">
        <h2>${title}</h2>
        <p class="row">${legend}</p>
      </header>
      <svg role="img" aria-label="${title}. The figures are in the table below the charts.">${grid}${bars}</svg>
    </section>
  `;
}

export function shareBar(value: number, whole: number): Html {
  const share = value > 0 ? Math.max(1, 100 * value / whole) : 0;
  return html`
    <svg class="share" aria-hidden="true">
      <rect width="${percent(share)}" height="100%" rx="2" />
    </svg>
  `;
}

/** Returns at most four round steps of at least `smallest`, ending at or above `highest`. */
export function roundTicks(highest: number, smallest: number): number[] {
  const rough = Math.max(highest / 4, smallest);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => unit * factor >= rough) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, index) => index * step);
}

function percent(value: number): string {
  return `${Number(value.toFixed(2))}%`;
}
