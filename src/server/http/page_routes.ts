import { parseDays } from "../../protocol/usage_report.ts";
import { sleep } from "../../util/time.ts";
import { awaitsOwnSession, whyNotCreate } from "../access/permissions.ts";
import { dashboardPage } from "../pages/dashboard.ts";
import { MANIFEST } from "../pages/layout.ts";
import { frameStep } from "../pages/live_frame.ts";
import { homePage, LiveSessionList } from "../pages/session_list.ts";
import { CACHED, enterScope, moveTokenIntoScope, scopeOf, takeRequestedPage } from "./browser_scope.ts";
import { forbid } from "./http_error.ts";
import { redirectTo, sendPage, streamPage } from "./page_responses.ts";
import { sendPairingPage } from "./pairing_routes.ts";
import { type AuthorizedRequest, parseOrReject, wantsPage } from "./request_context.ts";
import { PAGE, type PublicRoute, type Route } from "./route.ts";
import { dashQuery, frameQuery } from "./schemas.ts";

const LIST_POLL_MS = 3000;
/** A stream notices this soon that it should end. */
const TICK_MS = 200;

export const HOME_ROUTE: PublicRoute = {
  method: "GET",
  path: "/",
  summary: "The pairing page, and for a paired browser, the sessions",
  responses: PAGE,
  handlePublic(c, server, request): Response {
    const { service, streams } = server;
    const isInScope = scopeOf(c) !== "";
    if (!request && !isInScope) return wantsPage(c) ? enterScope(c) : sendPairingPage(c, server);
    const isMoved = isInScope && moveTokenIntoScope(c, server);
    const requested = takeRequestedPage(c);
    if (requested || isMoved) return redirectTo(c, requested || "/");
    if (!request) return sendPairingPage(c, server);
    const { caller, browser } = request;
    streams.onViewed(browser, "/list");
    const canCreate = service.opensSessions && (awaitsOwnSession(caller) || !whyNotCreate(caller));
    return sendPage(c, homePage({ caller, canCreate, titleOf: (id) => service.archive.title(id) }));
  },
};

export const PAGE_ROUTES: readonly Route[] = [{
  method: "GET",
  path: "/list",
  summary: "The streamed list of sessions inside the home page",
  responses: PAGE,
  handle: (request) => streamPage(request, "Sessions", listUpdates(request)),
}, {
  method: "GET",
  path: "/frame",
  summary: "The frame that loads a streamed page again whenever its stream ends",
  query: frameQuery,
  responses: PAGE,
  handle({ c }): Response {
    const { of, step } = parseOrReject(frameQuery, c.req.query());
    c.header("cache-control", CACHED);
    return sendPage(c, frameStep(of, step));
  },
}, {
  method: "GET",
  path: "/pause",
  summary: "An empty page that arrives late, which slows down a page that polls",
  responses: PAGE,
  async handle({ c, browser, server }): Promise<Response> {
    await server.streams.pause(browser);
    // A browser makes its other tabs wait for a response that it may store.
    return c.html("", 200, { "cache-control": "private, max-age=1" });
  },
}, {
  method: "GET",
  path: "/dash",
  summary: "The dashboard",
  query: dashQuery,
  responses: PAGE,
  async handle({ c, server: { service, usage, now } }): Promise<Response> {
    const days = parseDays(c.req.query("days"));
    const [report, sessions] = await Promise.all([usage(days), service.archive.all()]);
    return sendPage(c, dashboardPage({ report, sessions, now: now() }));
  },
}, {
  method: "GET",
  path: "/manifest.webmanifest",
  summary: "The web app manifest",
  responses: { "application/manifest+json": null },
  handle: ({ c }) => c.body(JSON.stringify(MANIFEST), 200, { "content-type": "application/manifest+json" }),
}, {
  method: "POST",
  path: "/new",
  summary: "The form that starts a session",
  status: 303,
  responses: {},
  async handle({ c, caller, server: { service } }): Promise<Response> {
    const isOwn = awaitsOwnSession(caller);
    if (!isOwn) forbid(whyNotCreate(caller));
    const { id } = await service.open();
    if (isOwn) service.devices.setSession(caller.id, id);
    return redirectTo(c, `/sessions/${id}/view`);
  },
}];

async function* listUpdates({ server: { service, now } }: AuthorizedRequest): AsyncGenerator<string> {
  const list = new LiveSessionList(now);
  while (!service.isClosing && !list.needsReload) {
    yield list.update(await service.archive.all());
    for (let waited = 0; waited < LIST_POLL_MS && !service.isClosing; waited += TICK_MS) {
      await sleep(TICK_MS);
      yield "";
    }
  }
}
