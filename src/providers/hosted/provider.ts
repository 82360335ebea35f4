import type { Provider, ProviderParts } from "../provider.ts";
import type { ServiceName } from "../reference.ts";

/** `named` is set where the user gave its address as their server, so that KOLK_API_KEY is for it whatever its shape. */
export function hostedProvider(name: ServiceName, _parts: ProviderParts, _named = false): Provider {
  return {
    server: name,
    lack: () => Promise.resolve({ why: "PLACEHOLDER", absent: true }),
    offerings: () => Promise.resolve([]),
    connect: () => Promise.reject(new Error("PLACEHOLDER")),
    hasLifted: () => Promise.resolve(true),
  };
}

/** The service whose own address this is. */
export function serviceAt(_url: URL, _parts: ProviderParts): ServiceName | undefined {
  return undefined;
}
