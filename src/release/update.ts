import { createHash } from "node:crypto";
import type { BuildInfo } from "../platform/build_info.ts";
import { capture } from "../platform/capture.ts";
import type { Environment } from "../platform/environment.ts";
import { fileError, writeAll } from "../platform/files.ts";
import { dirname } from "../platform/paths.ts";
import { leftoversOf, replaceProgram, siblingOf } from "../platform/self_replace.ts";
import { KolkError } from "../protocol/errors.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { formatSize } from "../util/text.ts";
import { assetName, type Checksums, CHECKSUMS_FILE, verifyChecksums } from "./checksums.ts";
import type { Installation } from "./installation.ts";
import { ReleaseSite } from "./release_site.ts";

const MAX_CHECKSUM_BYTES = 100_000;
const MAX_PROGRAM_BYTES = 500_000_000;
/** A first start may have to unpack the program or wait for a virus scanner. */
const START_LIMIT_MS = 120_000;

export interface UpdateDeps {
  build: BuildInfo;
  installation: Installation;
  env: Environment;
  signal: AbortSignal;
  progress(text: string): void;
}

/** Installs or checks for the latest release, and returns a message. The caller must not run two at once. */
export async function update(action: "install" | "check", deps: UpdateDeps): Promise<string> {
  const { build, installation, env, signal } = deps;
  if (installation.kind === "npm") {
    return "npm manages this kolk, so nothing was changed. To update it, run: npm install -g <its newer tarball or git URL>";
  }
  if (installation.kind === "checkout") {
    return "This kolk runs from a checkout, so nothing was changed. To update it, run: git pull";
  }
  if (!build.publicKey) {
    throw new KolkError(
      "This build cannot update itself, because it has no key to verify releases. Build it again, or install a release.",
    );
  }
  const site = new ReleaseSite(env.KOLK_RELEASE_URL?.trim() || build.releaseUrl || refuseWithoutSite(), signal);
  const release = await newestRelease(site, build.publicKey);
  // Another session may have replaced the file since this one started.
  const installed = await versionOf(installation.path, deps);
  if (!installed) {
    throw new KolkError(
      `${installation.path} does not appear to be kolk, so it was not replaced. Run the release's installer instead.`,
    );
  }
  const order = compareVersions(release.version, installed);
  if (order < 0) {
    throw new KolkError(
      `${site.name} offers kolk ${release.version}, which is older than your ${installed}, so it was not installed. ` +
        "To downgrade, run that release's installer.",
    );
  }
  if (order === 0) {
    return `kolk ${installed} is the newest release.${installed === build.version ? "" : " Restart kolk to use it."}`;
  }
  if (!release.files.has(assetName(build.target))) {
    throw new KolkError(`kolk ${release.version} has no build for ${build.target}. Stay on ${installed} for now.`);
  }
  if (action === "check") {
    return `kolk ${release.version} is available (you have ${installed}). Run /update to install it.`;
  }
  await install(site, release, installation.path, deps);
  return `Updated ${installation.path} from ${installed} to ${release.version}. Restart kolk to use it.`;
}

function refuseWithoutSite(): never {
  throw new KolkError(
    "This build of kolk has no release URL. Set KOLK_RELEASE_URL to the folder that has " +
      `${CHECKSUMS_FILE}, or build again from a newer checkout.`,
  );
}

async function newestRelease(site: ReleaseSite, publicKey: string): Promise<Checksums> {
  const release = await verifyChecksums(await site.text(CHECKSUMS_FILE, MAX_CHECKSUM_BYTES), publicKey);
  if (!release) {
    // The installers recognize a compiled kolk by the text "signature by kolk's release key". Do not reword it.
    throw new KolkError(
      `${site.name}${CHECKSUMS_FILE} does not have a valid signature by kolk's release key, so nothing was changed. ` +
        "Check that address, and notify its publisher.",
    );
  }
  if (isVersion(release.version)) return release;
  throw new KolkError(`This kolk cannot tell whether ${release.version} is newer. Run that release's installer.`);
}

async function install(site: ReleaseSite, release: Checksums, program: string, deps: UpdateDeps): Promise<void> {
  const asset = assetName(deps.build.target);
  const draft = siblingOf(program, "new");
  for (const leftover of leftoversOf(program)) tryOrUndefined(() => Deno.removeSync(leftover));
  try {
    if (await download(site, asset, draft, deps) !== release.files.get(asset)) {
      throw new KolkError(
        `${site.name}${asset} does not match its signed checksum, so nothing was changed. ` +
          "Try again; if it keeps failing, notify the publisher.",
      );
    }
    Deno.chmodSync(draft, (Deno.statSync(program).mode ?? 0o755) & 0o777);
    deps.progress(`Verifying kolk ${release.version}`);
    if (await versionOf(draft, deps) !== release.version) {
      throw new KolkError(
        `kolk ${release.version} does not start on this machine, so nothing was changed. ` +
          "If the disk is nearly full, free some space and try again.",
      );
    }
    replaceProgram(program, draft);
  } catch (error) {
    tryOrUndefined(() => Deno.removeSync(draft));
    deps.signal.throwIfAborted();
    throw fileError(`install the new kolk in ${dirname(program)}, so the old one was kept`, error);
  }
}

async function download(site: ReleaseSite, asset: string, path: string, { progress }: UpdateDeps): Promise<string> {
  using file = Deno.openSync(path, { write: true, createNew: true, mode: 0o600 });
  const hash = createHash("sha256");
  let received = 0;
  let shownTenth: number | undefined;
  for await (const { bytes, total } of site.read(asset, MAX_PROGRAM_BYTES)) {
    writeAll(file, bytes);
    hash.update(bytes);
    received += bytes.length;
    const tenth = total && Math.floor(10 * received / total);
    if (tenth !== shownTenth) {
      progress(`Downloading ${asset}${total ? `: ${10 * tenth}% of ${formatSize(total)}` : ""}`);
    }
    shownTenth = tenth;
  }
  await file.sync();
  return hash.digest("hex");
}

async function versionOf(program: string, { env, signal }: UpdateDeps): Promise<string | undefined> {
  const limit = AbortSignal.any([signal, AbortSignal.timeout(START_LIMIT_MS)]);
  const output = await capture(program, ["--version"], { env, signal: limit });
  signal.throwIfAborted();
  return /^kolk (\S+)/.exec(output ?? "")?.[1];
}

const VERSION = /^(\d+\.\d+\.\d+)(?:-([0-9a-z]+(?:\.[0-9a-z]+)*))?$/;

/** Accepts forms such as 1.2.3 and 1.2.3-rc.1. */
export function isVersion(text: string): boolean {
  return VERSION.test(text);
}

/** Returns a negative number if `a` is older. A pre-release is older than its release. */
export function compareVersions(a: string, b: string): number {
  const [[aMain = "", aTag], [bMain = "", bTag]] = [a.split("-"), b.split("-")];
  const { compare } = new Intl.Collator("en", { numeric: true });
  return compare(aMain, bMain) || (aTag && bTag ? compare(aTag, bTag) : Number(!aTag) - Number(!bTag));
}
