import { tryOrUndefined } from "../util/attempt.ts";
import { messageOf } from "../protocol/errors.ts";
import { isLoopback } from "./address.ts";
import type { Connection } from "./connection.ts";
import { HttpEndpoint } from "./endpoint.ts";
import { endpointNamed, endpointNames } from "./named_endpoints.ts";
import type { Offering, Provider, ProviderParts } from "./provider.ts";
import { parseReference, type Reference, SERVER, SERVICE_NAMES, spellReference, VENDOR_NAMES } from "./reference.ts";
import { serverProvider } from "./server_provider.ts";
import { ollamaEndpoint, type Source } from "./source.ts";

/** A model that a session could move to. */
export interface Candidate extends Offering {
  reference: string;
  provider: string;
  server: string;
}

/** A connection, and what it is called among all providers. */
export type Route = Connection & Pick<Candidate, "reference" | "provider" | "name">;

export interface Survey {
  candidates: Candidate[];
  /** The providers that are set up, and cannot be used now. */
  problems: { provider: string; why: string }[];
}

/** Every provider that a session can reach, by name. Each is loaded when it is first wanted. */
export class ProviderRegistry {
  readonly #endpoints: string[];

  /** `source` gives the server that a name with no provider in front is on. */
  constructor(readonly parts: ProviderParts, private readonly source: () => Source) {
    this.#endpoints = endpointNames(parts.settings);
  }

  parse(text: string | undefined): Reference {
    return parseReference(text, this.#endpoints);
  }

  spell(provider: string, name: string): string {
    return spellReference(provider, name, this.#endpoints);
  }

  /** Made anew each time, so that a key or a sign-in holds at once. */
  async provider(name: string): Promise<Provider> {
    const { parts, parts: { env, settings } } = this;
    const service = SERVICE_NAMES.find((known) => known === name);
    const vendor = VENDOR_NAMES.find((known) => known === name);
    if (service) return (await import("./hosted/provider.ts")).hostedProvider(service, parts);
    if (vendor) return (await import("./vendors/provider.ts")).vendorProvider(vendor, parts);
    if (name === "ollama") return serverProvider({ kind: "ollama", endpoint: ollamaEndpoint(env, settings) }, parts);
    return name === SERVER ? await this.#server() : await this.#endpoint(name);
  }

  /** Asks all at once. Of two names for one server, the first is used. */
  async survey(signal: AbortSignal): Promise<Survey> {
    const names = [SERVER, ...this.#endpoints, "ollama", ...SERVICE_NAMES, ...VENDOR_NAMES];
    const found = await Promise.all(names.map((name) => this.#look(name, signal)));
    signal.throwIfAborted();
    const all = found.flatMap(({ candidates }) => candidates);
    // Nobody has set up an Ollama that is only looked for.
    const isOnlySought = (provider: string): boolean =>
      provider === "ollama" || (provider === SERVER && all.length > 0 && this.#isUnusedOllama());
    const problems = found.flatMap(({ problems }) => problems).filter(({ provider }) => !isOnlySought(provider));
    const byServer = Map.groupBy(all, ({ server }) => server.replace(/\/v1$/, ""));
    return {
      candidates: [...byServer.values()].flatMap((same) =>
        same.filter(({ provider }) => provider === same[0]?.provider)
      ),
      // A damaged key store is one problem, not one for each service.
      problems: problems.filter((problem) => problem === problems.find(({ why }) => why === problem.why)),
    };
  }

  #isUnusedOllama(): boolean {
    const { store, settings } = this.parts;
    const source = tryOrUndefined(this.source);
    return source?.kind === "ollama" && !settings.models?.baseUrl && !store.windows.hasAny(source.endpoint.name);
  }

  async #look(name: string, signal: AbortSignal): Promise<Survey> {
    try {
      const provider = await this.provider(name);
      const lack = await provider.lack(signal, "anew");
      if (lack) return { candidates: [], problems: lack.absent ? [] : [{ provider: name, why: lack.why }] };
      const candidates = (await provider.offerings(signal)).map((offering) => (
        { ...offering, provider: name, server: provider.server, reference: this.spell(name, offering.name) }
      ));
      return { candidates, problems: [] };
    } catch (error) {
      return { candidates: [], problems: [{ provider: name, why: messageOf(error) }] };
    }
  }

  /** An address that is a hosted service's own gets that service's provider, which is not loaded for a local one. */
  async #server(): Promise<Provider> {
    const source = this.source();
    const mayBeService = source.kind === "api" &&
      (!isLoopback(source.endpoint.url) || Object.keys(this.parts.addresses).length > 0);
    const hosted = mayBeService ? await import("./hosted/provider.ts") : undefined;
    const service = hosted?.serviceAt(source.endpoint.url, this.parts);
    return hosted && service ? hosted.hostedProvider(service, this.parts, true) : serverProvider(source, this.parts);
  }

  async #endpoint(name: string): Promise<Provider> {
    const named = endpointNamed(name, this.parts.settings);
    const key = await (await import("./keys/chain.ts")).endpointKey(named, this.parts);
    const endpoint = new HttpEndpoint(named.url, { key, remedy: `Start that server, or correct ${named.origin}.` });
    return serverProvider({ kind: named.kind, endpoint }, this.parts, named.billing);
  }
}
