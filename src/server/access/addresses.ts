import { isIP } from "node:net";
import { usageError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";

/** A host as a URL spells it: in lower case, an IPv6 address in brackets, and `127.1` as `127.0.0.1`. */
export function spellHost(typed: string): string {
  const host = typed.trim();
  const url = URL.parse(`http://${isIP(host) === 6 ? `[${host}]` : host}:1/`);
  if (url?.port === "1" && url.pathname === "/" && !url.username) return url.hostname;
  throw usageError(`"${oneLine(typed, 60)}" is no host. Give a name or an address alone, such as 0.0.0.0.`);
}

/** As sockets and `ssh` take it. */
export function bare(host: string): string {
  return host.replace(/^\[|\]$/g, "");
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "[::1]" || (isIP(host) === 4 && host.startsWith("127."));
}

export function isWildcard(host: string): boolean {
  return host === "0.0.0.0" || host === "[::]";
}

export interface Names {
  /** What the server listens on. */
  bound: string;
  /** This machine's own name. */
  machine: string;
  allowed: readonly string[];
}

/** A web page can point its own name at this server, so a name counts only if it is known to be ours. */
export function isOurHost(header: string | undefined, { bound, machine, allowed }: Names): boolean {
  const host = /^[\w.:[\]-]+$/.test(header ?? "") ? URL.parse(`http://${header}`)?.hostname : undefined;
  if (!host) return false;
  if (isLoopback(host) || allowed.includes(host)) return true;
  if (isLoopback(bound)) return false;
  return isIP(bare(host)) > 0 || [bound, machine.toLowerCase(), `${machine.toLowerCase()}.local`].includes(host);
}

/** The scheme may differ, since a proxy in front may speak TLS. */
export function isSameOrigin(origin: string, hostHeader: string): boolean {
  const from = URL.parse(origin);
  return from !== null && from.host !== "" && from.host === URL.parse(`${from.protocol}//${hostHeader}`)?.host;
}
