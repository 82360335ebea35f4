import { html } from "hono/html";
import { formUrl, type Page } from "./layout.ts";

/** This page is public, so it reveals nothing, not even whether a code is active. */
export function pairingPage({ advice, problem, next }: { advice: string; problem?: string; next?: string }): Page {
  const body = html`
    <form class="card stack narrow" method="post" action="${formUrl("pair")}">
      <h1>Pair this device</h1>
      <p class="muted">Enter the six digits from the terminal. ${!problem?.includes(advice) && advice}</p>
      ${problem && html`<p class="notice bad" role="alert">${problem}</p>`}
      <input class="digits" name="code" aria-label="Pairing code" inputmode="numeric" autocomplete="one-time-code"
        pattern=" *[0-9]{3} ?[0-9]{3} *" placeholder="000000" required autofocus>
      ${next && html`<input type="hidden" name="next" value="${next}">`}
      <button class="primary">Pair</button>
    </form>
  `;
  return { title: "Pair", body };
}
