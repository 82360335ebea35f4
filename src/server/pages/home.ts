import { html } from "hono/html";
import { describeTerms } from "../../protocol/devices.ts";
import type { SessionSummary } from "../../protocol/overview.ts";
import type { Caller } from "../access/rights.ts";
import { page } from "./layout.ts";
import { sessionList } from "./session_list.ts";

export interface Home {
  sessions: readonly SessionSummary[];
  now: number;
  caller: Caller;
  canCreate: boolean;
}

export function homePage({ sessions, now, caller, canCreate }: Home): string {
  const body = html`
    <div class="stack">
      <header class="row spread">
        <h1>Sessions</h1>
        ${canCreate && html`<form method="post" action="/new"><button class="primary">New session</button></form>`}
      </header>
      ${sessionList(sessions, now)}
      ${caller !== "operator" && html`
        <footer class="muted small">
          This device, ${caller.id}, is paired to ${describeTerms(caller)}. <a href="/pair">Pair it again</a>
        </footer>
      `}
    </div>
  `;
  return page({ title: "Sessions", nav: "sessions", body });
}
