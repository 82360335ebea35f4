import { tryOrUndefined } from "../util/attempt.ts";
import { messageOf } from "../protocol/errors.ts";
import { isLoopback } from "./address.ts";
import type { Connection } from "./connection.ts";
import { HttpEndpoint } from "./endpoint.ts";
import { endpointNamed, endpointNames, ollamaEndpoint, type ServerSource } from "./server_settings.ts";
import type { AvailableModel, Provider, ProviderDeps } from "./provider.ts";
import {
  formatReference,
  type ModelReference,
  parseReference,
  SERVER,
  SERVICE_NAMES,
  VENDOR_NAMES,
} from "./model_reference.ts";
import { serverProvider } from "./server_provider.ts";

/** A model that a session could move to. */
export interface Candidate extends AvailableModel {
  reference: string;
  provider: string;
  server: string;
}

/** A connection, and what it is called among all providers. */
export type Route = Connection & Pick<Candidate, "reference" | "provider" | "name">;

export interface ModelSurvey {
  candidates: Candidate[];
  /** The providers that are set up, and cannot be used now. */
  problems: { provider: string; why: string }[];
}

/** Every provider that a session can reach, by name. Each is loaded when it is first wanted. */
export class ProviderRegistry {
  readonly #endpoints: string[];

  /** `source` gives the server that a name with no provider in front is on. */
  constructor(readonly deps: ProviderDeps, private readonly source: () => ServerSource) {
    this.#endpoints = endpointNames(deps.settings);
  }

  parse(text: string | undefined): ModelReference {
    return parseReference(text, this.#endpoints);
  }

  format(provider: string, name: string): string {
    return formatReference(provider, name, this.#endpoints);
  }

  /** Made anew each time, so that a key or a sign-in holds at once. */
  async provider(name: string): Promise<Provider> {
    const { deps: deps, deps: { env, settings } } = this;
    const service = SERVICE_NAMES.find((known) => known === name);
    const vendor = VENDOR_NAMES.find((known) => known === name);
    if (service) return (await import("./hosted/hosted_provider.ts")).hostedProvider(service, deps);
    if (vendor) return (await import("./vendors/vendor_provider.ts")).vendorProvider(vendor, deps);
    if (name === "ollama") return serverProvider({ kind: "ollama", endpoint: ollamaEndpoint(env, settings) }, deps);
    return name === SERVER ? await this.#server() : await this.#endpoint(name);
  }

  /** Asks all at once. Of two names for one server, the first is used. */
  async survey(signal: AbortSignal): Promise<ModelSurvey> {
    const names = [SERVER, ...this.#endpoints, "ollama", ...SERVICE_NAMES, ...VENDOR_NAMES];
    const found = await Promise.all(names.map((name) => this.#surveyProvider(name, signal)));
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
    const { store, settings } = this.deps;
    const source = tryOrUndefined(this.source);
    return source?.kind === "ollama" && !settings.models?.baseUrl && !store.windows.hasAny(source.endpoint.name);
  }

  async #surveyProvider(name: string, signal: AbortSignal): Promise<ModelSurvey> {
    try {
      const provider = await this.provider(name);
      const unavailable = await provider.unavailable(signal, "anew");
      if (unavailable) {
        return { candidates: [], problems: unavailable.absent ? [] : [{ provider: name, why: unavailable.why }] };
      }
      const candidates = (await provider.listModels(signal)).map((model) => (
        { ...model, provider: name, server: provider.server, reference: this.format(name, model.name) }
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
      (!isLoopback(source.endpoint.url) || Object.keys(this.deps.addresses).length > 0);
    const hosted = mayBeService ? await import("./hosted/hosted_provider.ts") : undefined;
    const service = hosted?.serviceAt(source.endpoint.url, this.deps);
    return hosted && service ? hosted.hostedProvider(service, this.deps, true) : serverProvider(source, this.deps);
  }

  async #endpoint(name: string): Promise<Provider> {
    const named = endpointNamed(name, this.deps.settings);
    const key = await (await import("./keys/lookup.ts")).endpointKey(named, this.deps);
    const endpoint = new HttpEndpoint(named.url, { key, remedy: `Start that server, or correct ${named.origin}.` });
    return serverProvider({ kind: named.kind, endpoint }, this.deps, named.billing);
  }
}
