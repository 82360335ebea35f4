import { html } from "hono/html";
import type { EventBody } from "../../protocol/events.ts";
import type { SessionSummary } from "../../protocol/session_summary.ts";
import { printable } from "../../util/text.ts";
import { formUrl, type Html, type Page } from "./layout.ts";
import { liveFrame } from "./live_frame.ts";
import { shortPath, UNTITLED } from "./session_list.ts";
import { TranscriptState, TURNS_PER_PAGE } from "./transcript/state.ts";

export interface SessionPageProps {
  session: SessionSummary;
  whyReadOnly: string | undefined;
  /** A rejected prompt is put back into the text box. */
  unsent: { prompt: string; problem: string } | undefined;
  once: string | undefined;
}

/** The transcript is in a frame, so that it can reload without losing a half-typed prompt. */
export function sessionPage(
  { session: { id, title, cwd, model, git }, whyReadOnly, unsent, once }: SessionPageProps,
): Page {
  const name = printable(title) || UNTITLED;
  const composer = html`
    <form class="composer" method="post" action="${formUrl(`sessions/${id}/view`, once)}">
      <textarea name="prompt" rows="2" aria-label="Prompt" placeholder="Ask, answer, or steer the turn"
        required>${unsent?.prompt}</textarea>
      <button class="primary">Send</button>
    </form>
  `;
  const body = html`
    <div class="room talk">
      <header>
        <h2 dir="auto">${name}</h2>
        <p class="muted small">${printable([shortPath(cwd), git?.branch, model].filter(Boolean).join(" · "))}</p>
      </header>
      ${liveFrame(`sessions/${id}/transcript`, "Transcript")}
      <footer>
        ${unsent && html`<p class="notice bad" role="alert">${unsent.problem}</p>`}
        ${whyReadOnly && !unsent ? html`<p class="notice muted small">${whyReadOnly}</p>` : composer}
      </footer>
    </div>
  `;
  return { title: name, nav: true, body };
}

export interface HistoryPageProps {
  id: string;
  title: string;
  turns: readonly EventBody[][];
  number: number;
}

export function historyPage({ id, title, turns, number: requested }: HistoryPageProps): Page {
  const pages = Math.max(1, Math.ceil(turns.length / TURNS_PER_PAGE));
  const number = Math.min(requested, pages);
  const state = new TranscriptState({ session: id, canSteer: false });
  state.addTurns(turns.slice((number - 1) * TURNS_PER_PAGE, number * TURNS_PER_PAGE), false);
  const link = (to: number, label: string): Html | false =>
    to >= 1 && to <= pages && html`<a href="sessions/${id}/history?page=${to}">${label}</a>`;
  const links = html`
    <p class="row small">
      <span class="muted">Page ${number} of ${pages}</span>
      ${link(number - 1, "Earlier")} ${link(number + 1, "Later")}
      <a href="sessions/${id}/view">Back to the session</a>
    </p>
  `;
  const name = printable(title) || UNTITLED;
  const body = html`<div class="history"><h2 dir="auto">${name}</h2>${links}${state.takeEntries()}${links}</div>`;
  return { title: name, nav: true, body };
}
