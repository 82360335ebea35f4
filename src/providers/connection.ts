import type { Features } from "../config/features.ts";
import type { ModelOptions } from "../config/schema.ts";
import type { Billing } from "../protocol/limit.ts";
import type { ModelCatalogCache, Profile } from "../store/model_tables.ts";
import type { Price } from "./catalog/price.ts";
import { CompatModel } from "./compat_model.ts";
import type { Completer } from "./completion.ts";
import { needsGuidance } from "./families.ts";
import type { Model } from "./model.ts";
import { sizeOfModel } from "./model_size.ts";
import { ReadingSpeed } from "./reading_speed.ts";
import { textOnlyModel } from "./text_only_model.ts";
import type { Vendor } from "./vendors/vendor.ts";

/** A connected model as its server provides it, before `wrapModel` adds workarounds. */
export interface Connection {
  /** Neither the server nor the catalog knows the window. */
  isWindowAssumed?: boolean;
  bare: Model;
  /** Set if the server may be able to continue a reply that kolk has started. */
  completer?: Completer;
  /** `server` and `id` together are the key of the model's stored profile. */
  server: string;
  id: string;
  billing: Billing;
  price?: Price;
  /** Set if it is known that the server reports no costs. */
  hidesCost?: boolean;
  /** A service runs the model, as opposed to one of the user's machines. */
  isHosted?: boolean;
  cloud?: boolean;
  /** Set if a vendor CLI runs the turns. `bare` then serves only side requests, such as summaries. */
  vendor?: Vendor;
  release?(): Promise<void>;
  /** True once a server that kolk started has exited. Connecting again restarts it. */
  hasEnded?(): boolean;
  /** False if the server is known to reject tools for this model. */
  takesTools: boolean;
  parameters: number | undefined;
  vision: boolean | undefined;
  /** Set for a model that runs on this machine. */
  local?: { status(signal: AbortSignal): Promise<LocalState> };
}

export interface LocalState {
  loaded: boolean;
  /** As far as the server reports, a request now would not disturb other work. */
  idle: boolean;
}

/** Adds the compatibility and guided-mode wrappers that a connection's model needs. */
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
    (options.guided ?? needsGuidance(connection, profile));
  const isHosted = connection.isHosted || connection.billing === "paid";
  const speed = new ReadingSpeed(catalogs, `${id} at ${server}`, profile?.reads);
  return Object.assign(guided ? textOnlyModel(model, speed) : model, {
    guided,
    size: guided ? "small" : options.size ?? sizeOfModel({ ...connection, window: bare.window, isHosted }),
    isPaid: bare.isPaid,
    price: bare.price,
    vision,
    completer: connection.completer,
    remote: local ? undefined : server,
  });
}
