import { html } from "hono/html";
import type { Activity, ActivityGroup, Latency, Named, Tally } from "../../protocol/usage_report.ts";
import { formatCost, formatCount, formatDuration, formatShort } from "../../util/format.ts";
import { type Html, shown } from "./layout.ts";
import { shareBar } from "./usage_charts.ts";

const MAX_TOOLS = 15;
const MAX_COUNTS = 8;
const PHONE_COLUMNS = 4;
const NONE = "–";

interface Row {
  name: string;
  badge?: string;
  weight: number;
  cells: string[];
}

export function tallyTable(heading: string, tallies: Named<Tally & { billing?: string }>[], max = Infinity): Html {
  const rows = tallies.map((
    { name, billing, requests, input_tokens, output_tokens, latency, rating, ...cost },
  ): Row => ({
    name,
    badge: billing === "paid" ? undefined : billing,
    weight: requests,
    cells: [
      formatCount(requests),
      billing && cost.estimated_usd && !cost.cost_usd
        ? `~${formatCost(cost.estimated_usd)}`
        : formatCost(cost.cost_usd),
      `${formatShort(input_tokens)} / ${formatShort(output_tokens)}`,
      ...latencyCells(latency),
      rating ? `${rating.mean.toFixed(1)} (${formatShort(rating.count)})` : NONE,
    ],
  }));
  return table(heading, ["Requests", "Spend", "Tokens in / out", "Median", "p95", "Rating"], rows, max);
}

export function toolTable(tools: Activity["tools"]): Html {
  const rows = tools.map(({ name, calls, failed, refused, latency }): Row => ({
    name,
    weight: calls,
    cells: [formatCount(calls), formatCount(failed), formatCount(refused), ...latencyCells(latency)],
  }));
  return table("Tool", ["Calls", "Failed", "Refused", "Median", "p95"], rows, MAX_TOOLS);
}

export function countCard({ title, counts, note }: ActivityGroup): Html {
  const all = counts.reduce((sum, { count }) => sum + count, 0);
  const footer = [counts.length > MAX_COUNTS && `and ${counts.length - MAX_COUNTS} more`, note].filter(Boolean);
  return html`
    <section class="card counts">
      <h3>${title}</h3>
      <ul>${counts.slice(0, MAX_COUNTS).map(({ name, count }) =>
        html`<li><span>${shown(name, 80)}</span><b>${formatCount(count)}</b>${shareBar(count, all)}</li>`
      )}</ul>
      ${footer.map((line) => html`<p class="muted small">${line}</p>`)}
    </section>
  `;
}

/** On a phone each row of a wide table becomes a block, whose cells take their labels from `data-label`. */
function table(heading: string, columns: string[], rows: Row[], max: number): Html {
  const heaviest = Math.max(...rows.map(({ weight }) => weight));
  const body = rows.slice(0, max).map(({ name, badge, weight, cells }) =>
    html`
      <tr>
        <th scope="row">${shown(name, 80)} ${badge && html`<span class="badge">${shown(badge, 80)}</span>`}</th>
        <td class="weight">${shareBar(weight, heaviest)}</td>
        ${cells.map((cell, column) => html`<td data-label="${columns[column]}">${cell}</td>`)}
      </tr>
    `
  );
  return html`
    <div class="card figures ${columns.length > PHONE_COLUMNS && "wide"}">
      <table>
        <thead><tr><th>${heading}</th><td class="weight"></td>${columns.map((name) =>
          html`<th>${name}</th>`
        )}</tr></thead>
        <tbody>${body}</tbody>
      </table>
      ${rows.length > max && html`<p class="muted small">and ${formatCount(rows.length - max)} more</p>`}
    </div>
  `;
}

function latencyCells(latency: Latency | undefined): string[] {
  return latency ? [latency.median_ms, latency.p95_ms].map(formatDuration) : [NONE, NONE];
}
