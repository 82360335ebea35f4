import { html } from "hono/html";
import { page } from "./layout.ts";

export function problemPage(message: string): string {
  const body = html`
    <div class="card stack narrow">
      <h1>That did not work</h1>
      <p role="alert">${message}</p>
      <a class="button" href="/" target="_top">Back to the sessions</a>
    </div>
  `;
  return page({ title: "Problem", body });
}
