import { KolkError } from "../../protocol/errors.ts";
import type { Billing, Limit } from "../../protocol/limit.ts";
import type { KeyHandle } from "../../safety/secrets/key_handle.ts";
import type { Connection } from "../connection.ts";
import { NoModel, ProviderError } from "../errors.ts";
import { hitFor, keyFor } from "../keys/chain.ts";
import { serviceHolder } from "../keys/holders.ts";
import type { Model, ModelQuery } from "../model.ts";
import { OpenAiModel } from "../openai/chat.ts";
import type { Offering, Provider, ProviderParts } from "../provider.ts";
import type { ServiceName } from "../reference.ts";
import { listModels, openRouterAccount, serviceEndpoint } from "./api.ts";
import { HostedModelCatalog } from "./catalog.ts";
import { ServiceDialect } from "./dialect.ts";
import { assumed, findListed, type ListedModel } from "./listing.ts";
import { pick, ranked } from "./ranking.ts";
import { SERVICES } from "./services.ts";

export { serviceAt } from "./services.ts";

/** `named` is set where the user gave its address as their server, so that a KOLK_API_KEY of no known shape is for it. */
export function hostedProvider(name: ServiceName, parts: ProviderParts, named = false): Provider {
  return new HostedProvider(name, parts, named);
}

class HostedProvider implements Provider {
  readonly server: string;

  constructor(
    private readonly name: ServiceName,
    private readonly parts: ProviderParts,
    private readonly named: boolean,
  ) {
    this.server = serviceEndpoint(name, parts, {}).name;
  }

  lack(): Promise<{ why: string; absent: boolean } | undefined> {
    const { name, parts, named } = this;
    return Promise.try(() =>
      hitFor(serviceHolder(name), parts, named) ? undefined : { why: this.#noKey, absent: true }
    );
  }

  async offerings(signal: AbortSignal): Promise<Offering[]> {
    const { models } = await this.#catalog(await this.#key(signal), signal).read();
    return ranked(this.name, models, this.parts.clock.now())
      .map((model) => ({ name: model.name, billing: billingOf(model), detail: priceOf(model) }));
  }

  async connect(wish: ModelQuery, signal: AbortSignal): Promise<Connection> {
    const key = await this.#key(signal);
    const catalog = this.#catalog(key, signal);
    const model = wish.name ? await this.#find(wish.name, catalog) : await this.#pick(wish.preferred, catalog);
    const { name } = model;
    const options = wish.optionsFor(name);
    const vision = options.vision ?? model.vision;
    const dialect = new ServiceDialect(this.name, model, options);
    const endpoint = serviceEndpoint(this.name, this.parts, { key });
    const window = options.num_ctx ?? model.window;
    return {
      bare: this.#priced(new OpenAiModel(endpoint, { name, window, vision, options, dialect }), model),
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
      if (this.name !== "openrouter") return await listModels(this.name, key, this.parts, signal).then(() => true);
      const account = await openRouterAccount(key, this.parts, signal);
      const left = scope === "free" ? account.free_model_daily_requests?.remaining : account.limit_remaining;
      return kind !== "quota" || (left ?? 1) > 0;
    } catch (error) {
      signal.throwIfAborted();
      // Waiting will not mend a key, and the turn will say what is wrong with it.
      return !(error instanceof ProviderError) || error.fault === "rejected";
    }
  }

  get #noKey(): string {
    const { title, variables: [variable] } = SERVICES[this.name];
    const login = this.name === "openrouter" ? ", get one with /key login" : "";
    return `There is no key for ${title}. Give one with /key ${this.name}${login}, or set ${variable}.`;
  }

  async #key(signal: AbortSignal): Promise<KeyHandle> {
    const key = await keyFor(serviceHolder(this.name), this.parts, signal, this.named);
    if (!key) throw new KolkError(this.#noKey);
    return key;
  }

  #catalog(key: KeyHandle, signal: AbortSignal): HostedModelCatalog {
    return new HostedModelCatalog(
      this.parts.store.catalogs,
      this.server,
      () => listModels(this.name, key, this.parts, signal),
    );
  }

  async #pick(preferred: string | undefined, catalog: HostedModelCatalog): Promise<ListedModel> {
    const { name, parts: { clock } } = this;
    const model = pick(name, ranked(name, (await catalog.read()).models, clock.now()), preferred);
    if (model) return model;
    const kind = name === "openrouter" ? "free model" : "model";
    throw new NoModel(`${SERVICES[name].title} lists no ${kind} that can use tools. Name one, as in ${name}:<model>.`);
  }

  async #find(wanted: string, catalog: HostedModelCatalog): Promise<ListedModel> {
    const list = await catalog.read((models) => findListed(models, wanted) !== undefined).catch((error) => {
      // A key may be allowed to chat and not to list, and a list that fails says nothing about a model.
      if (!(error instanceof ProviderError) || error.fault === "unreachable" || error.facts.badKey) throw error;
      return { models: [], isStale: true };
    });
    const model = findListed(list.models, wanted);
    if (model) return model;
    // OpenRouter does not list an account's presets.
    if (list.isStale || wanted.includes("@preset/")) return assumed(this.name, wanted);
    const like = ranked(this.name, list.models, this.parts.clock.now())
      .filter(({ name }) => name.toLowerCase().includes(wanted.toLowerCase())).slice(0, 3).map(({ name }) => name);
    const hint = like.length ? `It has ${like.join(", ")}; /model lists all.` : "/model lists those that it has.";
    throw new NoModel(`${SERVICES[this.name].title} has no model ${wanted}. ${hint}`);
  }

  /** The service's own figure counts. Without one it is the listed price, and without that the user is told, once. */
  #priced(model: Model, { price }: ListedModel): Model {
    const { parts: { store, warn }, name: service } = this;
    return {
      name: model.name,
      window: model.window,
      async chat(request, onDelta, signal): ReturnType<Model["chat"]> {
        const { usage, ...reply } = await model.chat(request, onDelta, signal);
        const listed = usage.input_tokens * (price?.input ?? 0) + usage.output_tokens * (price?.output ?? 0);
        if (!usage.cost_usd && !price && service !== "openrouter" && store.isNews(`no cost from ${service}`)) {
          warn(
            `${
              SERVICES[service].title
            } charges, but tells no price. kolk shows $0 for it, and --max-cost cannot stop it.`,
          );
        }
        return { ...reply, usage: { ...usage, cost_usd: usage.cost_usd || listed } };
      },
    };
  }
}

function billingOf({ free }: ListedModel): Billing {
  return free ? "free" : "paid";
}

function priceOf({ price, free }: ListedModel): string {
  const perMillion = (dollars: number): string => `$${Number((dollars * 1e6).toPrecision(3))}`;
  if (free) return "$0";
  return price
    ? `${perMillion(price.input)} in, ${perMillion(price.output)} out per million tokens`
    : "price not listed";
}
