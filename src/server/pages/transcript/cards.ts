import { html } from "hono/html";
import type { EventData } from "../../../protocol/events.ts";
import type { View } from "../../../protocol/views.ts";
import { printable } from "../../../util/text.ts";
import { formUrl, type Html } from "../layout.ts";
import { note, viewMarkup } from "./entries.ts";

const ONLY_WATCHING = "Waiting for an answer. This device can only watch.";
/** The forms post to this hidden frame, so that the transcript's own stream goes on. */
export const FORM_TARGET = "response";

export interface Viewer {
  session: string;
  canSteer: boolean;
}

function form({ session }: Viewer, classes: string, fields: Record<string, string>, controls: Html | Html[]): Html {
  const hidden = Object.entries(fields).map(([name, value]) =>
    html`<input type="hidden" name="${name}" value="${value}">`
  );
  return html`
    <form class="${classes}" method="post" action="${formUrl(`sessions/${session}/transcript`)}"
      target="${FORM_TARGET}">${hidden}${controls}</form>
  `;
}

export function approvalCard(request: EventData<"permission.requested">, viewer: Viewer): Html {
  const { id, summary, reason, view, rules } = request;
  const allow = html`
    <button class="primary" name="action" value="allow">Allow</button>
    ${rules && html`<button name="action" value="keep">Allow for the session</button>`}
  `;
  const deny = html`
    <input name="reason" aria-label="Reason" placeholder="Reason to deny (optional)" autocomplete="off">
    <button class="danger" name="action" value="deny">Deny</button>
  `;
  // Enter in a field submits its form's first button, so the reason has a separate form.
  const choices = html`
    ${rules && note(`Allowing it for the session adds this rule: ${rules.join(", ")}`)}
    <div class="row choices">${form(viewer, "", { id }, allow)}${form(viewer, "", { id }, deny)}</div>
  `;
  return html`
    <section class="card stack tight asks">
      <h3>Allow this? <code>${printable(summary)}</code></h3>
      ${note(reason)}
      ${viewMarkup(view)}
      ${viewer.canSteer ? choices : note(ONLY_WATCHING)}
    </section>
  `;
}

export function questionCard(
  { id, question, options, secret, free_text }: EventData<"question.asked">,
  viewer: Viewer,
): Html {
  const choices = html`
    ${options.map((option) => html`<button name="answer" value="${option}">${printable(option)}</button>`)}
    <button class="danger">Dismiss</button>
    ${free_text && note("Or type your own answer below.")}
  `;
  return html`
    <section class="card stack tight asks">
      <h3 class="plain">${printable(question)}</h3>
      ${secret
        ? note("Enter the key in the terminal that runs this session.")
        : viewer.canSteer
        ? form(viewer, "row options", { action: "answer", id }, choices)
        : note(ONLY_WATCHING)}
    </section>
  `;
}

export function pickerCard({ title, options }: Extract<View, { kind: "picker" }>, viewer: Viewer): Html {
  const buttons = options.map(({ label, command, current, detail }) => {
    const content = html`${current && "✓ "}${printable(label)}${detail && html`<small>${printable(detail)}</small>`}`;
    // A browser switches sessions by opening the other one's page.
    const [, session] = /^\/sessions resume (\w+)$/.exec(command) ?? [];
    return session
      ? html`<a class="button" href="sessions/${session}/view" target="_top">${content}</a>`
      : html`<button name="line" value="${command}">${content}</button>`;
  });
  return html`
    <section class="card stack tight asks picker">
      <h3>${printable(title)}</h3>
      ${form(viewer, "row options", { action: "pick" }, buttons)}
    </section>
  `;
}

export function statusRow(activity: string, viewer: Viewer): Html {
  const content = html`
    <span class="muted small" role="status">${printable(activity)}</span>
    ${viewer.canSteer && html`<button name="action" value="stop">Stop</button>`}
  `;
  return form(viewer, "row spread status", {}, content);
}
