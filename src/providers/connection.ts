import type { Mechanisms } from "../config/mechanisms.ts";
import type { Profile } from "../store/model_profiles.ts";
import { AccommodatingModel } from "./accommodating_model.ts";
import type { Model } from "./model.ts";

/** A model as its server offers it, before kolk makes up for anything. */
export interface Connection {
  bare: Model;
  /** With `id`, what its profile is stored under. */
  server: string;
  id: string;
  /** False where the server is known to refuse tools for it. */
  takesTools: boolean;
  parameters: number | undefined;
}

/** The model that turns talk to. */
export function equip(connection: Connection, profile: Profile | undefined, mechanisms: Mechanisms): Model {
  const { bare, takesTools, parameters } = connection;
  const model = mechanisms.has("prompt-tools")
    ? new AccommodatingModel(bare, takesTools && !profile?.toolsInPrompt)
    : bare;
  return Object.assign(model, { parameters, guided: profile?.guided });
}
