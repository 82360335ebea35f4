// A browser sends a host's cookies to every port. The device's cookie is therefore limited to a random path, its scope,
// which other servers on the host cannot guess. Every route is also served under any scope.
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { randomId } from "../../util/ids.ts";
import { hashOf, newToken } from "../access/tokens.ts";
import type { ServerContext } from "./request_context.ts";

const SCOPE = /^\/b\/\w{24}(?=\/|$)/;
const OWN_PAGE = /^\/(?:dash|sessions\/\w+\/view)$/;

export const TOKEN_COOKIE = "kolk_browser";
const PAGE_COOKIE = "kolk_page";
/** kolk 0.1.0 stored the token under this name, for every path. */
const UNSCOPED_COOKIE = "kolk_device";
/** Browsers allow a cookie no longer lifetime. */
const LIFETIME_SECONDS = 400 * 24 * 3600;
export const CACHED = `private, max-age=${LIFETIME_SECONDS}`;

export function newScope(): string {
  return `/b/${randomId(24)}`;
}

/** Returns the scope that the request's path starts with, or "". */
export function scopeOf(c: Context): string {
  return SCOPE.exec(new URL(c.req.url).pathname)?.[0] ?? "";
}

export function pathWithoutScope({ url }: Request): string {
  return new URL(url).pathname.replace(SCOPE, "").replace(/\/$/, "") || "/";
}

export function ownPage(path: string | undefined): string | undefined {
  return path && OWN_PAGE.test(path) ? path : undefined;
}

export function tokenIn(c: Context): string | undefined {
  return getCookie(c, TOKEN_COOKIE);
}

export function storeToken(c: Context, token: string, scope = scopeOf(c)): void {
  const secure = (c.req.header("origin") ?? c.req.header("referer"))?.startsWith("https:");
  setCookie(c, TOKEN_COOKIE, token, { httpOnly: true, sameSite: "Lax", path: scope, maxAge: LIFETIME_SECONDS, secure });
}

/** The browser remembers its scope by caching this redirect. Unlike its cookies, its cache is separate for each port. */
export function enterScope(c: Context): Response {
  c.header("cache-control", CACHED);
  return c.redirect(`${newScope()}/`);
}

/** Sends a browser that asked for a page without its scope to `/`, which leads into the scope and on to that page. */
export function returnThroughHome(c: Context): void {
  if (scopeOf(c) || !ownPage(c.req.path)) return;
  setCookie(c, PAGE_COOKIE, c.req.path, { httpOnly: true, sameSite: "Lax", path: "/b", maxAge: 30 });
  c.header("refresh", "0; url=/");
}

export function takeRequestedPage(c: Context): string | undefined {
  return getCookie(c, PAGE_COOKIE) && ownPage(deleteCookie(c, PAGE_COOKIE, { path: "/b" }));
}

/** Migrates a pairing made by kolk 0.1.0. The token is replaced, because other servers may have seen it. */
export function moveTokenIntoScope(c: Context, { service: { devices } }: ServerContext): boolean {
  const old = getCookie(c, UNSCOPED_COOKIE) && deleteCookie(c, UNSCOPED_COOKIE, { path: "/" });
  const device = old ? devices.withHash(hashOf(old)) : undefined;
  if (!device) return false;
  const token = newToken();
  devices.setTokenHash(device.id, hashOf(token));
  storeToken(c, token);
  return true;
}
