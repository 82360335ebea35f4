import { html } from "hono/html";
import { page } from "./layout.ts";

export function problemPage(message: string): string {
  const body = html`
    <div class="card stack narrow">
      <h1>That did not work</h1>
      <p role="alert">${message}</p>
      <a class="button" href="/">Back to the sessions</a>
    </div>
  `;
  return page({ title: "Problem", body });
}

/** For the frame in which a session's page shows the transcript. */
export function framedProblemPage(message: string): string {
  const body = html`
    <div class="reel">
      <p class="notice bad" role="alert">${message}</p>
      <a class="button" href="/" target="_top">Go to the start</a>
    </div>
  `;
  return page({ title: "Problem", body });
}
