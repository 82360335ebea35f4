import { join } from "node:path";
import { fileError, mayExist } from "../../src/platform/files.ts";
import { tryOrUndefined } from "../../src/util/attempt.ts";
import { formatSize } from "../../src/util/text.ts";
import { assetName, CHECKSUMS_FILE } from "../../src/release/checksums.ts";
import { writeBundle } from "../build/bundle.ts";
import { Failure } from "../build/failure.ts";
import { inScratchFolder } from "../build/scratch.ts";
import { PUBLIC_KEY_FILE, stampOf } from "../build/stamp.ts";
import { INSTALLERS, writeInstallers } from "./installers.ts";
import type { ReleaseOptions } from "./options.ts";
import { packageTarget } from "./package_target.ts";
import { Signer } from "./signer.ts";
import { TARGETS } from "./targets.ts";

/** Builds and signs a release. Nothing in its folder is touched until all of it is ready. */
export async function release(root: string, options: ReleaseOptions, log: (line: string) => void): Promise<void> {
  const { version, url, targets } = options;
  const signer = await signerFor(root, options, log);
  await Deno.mkdir(options.folder, { recursive: true }).catch((error) => {
    throw new Failure(fileError(`make ${options.folder}`, error).message);
  });
  const stamp = { ...await stampOf(root), version, releaseUrl: url, publicKey: signer.publicKey };
  await inScratchFolder("kolk-release-", async (scratch) => {
    const [unstamped, folder] = [join(scratch, "bundle"), join(scratch, "release")];
    await Deno.mkdir(folder);
    await writeBundle(root, unstamped);
    const names: string[] = [];
    for (const target of targets) {
      const name = assetName(target.name);
      const packed = await packageTarget(target, { root, unstamped, stamp, folder });
      const size = formatSize((await Deno.stat(join(folder, name))).size);
      log(`${name}: ${packed.form}, ${size}, ${packed.wasStarted ? "starts here" : "UNTESTED: it cannot run here"}`);
      names.push(name);
    }
    await writeInstallers(root, stamp, folder);
    await signer.sign(folder, version, [...names, ...INSTALLERS]);
    await publish(folder, [...names, ...INSTALLERS], options.folder);
  });
  log(`kolk ${version} is in ${options.folder}, signed by ${signer.publicKey}.`);
  if (!url) log("The release has no URL (--url), so its installers and /update need KOLK_RELEASE_URL.");
  if (stamp.commit?.endsWith("-dirty")) log("The release includes uncommitted changes.");
  if (options.isRecorded) await Deno.writeTextFile(join(root, PUBLIC_KEY_FILE), `${signer.publicKey}\n`);
}

/** Installed copies trust only the key that they were built with, so a release must not change it by accident. */
export async function signerFor(
  root: string,
  { keyFile, mayCreateKey, isRecorded }: Pick<ReleaseOptions, "keyFile" | "mayCreateKey" | "isRecorded">,
  log: (line: string) => void,
): Promise<Signer> {
  const recorded = isRecorded && tryOrUndefined(() => Deno.readTextFileSync(join(root, PUBLIC_KEY_FILE)).trim());
  if (mayCreateKey && !recorded && !mayExist(keyFile)) {
    await Signer.createKey(keyFile);
    log(`Created the release key ${keyFile}. Back it up: installed copies will accept no other.`);
  }
  const signer = mayExist(keyFile) || !recorded ? await Signer.open(keyFile) : undefined;
  if (signer && (!recorded || recorded === signer.publicKey)) return signer;
  throw new Failure(
    `${keyFile} is not the key in ${PUBLIC_KEY_FILE}, so /update in earlier builds would refuse this release. ` +
      `Pass that key with --key, or delete ${PUBLIC_KEY_FILE} to change it.`,
  );
}

/** Takes the place of an earlier release there, and spares whatever else the folder has. */
async function publish(from: string, names: string[], to: string): Promise<void> {
  for (const name of [CHECKSUMS_FILE, ...TARGETS.map((target) => assetName(target.name))]) {
    await Deno.remove(join(to, name)).catch(() => {});
  }
  for (const name of [...names, CHECKSUMS_FILE]) await Deno.copyFile(join(from, name), join(to, name));
}
