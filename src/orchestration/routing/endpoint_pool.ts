import { isServer } from "../../providers/consent.ts";
import type { Candidate } from "../../providers/registry.ts";
import { standingOf } from "../../providers/ladder.ts";
import { fullName } from "../../providers/ollama/catalog.ts";
import type { ProviderListing } from "./listings.ts";
import type { LimitedHost } from "./concurrency_limiter.ts";

export interface Host extends LimitedHost {
  /** The providers that lead to it. */
  names: string[];
  address: string;
  isReachable: boolean;
  /** There for an Ollama. */
  loaded: string[] | undefined;
}

/** A model on one machine. */
export interface ModelEndpoint extends Candidate {
  machine: Host;
}

export interface EndpointPoolOptions {
  /** The ceiling's provider is the first. */
  listings: readonly ProviderListing[];
  ceiling: Candidate;
  namedEndpoints: readonly string[];
  concurrency: ReadonlyMap<string, number>;
  maxConcurrent: number;
  spell(provider: string, name: string): string;
}

export function isSameModel(a: string, b: string): boolean {
  return fullName(a).toLowerCase() === fullName(b).toLowerCase();
}

/** The machines that tasks can go to, and which models each has. */
export class EndpointPool {
  readonly machines: Host[] = [];
  readonly endpoints: ModelEndpoint[] = [];
  readonly ceiling: ModelEndpoint;

  constructor(private readonly options: EndpointPoolOptions) {
    const { listings, ceiling, spell } = options;
    for (const [address, aliases] of Map.groupBy(listings, ({ server }) => canonicalAddress(server))) {
      const machine = this.#host(address, aliases);
      this.machines.push(machine);
      for (const { provider, server, offerings = [] } of aliases) {
        for (const offering of offerings) {
          this.endpoints.push({ ...offering, provider, server, machine, reference: spell(provider, offering.name) });
        }
      }
    }
    // A server may answer to a name that it does not list.
    const machine = this.machines[0] ?? this.#host(ceiling.server, []);
    const listed = this.endpoints.find((p) => p.provider === ceiling.provider && isSameModel(p.name, ceiling.name));
    this.ceiling = Object.assign(listed ?? { ...ceiling, server: listings[0]?.server ?? ceiling.server, machine }, {
      reference: ceiling.reference,
    });
    if (!listed) this.endpoints.unshift(this.ceiling);
  }

  /** Where a model's tasks go: its own machine, and each named endpoint that has it and starts no bill. */
  endpointsOf(model: ModelEndpoint): ModelEndpoint[] {
    const copies = this.endpoints.filter(({ provider, name, billing }) =>
      isServer(model.provider) && this.options.namedEndpoints.includes(provider) && isSameModel(name, model.name) &&
      (billing !== "paid" || model.billing === "paid")
    );
    const all = [...Map.groupBy([model, ...copies], ({ machine }) => machine).values()].flatMap(([one]) => one ?? []);
    const harmless = all.filter((endpoint) => !this.wouldUnload(endpoint));
    return harmless.length ? harmless : all;
  }

  /** Whether a request there might push the ceiling out of that machine's memory. */
  wouldUnload(endpoint: ModelEndpoint): boolean {
    const { machine, name, billing } = endpoint;
    const ceiling = this.ceiling.name;
    const holdsCeiling = this.endpoints.some((other) => other.machine === machine && isSameModel(other.name, ceiling));
    if (!holdsCeiling || isSameModel(name, ceiling) || billing === "paid" || this.ceiling.billing === "paid") {
      return false;
    }
    const { loaded } = machine;
    if (loaded) return ![name, ceiling].every((model) => loaded.some((running) => isSameModel(running, model)));
    // LM Studio and llama-swap also swap models, and do not tell. A vendor's model there is behind a proxy.
    return billing === "local" && (standingOf(endpoint)?.family ?? "open") === "open";
  }

  #host(address: string, aliases: readonly ProviderListing[]): Host {
    const { concurrency, maxConcurrent } = this.options;
    const names = aliases.map(({ provider }) => provider);
    const given = names.flatMap((name) => concurrency.get(name) ?? []);
    const loaded = aliases.find(({ loaded }) => loaded)?.loaded;
    return {
      names,
      address,
      loaded,
      isReachable: aliases.some(({ offerings }) => offerings),
      concurrency: given.length ? Math.min(...given) : loaded ? 1 : maxConcurrent,
    };
  }
}

/** The same for every way to write one server. */
function canonicalAddress(server: string): string {
  return server.replace(/\/v1$/, "").replace(/\/\/(?:localhost|\[::1\])(?=[:/]|$)/, "//127.0.0.1");
}
