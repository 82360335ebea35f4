import type { Environment } from "../../platform/environment.ts";
import { OWN_SECRETS } from "../../safety/scrubber.ts";
import { namesCredential } from "../../safety/secrets/names.ts";

/** The variables that a vendor's program must not get. What its commands print reaches its model unmasked. */
export function withheld(env: Environment, drops: readonly string[], needs: readonly string[]): string[] {
  return Object.keys(env).filter((name) =>
    OWN_SECRETS.includes(name) || drops.includes(name) || (namesCredential(name) && !needs.includes(name))
  );
}
