import { messageOf } from "../../protocol/errors.ts";
import { VENDOR_NAMES } from "../../providers/model_reference.ts";
import { VendorAccount } from "../../providers/vendors/account.ts";
import type { CommandContext } from "../command.ts";

export interface Standing {
  account: VendorAccount;
  isSignedIn: boolean;
  /** Such as "Claude max". */
  plan: string;
  words: string;
}

/** Asks each vendor's program how it is signed in. */
export function standings({ models, signal }: CommandContext): Promise<Standing[]> {
  return Promise.all(VENDOR_NAMES.map((name) => standingOf(new VendorAccount(name, models.providers.deps), signal)));
}

async function standingOf(account: VendorAccount, signal: AbortSignal): Promise<Standing> {
  const { adapter: { plans, npmPackage }, catalog, setup } = account;
  const unusable = (words: string): Standing => ({ account, isSignedIn: false, plan: plans, words });
  if (!account.cli) return unusable(`not installed: npm install -g ${npmPackage}`);
  if (setup.hasOwnProvider) return unusable("set to a provider of your own");
  try {
    const { state, plan } = await account.signIn(signal, "none");
    if (state !== "plan") return unusable(state === "key" ? "signed in with an API key, not a plan" : "not signed in");
    const words = `signed in, ${catalog.isVerified ? "verified" : "unverified"}`;
    return { account, isSignedIn: true, plan: plan ? `${plans} ${plan}` : plans, words };
  } catch (error) {
    signal.throwIfAborted();
    return unusable(messageOf(error));
  }
}
