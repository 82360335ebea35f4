import { type Api, APIS } from "../protocol/choices.ts";
import { usageError } from "../protocol/errors.ts";

const OLLAMA_PORT = "11434";
const ROUTE = /\/(?:chat\/completions|(responses|messages))(?=\/*(?:\?|$))/;

/** Parses `OLLAMA_HOST` as Ollama does: the port defaults to 11434 only if there is no scheme. */
export function ollamaAddress(host: string | undefined, source = "OLLAMA_HOST"): URL {
  const text = (host ?? "").trim().replace(/^(["'])(.*)\1$/, "$2").trim();
  if (text.includes("://")) return httpUrl(text, source);
  const [, authority = "", path = ""] = /^([^/]*)(.*)$/s.exec(text) ?? [];
  const bareIpv6 = /^[^[]*:.*:/.test(authority);
  const [, name, port] = bareIpv6 ? ["", `[${authority}]`] : /^(\[.*\]|[^:]*)(?::(.*))?$/.exec(authority) ?? [];
  return httpUrl(`http://${name || "127.0.0.1"}:${port || OLLAMA_PORT}${path}`, source);
}

/** Parses the base URL of an OpenAI-compatible API, tolerating a missing scheme or a full route. */
export function apiAddress(text: string, source: string): URL {
  const url = httpUrl(text.includes("://") ? text.trim() : `http://${text.trim()}`, source);
  url.pathname = url.pathname.replace(/\/+$/, "").replace(ROUTE, "").replace(/^\/?$/, "/v1");
  return url;
}

/** Returns the API of an address that ends in `/responses` or `/messages`. */
export function apiOfRoute(text: string): Api | undefined {
  return APIS.find((api) => api === ROUTE.exec(text.trim())?.[1]);
}

/** Returns the base of the server's native routes, as opposed to its OpenAI-compatible ones. */
export function serverRoot(api: URL): URL {
  const root = new URL(api);
  root.pathname = root.pathname.replace(/\/(v1|api)\/*$/, "");
  return root;
}

export function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127(\.\d+){3}$/.test(hostname);
}

function httpUrl(text: string, source: string): URL {
  const url = URL.parse(text);
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw usageError(`${source} is not an http or https URL. Use the form http://127.0.0.1:11434.`);
  }
  // These are listen addresses; a client must use loopback instead.
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  if (url.hostname === "[::]") url.hostname = "[::1]";
  return url;
}
