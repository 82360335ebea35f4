import type { Context } from "hono";
import { oneLine } from "../../util/text.ts";
import { type HostNames, isOurHost, isSameOrigin } from "../access/addresses.ts";
import { type Caller, OPEN_ROUTES, PAIRING_ROUTE } from "../access/permissions.ts";
import { hashOf, isSameSecret } from "../access/tokens.ts";
import { tokenIn } from "./browser_scope.ts";
import { HttpError } from "./http_error.ts";
import { noActiveCode } from "./pairing_routes.ts";
import type { ServerContext } from "./request_context.ts";

export interface AuthOptions {
  token: string;
  names: HostNames;
}

/** Runs before every route. Returns undefined for an anonymous caller on a public route. */
export function authenticate(
  c: Context,
  { service, pairing, forms }: ServerContext,
  { token, names }: AuthOptions,
): Caller | undefined {
  const { host = "", origin, authorization } = c.req.header();
  if (!isOurHost(host, names)) {
    throw new HttpError(
      403,
      `Host "${oneLine(host, 80)}" is not allowed. If that name is yours, start the server with --allow-host.`,
    );
  }
  const method = c.req.method === "HEAD" ? "GET" : c.req.method;
  const bearer = /^bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
  const cookie = authorization === undefined ? tokenIn(c) : undefined;
  // A browser adds the cookie automatically, even to a cross-site POST.
  if (origin === undefined ? cookie && method !== "GET" : !isSameOrigin(origin, host)) {
    throw new HttpError(
      403,
      "Cross-origin request refused. Use kolk's own pages or an API client.",
    );
  }
  const offered = bearer ?? cookie;
  const isOperator = bearer !== undefined && isSameSecret(bearer, token);
  const caller = isOperator ? "operator" : offered ? service.devices.withHash(hashOf(offered)) : undefined;
  const route = `${method} ${c.req.path}`;
  if (route === PAIRING_ROUTE && !pairing.attemptsLeft && !forms.has(c)) {
    throw new HttpError(404, noActiveCode(service));
  }
  if (caller || route === PAIRING_ROUTE || OPEN_ROUTES.includes(route)) return caller;
  throw new HttpError(
    401,
    cookie
      ? "This device is no longer paired. Pair it again."
      : `${bearer ? "Invalid token" : "A token is required"}. Send it as 'Authorization: Bearer <token>'.`,
  );
}
