import { html } from "hono/html";
import type { EventData } from "../../../protocol/events.ts";
import { printable } from "../../../util/text.ts";
import type { Html } from "../layout.ts";
import { note, viewMarkup } from "./entries.ts";

const ONLY_WATCHING = "Waiting for an answer. This device can only watch.";

export function approvalCard(request: EventData<"permission.requested">, canSteer: boolean): Html {
  const { id, summary, reason, view, rules } = request;
  // Enter in a field submits its form's first button, so the reason has a separate form.
  const choices = html`
    <form class="row" method="post">
      <input type="hidden" name="id" value="${id}">
      <button class="primary" name="action" value="allow">Allow</button>
      ${rules && html`<button name="action" value="keep">Allow for the session</button>`}
    </form>
    ${rules && note(`Allowing it for the session adds this rule: ${rules.join(", ")}`)}
    <form class="composer" method="post">
      <input type="hidden" name="id" value="${id}">
      <input name="reason" aria-label="Reason" placeholder="Reason (optional)" autocomplete="off">
      <button class="danger" name="action" value="deny">Deny</button>
    </form>
  `;
  return html`
    <section class="card stack tight asks">
      <h3>Allow this? <code>${printable(summary)}</code></h3>
      ${note(reason)}
      ${viewMarkup(view)}
      ${canSteer ? choices : note(ONLY_WATCHING)}
    </section>
  `;
}

export function questionCard({ id, question, options, secret }: EventData<"question.asked">, canSteer: boolean): Html {
  const hidden = html`<input type="hidden" name="action" value="answer"><input type="hidden" name="id" value="${id}">`;
  const choices = html`
    <form class="stack tight" method="post">
      ${hidden}
      ${options.map((option) => html`<button name="answer" value="${option}">${printable(option)}</button>`)}
      <button class="danger">Dismiss</button>
    </form>
  `;
  return html`
    <section class="card stack tight asks">
      <h3 class="plain">${printable(question)}</h3>
      ${secret
        ? note("Enter the key in the terminal that runs this session.")
        : canSteer
        ? choices
        : note(ONLY_WATCHING)}
    </section>
  `;
}

export function statusRow(activity: string, canStop: boolean): Html {
  return html`
    <form class="row spread status" method="post">
      <span class="muted small" role="status">${printable(activity)}</span>
      ${canStop && html`<button name="action" value="stop">Stop</button>`}
    </form>
  `;
}
