import { join } from "node:path";
import { BUILD, type BuildInfo } from "../../src/platform/build_info.ts";
import { Failure } from "./failure.ts";
import { attempt } from "./programs.ts";

/** A release records its public key in this file of the checkout. */
export const PUBLIC_KEY_FILE = "release.pub";

/** As in src/platform/build_info.ts. */
const PLACEHOLDER = "KOLK_STAMP";

/** The stamp of a build for this machine, without a key. Its date is the commit's, so that building twice gives the same. */
export async function stampOf(root: string): Promise<BuildInfo> {
  // A copy without its history may lie within some other repository.
  const git = async (...args: string[]): Promise<string> =>
    (await attempt("git", ["--git-dir=.git", ...args], { cwd: root })).stdout.trim();
  const [commit, date] = (await git("log", "-1", "--no-show-signature", "--format=%h %cs")).split(" ");
  const isDirty = await git("status", "--porcelain", "--", `:!${PUBLIC_KEY_FILE}`);
  return { ...BUILD, commit: commit ? `${commit}${isDirty ? "-dirty" : ""}` : undefined, date };
}

/** Copies a bundle to `folder`, with the stamp written in. */
export async function copyStamped(bundle: string, stamp: BuildInfo, folder: string): Promise<void> {
  await Deno.mkdir(folder, { recursive: true });
  let isStamped = false;
  for await (const { name } of Deno.readDir(bundle)) {
    const code = await Deno.readTextFile(join(bundle, name));
    isStamped ||= code.includes(PLACEHOLDER);
    await Deno.writeTextFile(join(folder, name), code.replaceAll(PLACEHOLDER, () => `(${JSON.stringify(stamp)})`));
  }
  if (!isStamped) throw new Failure(`The bundle has no ${PLACEHOLDER} to replace. See src/platform/build_info.ts.`);
}
