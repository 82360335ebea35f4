import type { Provider, ProviderParts } from "../provider.ts";
import type { VendorName } from "../reference.ts";

export function vendorProvider(name: VendorName, _parts: ProviderParts): Provider {
  return {
    server: name,
    lack: () => Promise.resolve({ why: "PLACEHOLDER", absent: true }),
    offerings: () => Promise.resolve([]),
    connect: () => Promise.reject(new Error("PLACEHOLDER")),
    hasLifted: () => Promise.resolve(true),
  };
}
