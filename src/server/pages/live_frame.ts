// A page without script cannot reconnect. Instead, two cached pages refresh to each other, and one of them embeds the
// stream. A browser refreshes only when all has loaded, so this retries whenever the stream ends, breaks or is refused.
import { html } from "hono/html";
import { BUILD } from "../../platform/build_info.ts";
import { MAX_PAGE_STREAMS } from "../limits.ts";
import type { Html, Page } from "./layout.ts";

/** The style sheet shows that a page is out of date when it has had no heartbeat for twice as long. */
const HEARTBEAT_MS = 5000;
/** Past this size a streamed page is loaded again, which frees its hidden elements. */
export const MAX_STREAM_CHARS = 2_000_000;
/**
 * Makes the style sheet hide the tail or heartbeat before it. Simpler rules fail while a page is still arriving:
 * `:last-child` matches nothing, and WebKit does not apply `:has(+ *)` to new siblings.
 */
export const HIDE_PREVIOUS = "<template></template>";

export function liveFrame(path: string, title: string): Html {
  return html`<iframe title="${title}" src="${frameUrl(path)}"></iframe>`;
}

function frameUrl(path: string, step?: "show"): string {
  return `frame?${new URLSearchParams({ of: path, ...step && { step }, version: BUILD.version })}`;
}

/** A refresh that takes longer than a second would add to the browser's history. */
export function frameStep(path: string, step: "show" | undefined): Page {
  if (!step) {
    return { title: "Loading", refresh: `0; url=${frameUrl(path, "show")}`, body: html`<div class="embed"></div>` };
  }
  const body = html`
    <object class="embed" type="text/html" data="${path}?framed" aria-label="Live content">
      <p class="notice warn" role="alert">No connection to kolk. Trying again…</p>
    </object>
  `;
  return { title: "Live content", refresh: `1; url=${frameUrl(path)}`, body };
}

export function pollingNotice(path: string): Html {
  return html`
    <p class="banner notice accent small">
      Only ${MAX_PAGE_STREAMS} tabs can be live, so this one updates every few seconds.
      <a href=".${path}?framed&follow">Make it live</a>
    </p>
    <iframe hidden src="pause"></iframe>
  `;
}

/** Writes the last part of a streamed page, and hides the one that it wrote before. */
export class Heartbeat {
  #last = -Infinity;

  constructor(private readonly path: string, private readonly now: () => number) {}

  get sinceLastMs(): number {
    return this.now() - this.#last;
  }

  get isDue(): boolean {
    return this.sinceLastMs >= HEARTBEAT_MS;
  }

  /** `settled` is markup that stays, and `draft` is content that the next heartbeat replaces. */
  next(settled = "", draft: Html | string = ""): string {
    this.#last = this.now();
    // deno-fmt-ignore
    return HIDE_PREVIOUS + settled + String(html`<div class="latest">${draft}<p class="banner stale notice warn small">The connection is lost, so this may be out of date. <a href="${frameUrl(this.path)}" target="_parent">Reconnect</a></p></div>`);
  }
}
