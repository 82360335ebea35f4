import { isServer } from "../../providers/consent.ts";
import { estimateRung } from "../../providers/ladder.ts";
import { fullName } from "../../providers/ollama/model_info.ts";
import type { Candidate } from "../../providers/registry.ts";
import type { LimitedHost } from "./concurrency_limiter.ts";
import type { ProviderListing } from "./listings.ts";

export interface Host extends LimitedHost {
  names: string[];
  address: string;
  isReachable: boolean;
  /** The models in memory. Only Ollama reports them. */
  loaded: string[] | undefined;
}

export interface ModelEndpoint extends Candidate {
  machine: Host;
}

export interface EndpointPoolOptions {
  /** The ceiling's provider comes first. */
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

/** Lists the machines that can run tasks, and the models on each. */
export class EndpointPool {
  readonly machines: Host[] = [];
  readonly endpoints: ModelEndpoint[] = [];
  readonly ceiling: ModelEndpoint;

  constructor(readonly options: EndpointPoolOptions) {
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
    // A server may accept a model name that it does not list.
    const machine = this.machines[0] ?? this.#host(ceiling.server, []);
    const listed = this.endpoints.find((p) => p.provider === ceiling.provider && isSameModel(p.name, ceiling.name));
    this.ceiling = Object.assign(listed ?? { ...ceiling, server: listings[0]?.server ?? ceiling.server, machine }, {
      reference: ceiling.reference,
    });
    if (!listed) this.endpoints.unshift(this.ceiling);
  }

  /** Returns the model's own endpoint, and each named endpoint that serves it at no new cost. */
  endpointsOf(model: ModelEndpoint): ModelEndpoint[] {
    const copies = this.endpoints.filter(({ provider, name, billing }) =>
      isServer(model.provider, this.options.namedEndpoints) && this.options.namedEndpoints.includes(provider) &&
      isSameModel(name, model.name) &&
      (billing !== "paid" || model.billing === "paid")
    );
    const all = [...Map.groupBy([model, ...copies], ({ machine }) => machine).values()].flatMap(([one]) => one ?? []);
    const harmless = all.filter((endpoint) => !this.wouldUnload(endpoint));
    return harmless.length ? harmless : all;
  }

  /** Whether a request to this endpoint might evict the ceiling model from memory. */
  wouldUnload(endpoint: ModelEndpoint): boolean {
    const { machine, name, billing } = endpoint;
    const ceiling = this.ceiling.name;
    const holdsCeiling = this.endpoints.some((other) => other.machine === machine && isSameModel(other.name, ceiling));
    if (!holdsCeiling || isSameModel(name, ceiling) || billing === "paid" || this.ceiling.billing === "paid") {
      return false;
    }
    const { loaded } = machine;
    if (loaded) return ![name, ceiling].every((model) => loaded.some((running) => isSameModel(running, model)));
    // LM Studio and llama-swap also swap models, but do not report it. A hosted model there is only proxied.
    return billing === "local" && (estimateRung(endpoint)?.family ?? "open") === "open";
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

/** Makes different spellings of one server compare equal. */
function canonicalAddress(server: string): string {
  return server.replace(/\/v1$/, "").replace(/\/\/(?:localhost|\[::1\])(?=[:/]|$)/, "//127.0.0.1");
}
