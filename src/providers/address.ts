import { usageError } from "../protocol/errors.ts";

const OLLAMA_PORT = "11434";

/** Reads `OLLAMA_HOST` as Ollama does: only without a scheme does the port default to Ollama's own. */
export function ollamaAddress(host: string | undefined, source = "OLLAMA_HOST"): URL {
  const text = (host ?? "").trim().replace(/^(["'])(.*)\1$/, "$2").trim();
  if (text.includes("://")) return httpUrl(text, source);
  const [, authority = "", path = ""] = /^([^/]*)(.*)$/s.exec(text) ?? [];
  const bareIpv6 = /^[^[]*:.*:/.test(authority);
  const [, name, port] = bareIpv6 ? ["", `[${authority}]`] : /^(\[.*\]|[^:]*)(?::(.*))?$/.exec(authority) ?? [];
  return httpUrl(`http://${name || "127.0.0.1"}:${port || OLLAMA_PORT}${path}`, source);
}

/** Reads the base of an OpenAI-compatible API, as people paste it. */
export function apiAddress(text: string, source: string): URL {
  const url = httpUrl(text.includes("://") ? text.trim() : `http://${text.trim()}`, source);
  url.pathname = url.pathname.replace(/\/+$/, "").replace(/\/chat\/completions$/, "").replace(/^\/?$/, "/v1");
  return url;
}

/** Where the server's own routes are, as opposed to its OpenAI-compatible ones. */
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
    throw usageError(`${source} is not an http or https address. Write it like http://127.0.0.1:11434.`);
  }
  // These are addresses to listen on, not to dial.
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  if (url.hostname === "[::]") url.hostname = "[::1]";
  return url;
}
