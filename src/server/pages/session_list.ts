import { html } from "hono/html";
import { describeDeviceAccess } from "../../protocol/devices.ts";
import type { SessionSummary } from "../../protocol/session_summary.ts";
import { counted, formatCost, formatShort } from "../../util/format.ts";
import { listed } from "../../util/text.ts";
import type { Caller } from "../access/permissions.ts";
import { formUrl, type Html, type Page, shown } from "./layout.ts";
import { Heartbeat, HIDE_PREVIOUS, liveFrame, MAX_STREAM_CHARS } from "./live_frame.ts";

export const UNTITLED = "Untitled session";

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
        <p>Sessions show up here as soon as they start.</p>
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
  const others = shares_with.map((other) => `“${shown(titles.get(other) || UNTITLED, 40)}”`);
  return html`
    <li class="session">
      <a href="sessions/${encodeURIComponent(id)}/view" target="_top" dir="auto">${shown(title, 80) || UNTITLED}</a>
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

/** Streams the list, and sends it again whenever it changes. */
export class LiveSessionList {
  readonly #heartbeat: Heartbeat;
  #sent = "";
  #chars = 0;

  constructor(private readonly now: () => number) {
    this.#heartbeat = new Heartbeat("list", now);
  }

  get needsReload(): boolean {
    return this.#chars > MAX_STREAM_CHARS;
  }

  update(sessions: readonly SessionSummary[]): string {
    const list = String(sessionList(sessions, this.now()));
    const changed = list === this.#sent
      ? ""
      : `${this.#sent && `</div>${HIDE_PREVIOUS}`}<div class="tail listing">${list}`;
    const piece = changed + this.#heartbeat.next();
    this.#sent = list;
    this.#chars += piece.length;
    return piece;
  }
}

export interface HomePageProps {
  caller: Caller;
  canCreate: boolean;
  titleOf(session: string): string | undefined;
}

export function homePage({ caller, canCreate, titleOf }: HomePageProps): Page {
  const body = html`
    <div class="room home">
      <header class="row spread">
        <h1>Sessions</h1>
        ${canCreate &&
          html`<form method="post" action="${formUrl("new")}"><button class="primary">New session</button></form>`}
      </header>
      ${liveFrame("list", "Sessions")}
      ${caller !== "operator" && html`
        <footer class="muted small">
          <p>This device is paired to ${describeDeviceAccess(caller, titleOf)}. <a href="pair">Pair it again</a></p>
        </footer>
      `}
    </div>
  `;
  return { title: "Sessions", nav: "sessions", body };
}
