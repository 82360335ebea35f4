import { BlockList, isIP } from "node:net";
import { usageError } from "../../protocol/errors.ts";
import { oneLine, quoteWord } from "../../util/text.ts";

/** Normalizes a host as a URL does: lower case, IPv6 in brackets, and `127.1` as `127.0.0.1`. */
export function normalizeHost(typed: string): string {
  const host = typed.trim();
  const url = URL.parse(`http://${isIP(host) === 6 ? `[${host}]` : host}:1/`);
  if (url?.port === "1" && url.pathname === "/" && !url.username) return url.hostname;
  throw usageError(`Invalid host "${oneLine(typed, 60)}". Use only a name or an address, such as 0.0.0.0.`);
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[|\]$/g, "");
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "[::1]" || (isIP(host) === 4 && host.startsWith("127."));
}

function isWildcard(host: string): boolean {
  return host === "0.0.0.0" || host === "[::]";
}

export interface HostNames {
  bound: string;
  machine: string;
  allowed: readonly string[];
}

/** Only known names are accepted, because a web page can point its own name at this server (DNS rebinding). */
export function isOurHost(header: string | undefined, { bound, machine, allowed }: HostNames): boolean {
  const host = /^[\w.:[\]-]+$/.test(header ?? "") ? URL.parse(`http://${header}`)?.hostname : undefined;
  if (!host) return false;
  if (isLoopback(host) || allowed.includes(host)) return true;
  if (isLoopback(bound)) return false;
  return isIP(withoutBrackets(host)) > 0 ||
    [bound, machine.toLowerCase(), `${machine.toLowerCase()}.local`].includes(host);
}

/** The scheme may differ, because a reverse proxy may terminate TLS. */
export function isSameOrigin(origin: string, hostHeader: string): boolean {
  const from = URL.parse(origin);
  return from !== null && from.host !== "" && from.host === URL.parse(`${from.protocol}//${hostHeader}`)?.host;
}

export interface Machine {
  name: string;
  user: string | undefined;
  addresses: readonly string[];
}

/** These are in display order. An address belongs to the first network that contains it. */
const NETWORKS = [
  { who: "your tailnet: anyone in it", ranges: ["100.64.0.0/10", "fd7a:115c:a1e0::/48"] },
  {
    who: "the local network: anyone on it, unencrypted",
    ranges: ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"],
  },
  { who: "a public address: anyone who can route to it, unencrypted", ranges: ["0.0.0.0/0", "::/0"] },
];
const LINK_LOCAL = ["169.254.0.0/16", "fe80::/10"];

function isIn(ranges: readonly string[], address: string): boolean {
  const family = (of: string): "ipv4" | "ipv6" => isIP(of) === 6 ? "ipv6" : "ipv4";
  const list = new BlockList();
  for (const [start = "", bits] of ranges.map((range) => range.split("/"))) {
    list.addSubnet(start, Number(bits), family(start));
  }
  return isIP(address) > 0 && list.check(address, family(address));
}

/** Describes the server's URLs and who can reach each. The best address for a phone comes first. */
export function describeAddresses(host: string, port: number, page: string, machine: Machine): string[] {
  const line = (at: string, who: string): string => `  http://${at}:${port}${page}  ${who}`;
  if (isLoopback(host)) {
    const there = quoteWord(machine.user ? `${machine.user}@${machine.name}` : machine.name);
    return [
      line(host, "this machine only"),
      `  From another machine: ssh -N -L ${quoteWord(`${port}:${host}:${port}`)} ${there}`,
    ];
  }
  if (!isIP(withoutBrackets(host))) return [line(host, "anyone who can reach that name, unencrypted")];
  const addresses = !isWildcard(host)
    ? [withoutBrackets(host)]
    : machine.addresses.filter((address) =>
      !isIn(LINK_LOCAL, address) && !isLoopback(normalizeHost(address)) && (host === "[::]" || isIP(address) === 4)
    );
  const byNetwork = Map.groupBy(addresses, (address) => NETWORKS.find(({ ranges }) => isIn(ranges, address)));
  return [
    ...NETWORKS.flatMap((network) => byNetwork.get(network)?.map((at) => line(normalizeHost(at), network.who)) ?? []),
    ...isWildcard(host) ? [line("localhost", "this machine")] : [],
  ];
}
