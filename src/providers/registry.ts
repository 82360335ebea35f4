import { messageOf } from "../protocol/errors.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import type { Connection } from "./connection.ts";
import { HttpEndpoint } from "./endpoint.ts";
import { serviceAt } from "./hosted/known_services.ts";
import { resolveHeaders } from "./keys/headers.ts";
import {
  DISCOVERED_NAMES,
  formatReference,
  GGUF,
  type ModelReference,
  parseReference,
  SERVER,
  type ServiceName,
  VENDOR_NAMES,
} from "./model_reference.ts";
import type { AvailableModel, Provider, ProviderDeps } from "./provider.ts";
import { serverProvider } from "./server_provider.ts";
import { endpointNamed, endpointNames, ollamaEndpoint, type ServerSource, serviceNames } from "./server_settings.ts";

/** A model that a session could switch to. */
export interface Candidate extends AvailableModel {
  reference: string;
  provider: string;
  server: string;
}

/** A connection together with the model's full reference. */
export type Route = Connection & Pick<Candidate, "reference" | "provider" | "name">;

export interface ModelSurvey {
  candidates: Candidate[];
  /** The providers that are configured but currently unavailable. */
  problems: { provider: string; why: string }[];
}

/** The local providers that a session adds to the configured ones. */
export interface LocalProviders {
  /** Whether servers may be looked for on their default ports. */
  discovers(): boolean;
  gguf(): Promise<Provider>;
}

/** Finds providers by name, and loads each on first use. */
export class ProviderRegistry {
  readonly #endpoints: string[];

  /** `source` returns the server for model names without a provider prefix. */
  constructor(
    readonly deps: ProviderDeps,
    private readonly source: () => ServerSource,
    private readonly local?: LocalProviders,
  ) {
    this.#endpoints = endpointNames(deps.settings);
  }

  /** The providers to look for on their default ports. */
  get discoverable(): string[] {
    return this.local?.discovers() ? DISCOVERED_NAMES.filter((name) => !this.#endpoints.includes(name)) : [];
  }

  parse(text: string | undefined): ModelReference {
    return parseReference(text, this.#endpoints);
  }

  format(provider: string, name: string): string {
    return formatReference(provider, name, this.#endpoints);
  }

  /** Creates the provider on every call, so that a new key or sign-in takes effect immediately. */
  async provider(name: string): Promise<Provider> {
    const { deps: deps, deps: { env, settings } } = this;
    const service = serviceNames(settings).find((known) => known === name);
    const vendor = VENDOR_NAMES.find((known) => known === name);
    if (service) return await this.#hosted(service, false);
    if (vendor) return (await import("./vendors/vendor_provider.ts")).vendorProvider(vendor, deps);
    if (name === "ollama") return serverProvider({ kind: "ollama", endpoint: ollamaEndpoint(env, settings) }, deps);
    if (this.#endpoints.includes(name)) return await this.#endpoint(name);
    if (name === GGUF && this.local) return await this.local.gguf();
    const discovered = DISCOVERED_NAMES.find((known) => known === name);
    if (discovered) return await (await import("./discovery.ts")).discoveredProvider(discovered, deps);
    return name === SERVER ? await this.#server() : await this.#endpoint(name);
  }

  /** Lists the models of all providers in parallel. If two providers share a server, the first is used. */
  async survey(signal: AbortSignal): Promise<ModelSurvey> {
    const local = [...this.discoverable, ...this.local ? [GGUF] : []];
    const names = [
      SERVER,
      ...this.#endpoints,
      "ollama",
      ...local,
      ...serviceNames(this.deps.settings),
      ...VENDOR_NAMES,
    ];
    const found = await Promise.all(names.map((name) => this.#surveyProvider(name, signal)));
    signal.throwIfAborted();
    const all = found.flatMap(({ candidates }) => candidates);
    // A missing Ollama is not a problem if the user never configured or used it.
    const isUnconfigured = (provider: string): boolean =>
      provider === "ollama" || (provider === SERVER && all.length > 0 && this.#isUnusedOllama());
    const problems = found.flatMap(({ problems }) => problems).filter(({ provider }) => !isUnconfigured(provider));
    const byServer = Map.groupBy(all, ({ server }) => server.replace(/\/v1$/, ""));
    return {
      candidates: [...byServer.values()].flatMap((same) =>
        same.filter(({ provider }) => provider === same[0]?.provider)
      ),
      // A corrupt key store is reported once, not once per service.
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

  /** Uses a hosted service's provider if the address is that service's. */
  async #server(): Promise<Provider> {
    const source = this.source();
    const service = source.kind === "api" ? serviceAt(source.endpoint.url, this.deps) : undefined;
    return service ? await this.#hosted(service, true) : serverProvider(source, this.deps);
  }

  async #hosted(service: ServiceName, named: boolean): Promise<Provider> {
    const { HostedProvider } = await import("./hosted/hosted_provider.ts");
    return new HostedProvider(service, this.deps, named);
  }

  async #endpoint(name: string): Promise<Provider> {
    const named = endpointNamed(name, this.deps.settings);
    const key = await (await import("./keys/lookup.ts")).endpointKey(named, this.deps);
    const headers = resolveHeaders(named.headers, named.origin, this.deps);
    const remedy = `Start that server, or fix ${named.origin}.`;
    const endpoint = new HttpEndpoint(named.url, { key, headers, api: named.api, remedy });
    return serverProvider({ kind: named.kind, endpoint }, this.deps, named.billing);
  }
}
