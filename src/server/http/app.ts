import { createHash } from "node:crypto";
import { type Context, Hono } from "hono";
import { asKolkError, SessionBusyError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import { MAX_ANONYMOUS_BYTES, MAX_COMMAND_BYTES } from "../limits.ts";
import { errorPage, framedErrorPage } from "../pages/layout.ts";
import { STYLE } from "../pages/style.ts";
import { authenticate, type AuthOptions } from "./auth.ts";
import { pathWithoutScope, returnThroughHome, tokenIn } from "./browser_scope.ts";
import { CHAT_ROUTES } from "./chat_routes.ts";
import { HttpError } from "./http_error.ts";
import { openApiDocument } from "./openapi.ts";
import { sendPage } from "./page_responses.ts";
import { HOME_ROUTE, PAGE_ROUTES } from "./page_routes.ts";
import { PAIR_ROUTE, PAIRING_ROUTES, sendPairingPage } from "./pairing_routes.ts";
import { checkContentLength } from "./request_body.ts";
import { AuthorizedRequest, type ServerContext, wantsPage } from "./request_context.ts";
import { JSON_TYPE, type PublicRoute, type Route } from "./route.ts";
import { health } from "./schemas.ts";
import { SESSION_PAGE_ROUTES } from "./session_page_routes.ts";
import { SESSION_ROUTES } from "./session_routes.ts";

const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    `style-src 'sha256-${createHash("sha256").update(STYLE).digest("base64")}'`,
    "img-src data:",
    ...["manifest-src", "frame-src", "object-src", "frame-ancestors", "form-action", "base-uri"]
      .map((directive) => `${directive} 'self'`),
  ].join("; "),
  // `no-transform` also stops proxies from buffering a stream to compress it.
  "cache-control": "no-store, no-transform",
  "x-content-type-options": "nosniff",
  // With `no-referrer`, a browser would send POST requests without an origin.
  "referrer-policy": "same-origin",
};

type Env = { Variables: { request: AuthorizedRequest | undefined } };

export function createApp(server: ServerContext, auth: AuthOptions, onFailure: (message: string) => void): Hono<Env> {
  const app = new Hono<Env>({ getPath: pathWithoutScope });
  app.use((c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    const caller = authenticate(c, server, auth);
    c.set("request", caller && new AuthorizedRequest(c, server, caller));
    const maxBytes = caller ? MAX_COMMAND_BYTES : MAX_ANONYMOUS_BYTES;
    checkContentLength(c.req.raw, maxBytes);
    return server.forms.handle(c, next, maxBytes);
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
    refuse(c, server, new HttpError(404, `Unknown route ${oneLine(c.req.path, 80)}. See GET /openapi.json.`))
  );
  app.onError((cause, c) => {
    if (cause instanceof HttpError) return refuse(c, server, cause);
    const isCutOff = cause instanceof Deno.errors.BadResource || cause instanceof Deno.errors.Http;
    if (isCutOff) {
      return refuse(c, server, new HttpError(400, "The request body is incomplete. Send the request again."));
    }
    const { kind, message } = asKolkError(cause);
    const status = cause instanceof SessionBusyError ? 409 : kind === "usage" ? 400 : 500;
    if (status === 500) onFailure(message);
    return refuse(c, server, new HttpError(status, message));
  });
  return app;
}

function refuse(c: Context, server: ServerContext, { status, message }: HttpError): Response {
  if (status === 401) c.header("www-authenticate", 'Bearer realm="kolk"');
  if (!wantsPage(c)) return c.json({ error: message }, status);
  // A live frame takes any error status for a broken connection.
  if (c.req.query("framed") !== undefined) return sendPage(c, framedErrorPage(message));
  if (status !== 401 && c.req.path !== "/pair") return sendPage(c, errorPage(message), status);
  returnThroughHome(c);
  const problem = status !== 401 || tokenIn(c) ? message : undefined;
  return sendPairingPage(c, server, { problem, next: c.req.path }, status);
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
  ...SESSION_PAGE_ROUTES,
];
