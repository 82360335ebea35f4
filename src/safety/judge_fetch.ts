import { networkFloor, parseUrl } from "./floor/network.ts";
import { matchesStars } from "./glob.ts";
import type { Policy, Verdict } from "./policy.ts";
import { decidingRule } from "./rules.ts";
import { askUnlessFullAuto, byRule, quote } from "./verdicts.ts";

export function judgeFetch(address: string, { tier, rules }: Policy): Verdict {
  const refusal = networkFloor(address);
  if (refusal) return refusal;
  const url = parseUrl(address);
  const rule = decidingRule(
    rules,
    ({ tool, pattern }) => tool === "fetch" && (pattern === undefined || (!!url && matchesUrl(pattern, url))),
  );
  return rule ? byRule(rule, address) : askUnlessFullAuto(tier, `This fetches ${quote(address)}.`);
}

/** Host and path are matched apart, so that a star in the host cannot reach into a stranger's path. */
function matchesUrl(pattern: string, url: URL): boolean {
  const [, scheme = "*", host = "", path = "/*"] = /^(?:([\w*]+):\/\/)?([^/]*)(\/.*)?$/s.exec(pattern) ?? [];
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  return matchesStars(`${scheme.toLowerCase()}:`, url.protocol) &&
    [url.hostname, `${url.hostname}:${port}`].some((name) => matchesStars(host.toLowerCase(), name)) &&
    matchesStars(path, url.pathname + url.search);
}
