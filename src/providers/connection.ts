import type { Features } from "../config/features.ts";
import type { ModelOptions } from "../config/schema.ts";
import type { Billing } from "../protocol/limit.ts";
import type { ModelCatalogCache, Profile } from "../store/model_tables.ts";
import { CompatModel } from "./compat_model.ts";
import { billionsIn } from "./ladder.ts";
import type { Model } from "./model.ts";
import { textOnlyModel } from "./text_only_model.ts";
import { ReadingSpeed } from "./reading_speed.ts";
import type { Vendor } from "./vendors/vendor.ts";

/** A model as its server offers it, before kolk makes up for anything. */
export interface Connection {
  bare: Model;
  /** With `id`, what its profile is stored under. */
  server: string;
  id: string;
  billing: Billing;
  /** It runs in Ollama's cloud. */
  cloud?: boolean;
  /** There where a program with a loop of its own does the turns. `bare` then serves only for requests apart from them. */
  vendor?: Vendor;
  /** Ends what it holds. */
  release?(): Promise<void>;
  /** False where the server is known to refuse tools for it. */
  takesTools: boolean;
  parameters: number | undefined;
  /** Undefined where the server does not tell. */
  vision: boolean | undefined;
  /** There for a model that runs on this machine. */
  local?: { status(signal: AbortSignal): Promise<LocalState> };
}

export interface LocalState {
  loaded: boolean;
  /** A request now would be in nobody's way, as far as the server tells. */
  idle: boolean;
}

/** Below this many parameters, a model writes better code than calls. */
const NEEDS_GUIDANCE_BELOW = 4e9;

/** The model that turns talk to. */
export function wrapModel(
  connection: Connection,
  profile: Profile | undefined,
  options: ModelOptions,
  features: Features,
  catalogs: ModelCatalogCache,
): Model {
  const { bare, takesTools, vision, local, server, id } = connection;
  const model = features.has("prompt-tools") ? new CompatModel(bare, takesTools && !profile?.toolsInPrompt) : bare;
  const guided = features.has("guidance") && !connection.vendor &&
    (options.guided ?? (profile?.guided || isSmall(connection)));
  const speed = new ReadingSpeed(catalogs, `${id} at ${server}`, profile?.reads);
  return Object.assign(guided ? textOnlyModel(model, speed) : model, {
    guided,
    vision,
    remote: local ? undefined : server,
  });
}

/** Where the server does not count a model's parameters, its name often does, as in `qwen2.5-coder-1.5b`. */
export function isSmall({ parameters, id }: Pick<Connection, "parameters" | "id">): boolean {
  const millions = Number(/(?<![a-z\d.])(\d+(?:\.\d+)?)m(?![a-z\d])/i.exec(id)?.[1]);
  // A name such as `-1m` gives a window, not a size.
  const billions = billionsIn(id) ?? (millions >= 100 ? millions / 1000 : Infinity);
  return (parameters ?? billions * 1e9) < NEEDS_GUIDANCE_BELOW;
}
