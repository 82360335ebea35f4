import type { KeyHandle } from "../../safety/secrets/key_handle.ts";
import type { ProviderParts } from "../provider.ts";

/** The key of one of the user's `endpoints`. `variable` is its `apiKeyEnv`. */
export function endpointKey(
  _endpoint: { name: string; url: URL; variable: string | undefined },
  _parts: ProviderParts,
): Promise<KeyHandle | undefined> {
  return Promise.resolve(undefined);
}
