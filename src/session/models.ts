import type { Features } from "../config/features.ts";
import type { EventBody } from "../protocol/events.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import { type Connection, wrapModel } from "../providers/connection.ts";
import type { GgufProvider } from "../providers/gguf/gguf_provider.ts";
import { isLadderStep } from "../providers/ladder.ts";
import type { Model, ModelQuery } from "../providers/model.ts";
import { SERVER } from "../providers/model_reference.ts";
import { optionsFor } from "../providers/ollama/model_info.ts";
import type { ProviderDeps } from "../providers/provider.ts";
import { ProviderRegistry, type Route } from "../providers/registry.ts";
import { scrubbedModel } from "../providers/scrubbed_model.ts";
import { allowsDiscovery, chooseSource, type ServerSource } from "../providers/server_settings.ts";
import type { Scrub } from "../safety/scrubber.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { CallFailures } from "./call_failures.ts";
import type { SessionState } from "./state.ts";

export interface SessionModelsDeps extends ProviderDeps {
  state: SessionState;
  features: Features;
  interactive: boolean;
  scrub: Scrub;
  notice(message: string): void;
  runningTurn(): { model: string | undefined } | undefined;
  /** Set for a subagent, which uses the llama-server of its parent. */
  sharedGguf?: () => Promise<GgufProvider>;
}

interface Connected {
  failures: CallFailures;
  key: string;
  route: Route;
  configured?: { profile: string; model: Model };
}

/** Connects a session to its model on the first turn, and again whenever the selection changes. */
export class SessionModels {
  readonly providers: ProviderRegistry;
  /** Replaces the session's model while that one is at a limit. It is not stored. */
  standIn: string | undefined;
  #connected: Connected | undefined;
  readonly #retired: Connection[] = [];
  /** The models that this session has switched to guided mode, by reference. */
  readonly #failedWithTools = new Set<string>();
  #ownGguf: Promise<GgufProvider> | undefined;

  constructor(private readonly deps: SessionModelsDeps) {
    this.providers = new ProviderRegistry(deps, () => this.source(), {
      discovers: () => allowsDiscovery(deps.state.choices.baseUrl, deps.env, deps.settings),
      gguf: this.gguf,
    });
  }

  /** Returns the provider of model files, which keeps its servers running between connections. */
  readonly gguf = (): Promise<GgufProvider> =>
    this.deps.sharedGguf?.() ??
      (this.#ownGguf ??= import("../providers/gguf/gguf_provider.ts").then((it) => new it.GgufProvider(this.deps)));

  /** The model that is used in place of the session's own, if any. */
  get override(): string | undefined {
    return this.deps.runningTurn()?.model ?? this.standIn;
  }

  /** Whether the model that was last connected to is guided. */
  get guided(): boolean {
    return this.#connected?.configured?.model.guided ?? false;
  }

  /** Whether the model that was last connected to is a large one that kolk's own loop runs. */
  get isLarge(): boolean {
    return this.#connected?.configured?.model.size === "large" && !this.#connected.route.vendor;
  }

  /** The context window of the model that was last connected to. */
  get window(): number | undefined {
    return this.#connected?.configured?.model.window;
  }

  /** The latest connection, which a running turn is using. */
  get last(): Route | undefined {
    return this.#connected?.route;
  }

  /** The connection that the next turn would use, if it has been made. */
  get current(): Route | undefined {
    return this.#connected?.key === this.#selectionKey() ? this.#connected.route : undefined;
  }

  /** The `user` is offered a remote model if the local one is unavailable. */
  async model(signal: AbortSignal, user?: UserPrompter): Promise<Model> {
    const { state, store, settings, features } = this.deps;
    if (this.#connected?.route.hasEnded?.()) this.forget();
    const key = this.#selectionKey();
    const connected = this.#connected?.key === key
      ? this.#connected
      : this.#adopt(key, await this.connection(undefined, signal, user));
    if (!this.deps.runningTurn()) await this.releaseRetired();
    const { server, id, reference, billing } = connected.route;
    if (!this.override) state.connected(isLadderStep(this.#wanted()) ? state.choices.lastModel : reference);
    if (connected.route.isWindowAssumed) this.#noteAssumedWindow(connected.route);
    if (billing === "local") state.tryWrite(() => store.windows.noteLocalUse());
    // The profile is read each time, so that a new one applies from the next turn on.
    const saved = features.has("profile") ? store.profiles.get(server, id) : undefined;
    const hasFailed = this.#failedWithTools.has(reference);
    const profile = JSON.stringify([saved?.toolsInPrompt, saved?.guided, saved?.edits, hasFailed]);
    if (connected.configured?.profile !== profile) {
      const options = { ...hasFailed && { guided: true }, ...optionsFor(id, settings.models?.options) };
      connected.configured = { profile, model: wrapModel(connected.route, saved, options, features, store.catalogs) };
    }
    return connected.configured.model;
  }

  #noteAssumedWindow({ server, id, bare: { window } }: Route): void {
    const { store, notice } = this.deps;
    if (!tryOrUndefined(() => store.isFirstNotice(`assumed window of ${id} at ${server}`))) return;
    notice(
      `${server} does not report the window of ${id}, so kolk assumes ${window} tokens. To correct that, set num_ctx under its name in models.options.`,
    );
  }

  onEvent(event: EventBody): void {
    this.#connected?.failures.onEvent(event);
  }

  /** Called after a turn. Switches a local model whose tool calls keep failing to guided mode. */
  reviewToolUse(): void {
    const { features, settings, notice } = this.deps;
    if (!this.#connected?.failures.areTooMany || this.guided || !features.has("guidance")) return;
    const { reference, id, billing } = this.#connected.route;
    if (billing !== "local" || optionsFor(id, settings.models?.options).guided !== undefined) return;
    this.#connected.failures = new CallFailures();
    this.#failedWithTools.add(reference);
    notice(
      `The tool calls of ${reference} keep failing, so it uses guided mode from the next turn on. ` +
        `To prevent this, set "guided" to false in its models.options.`,
    );
  }

  /** Lets a newer check, or its removal, decide how the model works. */
  forgetFailures(reference: string): void {
    this.#failedWithTools.delete(reference);
  }

  /** Connects to the named model, or else to the session's, and changes nothing in the session. */
  async connection(named: string | undefined, signal: AbortSignal, user?: UserPrompter): Promise<Route> {
    const { providers, deps: { state: { choices }, settings } } = this;
    const text = named ?? this.#wanted();
    if (text && isLadderStep(text)) {
      const from = named && this.current ||
        await this.#connectTo(choices.model ?? settings.models?.default, signal, user);
      const { stepOnLadder } = await import("./model_selection.ts");
      return await this.#connectTo(await stepOnLadder(from, text, providers, { user, signal }), signal);
    }
    return await this.#connectTo(text, signal, user);
  }

  /** Makes the next turn reconnect, for example after a key has changed. */
  forget(): void {
    if (this.#connected) this.#connected.key = "";
  }

  async releaseRetired(): Promise<void> {
    await Promise.all(this.#retired.splice(0).map((connection) => connection.release?.()));
  }

  async close(): Promise<void> {
    await Promise.all([this.#connected?.route.release?.(), this.releaseRetired()]);
    await (await this.#ownGguf)?.close();
  }

  /** Returns the server for model names without a provider prefix. Throws a usage error for an invalid address. */
  source(): ServerSource {
    const { state, env, settings } = this.deps;
    return chooseSource(state.choices.baseUrl, env, settings);
  }

  /** Another caller may have connected first, and may already be using its connection. */
  #adopt(key: string, route: Route): Connected {
    const before = this.#connected;
    if (before) this.#retired.push(before.key === key ? route : before.route);
    return this.#connected = before?.key === key ? before : { key, route, failures: new CallFailures() };
  }

  async #connectTo(text: string | undefined, signal: AbortSignal, user?: UserPrompter): Promise<Route> {
    const { providers, deps: { state: { choices }, settings: { models } } } = this;
    const last = providers.parse(choices.lastModel);
    const route = async (provider: string, name: string | undefined): Promise<Route> => {
      const query: ModelQuery = {
        name,
        preferred: provider === last.provider ? last.name : undefined,
        needsTools: choices.mode !== "chat",
        keepLoaded: this.deps.interactive ? models?.keepLoadedMinutes ?? "longer" : undefined,
        optionsFor: (model) => optionsFor(model, models?.options),
      };
      const connection = await (await providers.provider(provider)).connect(query, signal);
      const { price = connection.price } = query.optionsFor(connection.id);
      const isPaid = connection.billing === "paid";
      return {
        ...connection,
        price,
        bare: Object.assign(scrubbedModel(connection.bare, this.deps.scrub), { price, isPaid }),
        provider,
        name: connection.id,
        reference: providers.format(provider, connection.bare.name),
      };
    };
    const { provider, name } = text === undefined
      ? { provider: last.provider, name: undefined }
      : providers.parse(text);
    if (provider !== SERVER) {
      const isServed = text && !text.includes(":") &&
        await (await import("./model_selection.ts")).isOnServer(
          text,
          choices.baseUrl ?? models?.baseUrl,
          providers,
          signal,
        );
      return isServed ? await route(SERVER, text) : await route(provider, name);
    }
    try {
      return await route(SERVER, name);
    } catch (error) {
      if (choices.baseUrl || models?.baseUrl || this.override || signal.aborted) throw error;
      const { fallBackFromOllama } = await import("./model_selection.ts");
      return await fallBackFromOllama(error, { name, route, user, signal }, providers, this.deps.notice);
    }
  }

  #wanted(): string | undefined {
    const { state: { choices }, settings: { models, effort } } = this.deps;
    return this.override ?? choices.model ?? effort?.tiers?.[choices.effort] ?? models?.default;
  }

  #selectionKey(): string {
    return JSON.stringify([this.#wanted(), this.deps.state.choices.mode !== "chat"]);
  }
}
