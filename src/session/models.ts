import type { Mechanisms } from "../config/mechanisms.ts";
import type { Settings } from "../config/schema.ts";
import type { Environment } from "../platform/environment.ts";
import { connect, modelNames } from "../providers/connect.ts";
import { type Connection, equip } from "../providers/connection.ts";
import type { Model, ModelWish } from "../providers/model.ts";
import { fullName, optionsFor } from "../providers/ollama/catalog.ts";
import { chooseSource, type Source } from "../providers/source.ts";
import type { Store } from "../store/store.ts";
import type { SessionState } from "./state.ts";

export interface ModelsParts {
  state: SessionState;
  settings: Settings;
  env: Environment;
  store: Store;
  mechanisms: Mechanisms;
  interactive: boolean;
  warn(message: string): void;
}

const KEEP_LOADED_MINUTES = 30;

/** Which model a session talks to. It connects on the first turn, and again when the wish changes. */
export class SessionModels {
  #connected: { wish: string; connection: Connection; equipped?: { profile: string; model: Model } } | undefined;

  constructor(private readonly parts: ModelsParts) {}

  /** Whether the model that was last connected to is guided. */
  get guided(): boolean {
    return this.#connected?.equipped?.model.guided ?? false;
  }

  /** Of the model that was last connected to. */
  get window(): number | undefined {
    return this.#connected?.equipped?.model.window;
  }

  /** The connection that the next turn would use, if it has been made. */
  get current(): Connection | undefined {
    return this.#connected?.wish === this.#wishKey() ? this.#connected.connection : undefined;
  }

  async model(signal: AbortSignal): Promise<Model> {
    const { state, store, mechanisms } = this.parts;
    const { optionsFor } = this.#wish();
    const wish = this.#wishKey();
    if (this.#connected?.wish !== wish) {
      const connection = await this.connection(undefined, signal);
      this.#connected = { wish, connection };
    }
    const connected = this.#connected;
    const { server, id, bare } = connected.connection;
    state.connected(bare.name);
    // Read each time, so that a check holds from the next turn on.
    const saved = mechanisms.has("profile") ? store.profiles.get(server, id) : undefined;
    const profile = JSON.stringify([saved?.toolsInPrompt, saved?.guided]);
    if (connected.equipped?.profile !== profile) {
      connected.equipped = { profile, model: equip(connected.connection, saved, optionsFor(id), mechanisms) };
    }
    return connected.equipped.model;
  }

  /** Connects to the named model, or else to the session's, and changes nothing in the session. */
  connection(name: string | undefined, signal: AbortSignal): Promise<Connection> {
    const { store: { windows }, env, warn } = this.parts;
    const wish = this.#wish();
    return connect(this.source(), { ...wish, name: name ?? wish.name }, { windows, env, warn, signal });
  }

  async list(signal: AbortSignal): Promise<{ names: string[]; current: string | undefined }> {
    const names = await modelNames(this.source(), signal);
    const { name, preferred } = this.#wish();
    const current = name ?? preferred;
    return { names, current: current && names.find((listed) => fullName(listed) === fullName(current)) };
  }

  /** Throws a usage error for an address that is none. */
  source(): Source {
    const { state, env, settings } = this.parts;
    return chooseSource(state.choices.baseUrl, env, settings);
  }

  #wishKey(): string {
    const { name, needsTools } = this.#wish();
    return JSON.stringify([name, needsTools]);
  }

  #wish(): ModelWish {
    const { interactive, state: { choices }, settings: { models, effort } } = this.parts;
    return {
      name: choices.model ?? effort?.tiers?.[choices.effort] ?? models?.default,
      preferred: choices.lastModel,
      needsTools: choices.mode !== "chat",
      keepLoadedMinutes: interactive ? models?.keepLoadedMinutes ?? KEEP_LOADED_MINUTES : undefined,
      optionsFor: (model) => optionsFor(model, models?.options),
    };
  }
}
