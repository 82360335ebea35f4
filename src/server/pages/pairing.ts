import { html } from "hono/html";
import { page } from "./layout.ts";

/** This page is public, so it reveals nothing, not even whether a code is active. */
export function pairingPage({ problem, next }: { problem?: string; next?: string }): string {
  const body = html`
    <form class="card stack narrow" method="post" action="/pair">
      <h1>Pair this device</h1>
      <p class="muted">Type <code>/pair</code> in kolk, and enter the six digits that it shows.</p>
      ${problem && html`<p class="notice bad" role="alert">${problem}</p>`}
      <input class="digits" name="code" aria-label="Pairing code" inputmode="numeric" autocomplete="one-time-code"
        pattern=" *[0-9]{3} ?[0-9]{3} *" placeholder="000000" required autofocus>
      ${next && html`<input type="hidden" name="next" value="${next}">`}
      <button class="primary">Pair</button>
    </form>
  `;
  return page({ title: "Pair", body });
}
