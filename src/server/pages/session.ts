import { html } from "hono/html";
import type { SessionSummary } from "../../protocol/session_summary.ts";
import { printable } from "../../util/text.ts";
import { page } from "./layout.ts";
import { shortPath } from "./session_list.ts";

export interface SessionPageProps {
  session: SessionSummary;
  whyReadOnly: string | undefined;
  /** A rejected prompt is put back into the text box. */
  unsent: { prompt: string; problem: string } | undefined;
}

/** The transcript is in an iframe, so that it can reload without losing a half-typed prompt. */
export function sessionPage(
  { session: { id, title, cwd, model, git }, whyReadOnly, unsent }: SessionPageProps,
): string {
  const name = printable(title) || "Untitled session";
  const composer = html`
    <form class="composer" method="post" action="/sessions/${id}/view">
      <textarea name="prompt" rows="2" aria-label="Prompt" placeholder="Ask, or steer the turn"
        required>${unsent?.prompt}</textarea>
      <button class="primary">Send</button>
    </form>
  `;
  const body = html`
    <div class="room">
      <header>
        <h2 dir="auto">${name}</h2>
        <a class="small" href="/sessions/${id}/transcript" target="transcript">Reload</a>
        <p class="muted small">${printable([shortPath(cwd), git?.branch, model].filter(Boolean).join(" · "))}</p>
      </header>
      <iframe name="transcript" title="Transcript" src="/sessions/${id}/transcript"></iframe>
      <footer>
        ${unsent && html`<p class="notice bad" role="alert">${unsent.problem}</p>`}
        ${whyReadOnly ? html`<p class="notice muted small">${whyReadOnly}</p>` : composer}
      </footer>
    </div>
  `;
  return page({ title: name, nav: true, body });
}
