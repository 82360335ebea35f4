import { findPaths, type Paths } from "../config/paths.ts";
import { CredentialsFile } from "../providers/keys/credentials_file.ts";
import { Keychain } from "../providers/keys/keychain.ts";
import { type Installation, thisInstallation } from "../release/installation.ts";
import { planUninstall, refuseWhileInUse, uninstall, type UninstallPlan } from "../release/uninstall/uninstall.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import type { HostOptions } from "./host.ts";

export interface Uninstallation extends Omit<UninstallPlan, "folders"> {
  installation: Installation;
  /** The accounts of the keys that will be deleted from the keychain of macOS. */
  keychainItems: string[];
  /** Deletes exactly what was listed. Returns one line for each failure. */
  execute(): Promise<string[]>;
}

/** Finds what uninstalling would delete. It opens no store and makes no folder, and broken settings do not stop it. */
export async function prepareUninstall(
  { env, cwd, addresses = {}, keepData }: Pick<HostOptions, "env" | "cwd" | "addresses"> & { keepData: boolean },
  installation = thisInstallation(),
): Promise<Uninstallation> {
  const paths = findPaths(env, cwd);
  const plan = await planUninstall({ paths, env, installation, keepData });
  // A home that was copied from a Mac names items that this machine does not have.
  const keychain = tryOrUndefined(() => new Keychain({ env, paths, addresses }, new AbortController().signal));
  const keychainItems = keychain && !keepData ? keychainItemsOf(paths) : [];
  return {
    ...plan,
    installation,
    keychainItems,
    async execute(): Promise<string[]> {
      await refuseWhileInUse(paths);
      // These go first, because only credentials.json lists them.
      for (const account of keychainItems) await keychain?.remove(account);
      return await uninstall(plan);
    },
  };
}

function keychainItemsOf(paths: Paths): string[] {
  const entries = tryOrUndefined(() => [...new CredentialsFile(paths).entries().values()]) ?? [];
  return entries.flatMap((entry) => entry.backend === "keychain" ? entry.account : []);
}
