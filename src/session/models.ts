import type { Mechanisms } from "../config/mechanisms.ts";
import type { Settings } from "../config/schema.ts";
import type { Environment } from "../platform/environment.ts";
import { connect, modelNames } from "../providers/connect.ts";
import type { Model, ModelWish } from "../providers/model.ts";
import { fullName } from "../providers/ollama/catalog.ts";
import { chooseSource, type Source } from "../providers/source.ts";
import type { Store } from "../store/store.ts";
import type { SessionState } from "./state.ts";

export interface ModelsParts {
  state: SessionState;
  settings: Settings;
  env: Environment;
  store: Store;
  mechanisms: Mechanisms;
  warn(message: string): void;
}

/** Which model a session talks to. It connects on the first turn, and again when the wish changes. */
export class SessionModels {
  #connected: { wish: string; model: Model } | undefined;

  constructor(private readonly parts: ModelsParts) {}

  async model(signal: AbortSignal): Promise<Model> {
    const { state, store, warn } = this.parts;
    const wish = this.#wish();
    const key = JSON.stringify([wish.name, wish.needsTools]);
    if (this.#connected?.wish !== key) {
      const model = await connect(this.source(), wish, { windows: store.windows, warn, signal });
      state.connected(model.name);
      this.#connected = { wish: key, model };
    }
    return this.#connected.model;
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

  #wish(): ModelWish {
    const { state: { choices }, settings: { models, effort } } = this.parts;
    return {
      name: choices.model ?? effort?.tiers?.[choices.effort] ?? models?.default,
      preferred: choices.lastModel,
      needsTools: choices.mode !== "chat",
      optionsFor: (model) =>
        Object.entries(models?.options ?? {}).find(([name]) => fullName(name) === fullName(model))?.[1] ?? {},
    };
  }
}
