import { html, raw } from "hono/html";
import type { SessionSummary } from "../../protocol/session_summary.ts";
import { activityGroups, isUnused, periodName, type Tally, type UsageReport } from "../../protocol/usage_report.ts";
import { counted, formatCost, formatDuration, formatShort } from "../../util/format.ts";
import type { Html, Page } from "./layout.ts";
import { sessionList } from "./session_list.ts";
import { dateName, stepName, usageCharts } from "./usage_charts.ts";
import { countCard, tallyTable, toolTable } from "./usage_tables.ts";

const PERIODS = [1, 7, 30, 90, undefined];
const MAX_MODELS = 30;
const RECENT_SESSIONS = 5;

export interface DashboardProps {
  report: UsageReport;
  sessions: readonly SessionSummary[];
  now: number;
}

export function dashboardPage({ report, sessions, now }: DashboardProps): Page {
  const { days, from, to, models, activity, skipped_lines } = report;
  const waiting = sessions.filter(({ state }) => state === "waiting").length;
  const body = html`
    <div class="stack dash">
      <header class="row spread">
        <div>
          <h1>Usage</h1>
          <p class="muted">${from === to ? dateName(to) : `${dateName(from)} – ${dateName(to)}`}</p>
        </div>
        <nav class="periods" aria-label="Period">${PERIODS.map((period) => periodLink(period, days))}</nav>
      </header>
      ${waiting > 0 && html`<a class="notice warn" href="./">${counted(waiting, "session")} waiting for you</a>`}
      ${isUnused(report) && nothingYet(days)}
      ${models.length > 0 && history(report)}
      ${sessions.length > 0 && html`<h2 id="sessions">Sessions</h2>${sessionList(sessions, now, RECENT_SESSIONS)}`}
      ${activity.from && events(report, activity.from)}
      <footer class="muted small">
        Read from kolk's own logs. There is no telemetry.
        ${skipped_lines > 0 && `${counted(skipped_lines, "damaged log line")} skipped.`}
      </footer>
    </div>
  `;
  return { title: "Usage", nav: "usage", body };
}

function periodLink(period: number | undefined, current: number | undefined): Html {
  const label = !period ? "All" : period === 1 ? "Today" : `${period} days`;
  return html`<a href="dash?days=${period ?? "all"}" ${period === current && raw('aria-current="true"')}>${label}</a>`;
}

function nothingYet(days: number | undefined): Html {
  const [heading, advice] = days
    ? [
      `${periodName({ days })}: no usage`,
      html`No model requests in this period. <a href="dash?days=all">Show all time</a>`,
    ]
    : [
      "No usage yet",
      html`Run <code>kolk</code> in a project and ask for something. Spend, tokens, latency and your ratings show up here.`,
    ];
  return html`
    <div class="card stack empty">
      <h2>${heading}</h2>
      <p>${advice}</p>
    </div>
  `;
}

function history(report: UsageReport): Html {
  const { total, models, modes, efforts, timeline: { step, points } } = report;
  const steps = points.filter(({ requests, rating }) => requests || rating).reverse()
    .map((point) => ({ ...point, name: stepName(point.name, step) }));
  return html`
    ${tiles(total)}
    ${points.length > 1 && usageCharts(report)}
    <details>
      <summary>Figures by ${step}, mode and effort</summary>
      <div class="stack">${tallyTable("Date", steps)}${tallyTable("Mode", modes)}${tallyTable("Effort", efforts)}</div>
    </details>
    <h2>Models</h2>
    ${tallyTable("Model", models, MAX_MODELS)}
  `;
}

function tiles({ requests, input_tokens, output_tokens, cost_usd, estimated_usd, latency, rating }: Tally): Html {
  const tile = (label: string, value: string | undefined, ...notes: (string | Html | undefined)[]): Html =>
    html`
      <div class="card">
        <dt>${label}</dt>
        <dd><b>${value ?? "–"}</b>${notes.map((note) => html`<p>${note}</p>`)}</dd>
      </div>
    `;
  return html`
    <dl class="tiles">
      ${tile(
        "Spend",
        formatCost(cost_usd),
        counted(requests, "request"),
        estimated_usd ? `~${formatCost(estimated_usd)} more on subscriptions` : "",
      )}
      ${tile(
        "Tokens",
        formatShort(input_tokens + output_tokens),
        `${formatShort(input_tokens)} in, ${formatShort(output_tokens)} out`,
      )}
      ${tile(
        "Median latency",
        latency && formatDuration(latency.median_ms),
        latency && `95% within ${formatDuration(latency.p95_ms)}`,
      )}
      ${tile(
        "Rating",
        rating && `${rating.mean.toFixed(1)} / 5`,
        rating ? counted(rating.count, "rated turn") : html`Rate a turn with <code>/rate</code>`,
      )}
    </dl>
  `;
}

function events({ activity, by_day }: UsageReport, from: string): Html {
  const startsLater = from > (by_day[0]?.name ?? from);
  return html`
    <h2>Activity ${startsLater && html`<span class="muted small">since ${dateName(from)}</span>`}</h2>
    ${activity.tools.length > 0 && toolTable(activity.tools)}
    <div class="thirds">${activityGroups(activity).map(countCard)}</div>
  `;
}
