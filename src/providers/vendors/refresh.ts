import type { ProviderParts } from "../provider.ts";
import { VENDOR_NAMES } from "../reference.ts";
import { VendorAccount } from "./account.ts";

/** Has each vendor that is signed in list its models. One that fails keeps its last list, and /pmodels tells why. */
export async function refreshVendors(parts: ProviderParts, signal: AbortSignal): Promise<void> {
  await Promise.allSettled(VENDOR_NAMES.map(async (name) => {
    const account = new VendorAccount(name, parts);
    if (account.program && (await account.signIn(signal, "any")).state === "plan") await account.refresh(signal);
  }));
}
