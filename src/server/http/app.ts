import { createHash } from "node:crypto";
import { type Context, Hono } from "hono";
import { getCookie } from "hono/cookie";
import { asKolkError, SessionBusyError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import { MAX_ANONYMOUS_BYTES, MAX_COMMAND_BYTES } from "../limits.ts";
import { errorPage, framedErrorPage } from "../pages/layout.ts";
import { pairingPage } from "../pages/pairing.ts";
import { STYLE } from "../pages/style.ts";
import { authenticate, type AuthOptions } from "./auth.ts";
import { CHAT_ROUTES } from "./chat_routes.ts";
import { HttpError } from "./http_error.ts";
import { openApiDocument } from "./openapi.ts";
import { HOME_ROUTE, PAGE_ROUTES } from "./page_routes.ts";
import { COOKIE, PAIR_ROUTE, PAIRING_ROUTES } from "./pairing_routes.ts";
import { AuthorizedRequest, checkContentLength, type ServerContext, wantsPage } from "./request_context.ts";
import { JSON_TYPE, type PublicRoute, type Route } from "./route.ts";
import { health } from "./schemas.ts";
import { SESSION_ROUTES } from "./session_routes.ts";

const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    `style-src 'sha256-${createHash("sha256").update(STYLE).digest("base64")}'`,
    "img-src data:",
    ...["manifest-src", "frame-src", "frame-ancestors", "form-action"].map((directive) => `${directive} 'self'`),
    "base-uri 'none'",
  ].join("; "),
  // `no-transform` also stops proxies from buffering a stream to compress it.
  "cache-control": "no-store, no-transform",
  "x-content-type-options": "nosniff",
  // With `no-referrer`, a browser would send POST requests without an origin.
  "referrer-policy": "same-origin",
};

type Env = { Variables: { request: AuthorizedRequest | undefined } };

export function createApp(server: ServerContext, auth: AuthOptions, onFailure: (message: string) => void): Hono<Env> {
  const app = new Hono<Env>({ strict: false });
  app.use((c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    const caller = authenticate(c, server, auth);
    c.set("request", caller && new AuthorizedRequest(c, server, caller));
    checkContentLength(c.req.raw, caller ? MAX_COMMAND_BYTES : MAX_ANONYMOUS_BYTES);
    return next();
  });
  for (const route of ROUTES) {
    app.on(route.method, route.path, (c) => {
      const request = c.get("request");
      if ("handlePublic" in route) return route.handlePublic(c, server, request);
      return request ? route.handle(request) : c.notFound();
    });
  }
  for (const [path, routes] of Map.groupBy(ROUTES, (route) => route.path)) {
    const allow = routes.map(({ method }) => method).join(", ");
    app.all(path, (c) => {
      c.header("allow", allow);
      throw new HttpError(405, `Method ${c.req.method} is not allowed on this route. Use ${allow}.`);
    });
  }
  app.notFound((c) =>
    refuse(c, new HttpError(404, `Unknown route ${oneLine(c.req.path, 80)}. See GET /openapi.json.`))
  );
  app.onError((cause, c) => {
    if (cause instanceof HttpError) return refuse(c, cause);
    const isCutOff = cause instanceof Deno.errors.BadResource || cause instanceof Deno.errors.Http;
    if (isCutOff) return refuse(c, new HttpError(400, "The request body is incomplete. Send the request again."));
    const { kind, message } = asKolkError(cause);
    const status = cause instanceof SessionBusyError ? 409 : kind === "usage" ? 400 : 500;
    if (status === 500) onFailure(message);
    return refuse(c, new HttpError(status, message));
  });
  return app;
}

function refuse(c: Context, { status, message }: HttpError): Response {
  if (status === 401) c.header("www-authenticate", 'Bearer realm="kolk"');
  if (!wantsPage(c)) return c.json({ error: message }, status);
  if (c.req.path.endsWith("/transcript")) return c.html(framedErrorPage(message), status);
  if (status !== 401 && c.req.path !== "/pair") return c.html(errorPage(message), status);
  const problem = status !== 401 || getCookie(c, COOKIE) ? message : undefined;
  return c.html(pairingPage({ problem, next: c.req.path }), status);
}

export const ROUTES: readonly (Route | PublicRoute)[] = [
  {
    method: "GET",
    path: "/health",
    summary: "Whether the server is up",
    responses: { [JSON_TYPE]: health },
    handlePublic: (c) => c.json({ status: "ok" }),
  },
  ...SESSION_ROUTES,
  ...CHAT_ROUTES,
  PAIR_ROUTE,
  ...PAIRING_ROUTES,
  {
    method: "GET",
    path: "/openapi.json",
    summary: "This document",
    responses: { [JSON_TYPE]: null },
    handle: ({ c }) => c.json(openApiDocument(ROUTES)),
  },
  HOME_ROUTE,
  ...PAGE_ROUTES,
];
