import type { Context } from "hono";
import { setCookie } from "hono/cookie";
import { oneLine, plural, printable } from "../../util/text.ts";
import { parseJson } from "../../protocol/validate.ts";
import { nameByAgent } from "../access/pairing.ts";
import { hashOf, newToken } from "../access/tokens.ts";
import { MAX_STRANGER_BYTES } from "../limits.ts";
import { pairingPage } from "../pages/pairing.ts";
import { textOf } from "./body.ts";
import { type AuthorizedRequest, checked, type Site, wantsPage } from "./request_context.ts";
import { forbid, HttpError } from "./http_error.ts";
import { type DoorRoute, JSON_TYPE, PAGE, type Route } from "./route.ts";
import { paired, pairingCode, pairingRequest, pairRequest } from "./schemas.ts";

export const COOKIE = "kolk_device";
/** The most that browsers allow. */
const COOKIE_SECONDS = 400 * 24 * 3600;
const OWN_PAGE = /^\/(?:dash|sessions\/\w+\/view)$/;

export const NO_CODE = "No pairing code is armed. Type /pair in kolk for a new one, or start 'kolk serve' again.";

export const PAIR_ROUTE: DoorRoute = {
  method: "POST",
  path: "/pair",
  summary: "Trade the armed code for a device's token. A browser gets it as a cookie",
  body: pairRequest,
  gives: { [JSON_TYPE]: paired },
  refusals: { 403: "The code is wrong", 404: "No code is armed" },
  greet: pair,
};

export const PAIRING_ROUTES: readonly Route[] = [{
  method: "GET",
  path: "/pair",
  summary: "The pairing page, for a browser that is to get another grant",
  gives: PAGE,
  handle: ({ c }) => c.html(pairingPage({})),
}, {
  method: "POST",
  path: "/pairings",
  summary: "Arm a new pairing code, by default to watch. Only the operator may",
  body: pairingRequest,
  status: 201,
  gives: { [JSON_TYPE]: pairingCode },
  async handle(exchange): Promise<Response> {
    forbid(exchange.caller === "operator" ? undefined : "A device cannot pair another. Use the server's own token.");
    const { grant = "watch", session } = await exchange.json(pairingRequest);
    const terms = { grant, session: session === undefined ? null : exchange.session(session) };
    const { code, until } = exchange.site.pairing.arm(terms);
    return exchange.c.json({ code, expires_at: new Date(until).toISOString() }, 201);
  },
}];

async function pair(c: Context, site: Site, known: AuthorizedRequest | undefined): Promise<Response> {
  const { service, pairing } = site;
  const text = await textOf(c.req.raw, MAX_STRANGER_BYTES);
  const { code, name, next = "" } = checked(
    pairRequest,
    parseJson(text) ?? Object.fromEntries(new URLSearchParams(text)),
  );
  const terms = pairing.redeem(code.replace(/\D/g, ""));
  const page = OWN_PAGE.test(next) ? next : undefined;
  if (!terms) {
    const left = pairing.attemptsLeft;
    const problem = `That is not the code. ${left ? `You have ${plural(left, "more attempt")}.` : NO_CODE}`;
    if (wantsPage(c)) return c.html(pairingPage({ problem, next: page }), 403);
    throw new HttpError(403, problem);
  }
  const session = terms.session ?? (terms.grant === "watch" ? null : (await service.open()).id);
  const token = newToken();
  const shownName = oneLine(printable(name ?? ""), 40) || nameByAgent(c.req.header("user-agent"));
  const device = service.devices.add(shownName, { ...terms, session }, hashOf(token));
  site.onPaired(device);
  if (!wantsPage(c)) return c.json({ token, id: device.id, grant: device.grant, session });
  // The new cookie takes the old one's place, so nothing would use that device again.
  if (known && known.caller !== "operator") service.devices.revoke(known.caller.id);
  const secure = c.req.header("origin")?.startsWith("https:");
  setCookie(c, COOKIE, token, { httpOnly: true, sameSite: "Lax", path: "/", maxAge: COOKIE_SECONDS, secure });
  return c.redirect(page ?? (session ? `/sessions/${session}/view` : "/"), 303);
}
