import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { type Page, pageStart, renderPage } from "../pages/layout.ts";
import { pollingNotice } from "../pages/live_frame.ts";
import { scopeOf } from "./browser_scope.ts";
import type { AuthorizedRequest } from "./request_context.ts";
import { streamed } from "./streaming.ts";

export function sendPage(c: Context, page: Page, status: ContentfulStatusCode = 200): Response {
  return c.html(renderPage(page, scopeOf(c)), status);
}

export function redirectTo(c: Context, path: string): Response {
  return c.redirect(`${scopeOf(c)}${path}`, 303);
}

/** Streams the content of a live frame. If the browser has no connection to spare, it gets only the first piece. */
export function streamPage(request: AuthorizedRequest, title: string, body: AsyncGenerator<string>): Response {
  const { c, browser, server: { streams } } = request;
  const [path, start] = [c.req.path, pageStart({ title }, scopeOf(c))];
  if (c.req.query("follow") !== undefined) streams.onViewed(browser, path);
  async function* pieces(): AsyncGenerator<string> {
    const stream = streams.open(browser, path);
    try {
      yield start;
      for await (const piece of body) {
        yield piece;
        if (!stream.isAllowed()) return yield String(pollingNotice(path));
      }
    } finally {
      stream.close();
    }
  }
  return streamed(request, "text/html", pieces());
}
