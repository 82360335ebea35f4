import type { Context } from "hono";
import { setCookie } from "hono/cookie";
import { oneLine, plural, printable } from "../../util/text.ts";
import { parseJson } from "../../util/validate.ts";
import { nameFromUserAgent } from "../access/pairing.ts";
import { hashOf, newToken } from "../access/tokens.ts";
import { MAX_ANONYMOUS_BYTES } from "../limits.ts";
import { pairingPage } from "../pages/pairing.ts";
import { forbid, HttpError } from "./http_error.ts";
import { type AuthorizedRequest, parseOrReject, readBody, type ServerContext, wantsPage } from "./request_context.ts";
import { JSON_TYPE, PAGE, type PublicRoute, type Route } from "./route.ts";
import { paired, pairingCode, pairingRequest, pairRequest } from "./schemas.ts";

export const COOKIE = "kolk_device";
/** Browsers allow no longer lifetime. */
const COOKIE_SECONDS = 400 * 24 * 3600;
const OWN_PAGE = /^\/(?:dash|sessions\/\w+\/view)$/;

export const NO_CODE = "No pairing code is active. Type /pair in kolk for a new one, or restart 'kolk serve'.";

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
  handle: ({ c }) => c.html(pairingPage({})),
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
  const { code, name, next = "" } = parseOrReject(
    pairRequest,
    parseJson(text) ?? Object.fromEntries(new URLSearchParams(text)),
  );
  const terms = pairing.redeem(code.replace(/\D/g, ""));
  const page = OWN_PAGE.test(next) ? next : undefined;
  if (!terms) {
    const left = pairing.attemptsLeft;
    const problem = `Wrong code. ${left ? `You have ${plural(left, "more attempt")}.` : NO_CODE}`;
    if (wantsPage(c)) return c.html(pairingPage({ problem, next: page }), 403);
    throw new HttpError(403, problem);
  }
  const session = terms.session ?? (terms.grant === "watch" ? null : (await service.open()).id);
  const token = newToken();
  const shownName = oneLine(printable(name ?? ""), 40) || nameFromUserAgent(c.req.header("user-agent"));
  const device = service.devices.add(shownName, { ...terms, session }, hashOf(token));
  server.onPaired(device);
  if (!wantsPage(c)) return c.json({ token, id: device.id, grant: device.grant, session });
  // The new cookie replaces the old one, so the old device would never be used again.
  if (known && known.caller !== "operator") service.devices.revoke(known.caller.id);
  const secure = c.req.header("origin")?.startsWith("https:");
  setCookie(c, COOKIE, token, { httpOnly: true, sameSite: "Lax", path: "/", maxAge: COOKIE_SECONDS, secure });
  return c.redirect(page ?? (session ? `/sessions/${session}/view` : "/"), 303);
}
