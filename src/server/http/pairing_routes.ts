import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { SessionService } from "../../session/serving/session_service.ts";
import { oneLine, plural, printable } from "../../util/text.ts";
import { parseJson } from "../../util/validate.ts";
import { nameFromUserAgent } from "../access/pairing.ts";
import { hashOf, newToken } from "../access/tokens.ts";
import { MAX_ANONYMOUS_BYTES } from "../limits.ts";
import { pairingPage } from "../pages/pairing.ts";
import { newScope, ownPage, scopeOf, storeToken } from "./browser_scope.ts";
import { forbid, HttpError } from "./http_error.ts";
import { sendPage } from "./page_responses.ts";
import { readBody } from "./request_body.ts";
import { type AuthorizedRequest, parseOrReject, type ServerContext, wantsPage } from "./request_context.ts";
import { JSON_TYPE, PAGE, type PublicRoute, type Route } from "./route.ts";
import { paired, pairingCode, pairingRequest, pairRequest } from "./schemas.ts";

export function noActiveCode(service: SessionService): string {
  return `No pairing code is active. ${howToGetCode(service)}`;
}

function howToGetCode({ opensSessions }: SessionService): string {
  return opensSessions
    ? "'kolk serve' prints a code when it starts. For a new one, restart it, or send POST /pairings with its token."
    : "Type /pair in kolk for a new code.";
}

export function sendPairingPage(
  c: Context,
  { service }: ServerContext,
  props: { problem?: string; next?: string } = {},
  status?: ContentfulStatusCode,
): Response {
  return sendPage(c, pairingPage({ ...props, advice: howToGetCode(service) }), status);
}

export const PAIR_ROUTE: PublicRoute = {
  method: "POST",
  path: "/pair",
  summary: "Exchange the pairing code for a device token. A browser gets it as a cookie",
  body: pairRequest,
  responses: { [JSON_TYPE]: paired },
  errors: { 403: "The code is wrong", 404: "No code is active" },
  handlePublic: pair,
};

export const PAIRING_ROUTES: readonly Route[] = [{
  method: "GET",
  path: "/pair",
  summary: "The pairing page, for a paired browser that needs a different grant",
  responses: PAGE,
  handle: ({ c, server }) => sendPairingPage(c, server),
}, {
  method: "POST",
  path: "/pairings",
  summary: "Create a pairing code (watch-only by default). Operator only",
  body: pairingRequest,
  status: 201,
  responses: { [JSON_TYPE]: pairingCode },
  async handle(request): Promise<Response> {
    forbid(request.caller === "operator" ? undefined : "A device cannot pair another. Use the server's own token.");
    const { grant = "watch", session } = await request.json(pairingRequest);
    const terms = { grant, session: session === undefined ? null : request.session(session) };
    const { code, until } = request.server.pairing.create(terms);
    return request.c.json({ code, expires_at: new Date(until).toISOString() }, 201);
  },
}];

async function pair(c: Context, server: ServerContext, known: AuthorizedRequest | undefined): Promise<Response> {
  const { service, pairing } = server;
  const text = await readBody(c.req.raw, MAX_ANONYMOUS_BYTES);
  const { code, name, next } = parseOrReject(
    pairRequest,
    parseJson(text) ?? Object.fromEntries(new URLSearchParams(text)),
  );
  const terms = pairing.redeem(code.replace(/\D/g, ""));
  const page = ownPage(next);
  if (!terms) {
    const left = pairing.attemptsLeft;
    const problem = `Wrong code. ${left ? `You have ${plural(left, "more attempt")}.` : noActiveCode(service)}`;
    if (wantsPage(c)) return sendPairingPage(c, server, { problem, next: page }, 403);
    throw new HttpError(403, problem);
  }
  // A browser starts its session from the list, when it needs one.
  const session = terms.session ?? (terms.grant === "watch" || wantsPage(c) ? null : (await service.open()).id);
  const token = newToken();
  const shownName = oneLine(printable(name ?? ""), 40) || nameFromUserAgent(c.req.header("user-agent"));
  const device = service.devices.add(shownName, { ...terms, session }, hashOf(token));
  server.onPaired(device);
  if (!wantsPage(c)) return c.json({ token, id: device.id, grant: device.grant, session });
  // The new cookie replaces the old one, so the old device would never be used again.
  if (known && known.caller !== "operator") service.devices.revoke(known.caller.id);
  const scope = scopeOf(c) || newScope();
  storeToken(c, token, scope);
  return c.redirect(`${scope}${page ?? (session ? `/sessions/${session}/view` : "/")}`, 303);
}
