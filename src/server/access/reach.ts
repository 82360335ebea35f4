import { BlockList, isIP } from "node:net";
import { quoteWord } from "../../util/text.ts";
import { bare, isLoopback, isWildcard, spellHost } from "./addresses.ts";

export interface Machine {
  name: string;
  user: string | undefined;
  addresses: readonly string[];
}

/** In the order in which they are shown. An address belongs to the first whose ranges hold it. */
const NETWORKS = [
  { who: "your tailnet: whoever is in it", ranges: ["100.64.0.0/10", "fd7a:115c:a1e0::/48"] },
  {
    who: "the local network: anyone on it, and unencrypted",
    ranges: ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"],
  },
  { who: "a public address: anyone who can route to it, and unencrypted", ranges: ["0.0.0.0/0", "::/0"] },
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

/** Lines that say where a server is, and who else can reach it there. The best address for a phone comes first. */
export function describeReach(host: string, port: number, page: string, machine: Machine): string[] {
  const line = (at: string, who: string): string => `  http://${at}:${port}${page}  ${who}`;
  if (isLoopback(host)) {
    const there = quoteWord(machine.user ? `${machine.user}@${machine.name}` : machine.name);
    return [
      line(host, "this machine alone"),
      `  From another one: ssh -N -L ${quoteWord(`${port}:${host}:${port}`)} ${there}`,
    ];
  }
  if (!isIP(bare(host))) return [line(host, "whoever can reach that name, and unencrypted")];
  const addresses = !isWildcard(host)
    ? [bare(host)]
    : machine.addresses.filter((address) =>
      !isIn(LINK_LOCAL, address) && !isLoopback(spellHost(address)) && (host === "[::]" || isIP(address) === 4)
    );
  const byNetwork = Map.groupBy(addresses, (address) => NETWORKS.find(({ ranges }) => isIn(ranges, address)));
  return [
    ...NETWORKS.flatMap((network) => byNetwork.get(network)?.map((at) => line(spellHost(at), network.who)) ?? []),
    ...isWildcard(host) ? [line("localhost", "this machine")] : [],
  ];
}
