import { OWN_SECRETS } from "../../safety/scrubber.ts";
import { namesCredential } from "../../safety/secrets/heuristics.ts";
import { providerKeyVariables } from "../keys/variables.ts";
import type { ProviderParts } from "../provider.ts";

/** The variables that a vendor's program must not get. What its commands print may reach its model unmasked. */
export function withheld(
  { env, settings }: Pick<ProviderParts, "env" | "settings">,
  drops: readonly string[],
  needs: readonly string[],
): string[] {
  const passed = [...needs, ...settings.security?.passEnv ?? []];
  const secrets = [...providerKeyVariables(env, settings), ...Object.keys(env).filter(namesCredential)];
  return [...OWN_SECRETS, ...drops, ...secrets.filter((name) => !passed.includes(name))];
}
