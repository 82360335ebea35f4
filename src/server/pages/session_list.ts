import { html } from "hono/html";
import { describeDeviceAccess } from "../../protocol/devices.ts";
import type { SessionSummary } from "../../protocol/session_summary.ts";
import { counted, formatCost, formatShort } from "../../util/format.ts";
import { listed } from "../../util/text.ts";
import type { Caller } from "../access/permissions.ts";
import { type Html, page, shown } from "./layout.ts";

/** States that need the user's attention rank first. */
const STATES = {
  waiting: { rank: 0, label: "Waiting", tone: "warn" },
  running: { rank: 1, label: "Running", tone: "good" },
  idle: { rank: 2, label: "Idle", tone: "accent" },
  closed: { rank: 3, label: "Closed", tone: "" },
} as const;

/** Lists every live session, then the newest `maxClosed` closed ones. */
export function sessionList(sessions: readonly SessionSummary[], now: number, maxClosed = 100): Html {
  if (!sessions.length) {
    return html`
      <div class="card stack empty">
        <h2>No sessions yet</h2>
        <p>Run <code>kolk</code> in a project, and its session shows up here.</p>
      </div>
    `;
  }
  const rows = sessions
    .toSorted((a, b) =>
      STATES[a.state].rank - STATES[b.state].rank || Date.parse(b.updated_at) - Date.parse(a.updated_at)
    )
    .slice(0, sessions.filter(({ state }) => state !== "closed").length + maxClosed);
  const titles = new Map(sessions.map(({ id, title }) => [id, title]));
  const older = sessions.length - rows.length;
  return html`
    <ul class="card sessions">
      ${rows.map((session) => sessionRow(session, titles, now))}
      ${older > 0 && html`<li class="muted small">${counted(older, "older session")} not shown</li>`}
    </ul>
  `;
}

function sessionRow(session: SessionSummary, titles: Map<string, string>, now: number): Html {
  const { id, title, state, waiting_on, cwd, model, git, shares_with, updated_at, usage } = session;
  const others = shares_with.map((other) => `“${shown(titles.get(other) || other, 40)}”`);
  return html`
    <li class="session">
      <a href="/sessions/${encodeURIComponent(id)}/view" dir="auto">${shown(title, 80) || "Untitled session"}</a>
      <span class="badge ${STATES[state].tone}">${STATES[state].label}</span>
      <p class="facts">
        <span>${shown(shortPath(cwd), 60)}</span>
        ${git && html`<span><code>${shown(git.branch, 60)}</code></span>`}
        ${git && html`<span>${git.changed ? `${counted(git.changed, "file")} changed` : "no changes"}</span>`}
        ${model && html`<span>${shown(model, 60)}</span>`}
      </p>
      <p class="facts sums">
        <b>${formatCost(usage.cost_usd)}</b>
        <span>${formatShort(usage.input_tokens + usage.output_tokens)} tokens</span>
        <time datetime="${updated_at}">${ago(now - Date.parse(updated_at))}</time>
      </p>
      ${state === "waiting" && html`<p class="notice warn">${shown(waiting_on || "Waiting for an answer.", 300)}</p>`}
      ${others.length > 0 && html`<p class="shares">Shares its checkout with ${listed(others, 3)}</p>`}
    </li>
  `;
}

/** The end of a path tells two projects apart. */
export function shortPath(path: string): string {
  const parts = path.split("/");
  return parts.length > 3 ? `…/${parts.slice(-2).join("/")}` : path;
}

function ago(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (!(minutes >= 1)) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60
    ? `${Math.floor(minutes / 60)} h ago`
    : `${counted(Math.floor(minutes / 24 / 60), "day")} ago`;
}

export interface HomePageProps {
  sessions: readonly SessionSummary[];
  now: number;
  caller: Caller;
  canCreate: boolean;
}

export function homePage({ sessions, now, caller, canCreate }: HomePageProps): string {
  const body = html`
    <div class="stack">
      <header class="row spread">
        <h1>Sessions</h1>
        ${canCreate && html`<form method="post" action="/new"><button class="primary">New session</button></form>`}
      </header>
      ${sessionList(sessions, now)}
      ${caller !== "operator" && html`
        <footer class="muted small">
          This device, ${caller.id}, is paired to ${describeDeviceAccess(caller)}. <a href="/pair">Pair it again</a>
        </footer>
      `}
    </div>
  `;
  return page({ title: "Sessions", nav: "sessions", body });
}
