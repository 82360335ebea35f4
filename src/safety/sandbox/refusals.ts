import type { Bounds } from "./bounds.ts";

const REFUSED = /permission denied|not permitted|read-only file system|cross-device link|\bE(?:ACCES|PERM)\b/i;
const OFFLINE =
  /(?:not|n't|to) (?:resolve|connect)|name resolution|getaddrinfo|EAI_AGAIN|unreachable|dial (?:tcp|udp)|\bsocket\b/i;

/** A word to the model on a failed command whose output looks like the sandbox's doing. The kernel does not say. */
export function explainRefusal(output: string, network: Bounds["network"]): string | undefined {
  if (network === "deny" && OFFLINE.test(output)) {
    return "The sandbox has no network, not even localhost. Work with what is installed, or tell the user what you need.";
  }
  if (!REFUSED.test(output)) return undefined;
  const closed = network === "deny" ? "credentials and the network" : "credentials";
  return `The sandbox may have refused this: commands write only to the project and $TMPDIR, and cannot reach ${closed}. ` +
    "Use those folders, or tell the user what you need.";
}
