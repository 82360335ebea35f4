import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import type { Billing, Limit } from "../../protocol/limit.ts";
import type { KeyHandle } from "../../safety/secrets/key_handle.ts";
import type { ModelCatalogCache } from "../../store/model_tables.ts";
import { ApiModel } from "../api/api_model.ts";
import type { Connection } from "../connection.ts";
import { NoModelError, ProviderError } from "../errors.ts";
import { findKeyLink, keyFor } from "../keys/lookup.ts";
import { serviceOwner } from "../keys/owners.ts";
import type { ModelQuery } from "../model.ts";
import type { ServiceName } from "../model_reference.ts";
import type { AvailableModel, Provider, ProviderDeps } from "../provider.ts";
import { fetchModels, openRouterAccount, serviceEndpoint } from "./api.ts";
import { findModel, type HostedModel, hostedModel, unlistedModel } from "./model_list.ts";
import { pickDefault, rankModels } from "./ranking.ts";
import { SERVICES } from "./known_services.ts";

const REPORT_COSTS: readonly ServiceName[] = ["openrouter", "xai"];

/** The provider for a hosted service that takes an API key. */
export class HostedProvider implements Provider {
  readonly server: string;

  /** `named` means the user gave this address as their server, so an unrecognized KOLK_API_KEY is meant for it. */
  constructor(private readonly name: ServiceName, private readonly deps: ProviderDeps, private readonly named = false) {
    this.server = serviceEndpoint(name, deps, {}).name;
  }

  unavailable(): Promise<{ why: string; absent: boolean } | undefined> {
    const { name, deps, named } = this;
    return Promise.try(() =>
      findKeyLink(serviceOwner(name), deps, named) ? undefined : { why: this.#noKey, absent: true }
    );
  }

  async listModels(signal: AbortSignal): Promise<AvailableModel[]> {
    const { models } = await this.#catalog(await this.#key(signal), signal).read();
    return rankModels(this.name, models, this.deps.clock.now())
      .map((model) => ({ name: model.name, billing: billingOf(model), detail: priceOf(model) }));
  }

  async connect(query: ModelQuery, signal: AbortSignal): Promise<Connection> {
    const key = await this.#key(signal);
    const catalog = this.#catalog(key, signal);
    const model = query.name ? await this.#find(query.name, catalog) : await this.#pick(query.preferred, catalog);
    const { name } = model;
    const options = query.optionsFor(name);
    const vision = options.vision ?? model.vision;
    const endpoint = serviceEndpoint(this.name, this.deps, { key });
    const window = options.num_ctx ?? model.window;
    const api = endpoint.api ?? "chat";
    return {
      bare: new ApiModel(endpoint, { ...model, api, service: this.name, window, vision, options, isHosted: true }),
      price: model.rates,
      hidesCost: !REPORT_COSTS.includes(this.name),
      isHosted: true,
      server: this.server,
      id: name,
      billing: billingOf(model),
      takesTools: model.tools,
      parameters: undefined,
      vision,
    };
  }

  async hasLifted({ kind, scope }: Limit, signal: AbortSignal): Promise<boolean> {
    try {
      const key = await this.#key(signal);
      if (this.name !== "openrouter") return await fetchModels(this.name, key, this.deps, signal).then(() => true);
      const account = await openRouterAccount(key, this.deps, signal);
      const left = scope === "free" ? account.free_model_daily_requests?.remaining : account.limit_remaining;
      return kind !== "quota" || (left ?? 1) > 0;
    } catch (error) {
      signal.throwIfAborted();
      // Waiting will not fix a bad key, so let the turn resume and report it.
      return !(error instanceof ProviderError) || error.fault === "rejected";
    }
  }

  get #noKey(): string {
    const { title, variables: [variable] } = SERVICES[this.name];
    const login = this.name === "openrouter" ? ", get one with /key login" : "";
    return `No API key for ${title}. Add one with /key ${this.name}${login}, or set ${variable}.`;
  }

  async #key(signal: AbortSignal): Promise<KeyHandle> {
    const key = await keyFor(serviceOwner(this.name), this.deps, signal, this.named);
    if (!key) throw new KolkError(this.#noKey);
    return key;
  }

  #catalog(key: KeyHandle, signal: AbortSignal): HostedModelCatalog {
    return new HostedModelCatalog(
      this.deps.store.catalogs,
      this.server,
      () => fetchModels(this.name, key, this.deps, signal),
    );
  }

  async #pick(preferred: string | undefined, catalog: HostedModelCatalog): Promise<HostedModel> {
    const { name, deps: { clock } } = this;
    const model = pickDefault(name, rankModels(name, (await catalog.read()).models, clock.now()), preferred);
    if (model) return model;
    const kind = name === "openrouter" ? "free model" : "model";
    throw new NoModelError(
      `${SERVICES[name].title} lists no ${kind} that can use tools. Specify one as ${name}:<model>.`,
    );
  }

  async #find(wanted: string, catalog: HostedModelCatalog): Promise<HostedModel> {
    const list = await catalog.read((models) => findModel(models, wanted) !== undefined).catch((error) => {
      // A key may be allowed to chat but not to list models, so a failed listing does not rule the model out.
      if (!(error instanceof ProviderError) || error.fault === "unreachable" || error.facts.badKey) throw error;
      return { models: [], isStale: true };
    });
    const model = findModel(list.models, wanted);
    if (model) return model;
    // Services leave aliases and an account's presets out of their lists.
    const unlisted = unlistedModel(this.name, wanted);
    if (list.isStale || this.named || unlisted.isCatalogued || wanted.includes("@preset/")) return unlisted;
    const like = rankModels(this.name, list.models, this.deps.clock.now())
      .filter(({ name }) => name.toLowerCase().includes(wanted.toLowerCase())).slice(0, 3).map(({ name }) => name);
    const hint = like.length ? `Did you mean ${like.join(", ")}? /model lists all.` : "/model lists its models.";
    throw new NoModelError(`${SERVICES[this.name].title} has no model ${wanted}. ${hint}`);
  }
}

function billingOf({ free }: HostedModel): Billing {
  return free ? "free" : "paid";
}

function priceOf({ rates, free }: HostedModel): string {
  const rounded = (dollars: number): string => `$${Number(dollars.toPrecision(3))}`;
  if (free) return "$0";
  return rates ? `${rounded(rates.input)} in, ${rounded(rates.output)} out per million tokens` : "price not listed";
}

const FRESH_MS = 3_600_000;

/** Caches a service's model list for all sessions. */
class HostedModelCatalog {
  constructor(
    private readonly saved: ModelCatalogCache,
    private readonly server: string,
    private readonly fetch: () => Promise<HostedModel[]>,
  ) {}

  /** Refetches if the cached list fails `suffices`. Falls back on a stale list if the service is unreachable. */
  async read(
    suffices: (models: HostedModel[]) => boolean = () => true,
  ): Promise<{ models: HostedModel[]; isStale: boolean }> {
    const { value, ageMs = Infinity } = this.saved.get(this.server) ?? {};
    const known = z.array(hostedModel).safeParse(value).data;
    if (known?.length && ageMs >= 0 && ageMs < FRESH_MS && suffices(known)) return { models: known, isStale: false };
    try {
      const models = await this.fetch();
      this.saved.set(this.server, models);
      return { models, isStale: false };
    } catch (error) {
      if (!known || !(error instanceof ProviderError) || error.facts.badKey) throw error;
      return { models: known, isStale: true };
    }
  }
}
