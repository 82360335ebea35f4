import { join } from "node:path";
import { assetName } from "../../src/release/checksums.ts";
import type { BuildInfo } from "../../src/platform/build_info.ts";
import { compile } from "../build/compile.ts";
import { Failure } from "../build/failure.ts";
import { attempt, run } from "../build/programs.ts";
import { inScratchFolder } from "../build/scratch.ts";
import { writeSelfExtracting, writeWindowsLauncher } from "../build/self_extracting.ts";
import { copyStamped } from "../build/stamp.ts";
import type { Target } from "./targets.ts";

export interface Packed {
  form: "compiled" | "self-extracting";
  /** Only a build for this machine can be. */
  wasStarted: boolean;
}

/** Writes one target's file into `folder`. */
export function packageTarget(
  { name, triple, npm }: Target,
  { root, unstamped, stamp, folder }: { root: string; unstamped: string; stamp: BuildInfo; folder: string },
): Promise<Packed> {
  return inScratchFolder("kolk-target-", async (scratch) => {
    const [bundle, output] = [join(scratch, "bundle"), join(folder, assetName(name))];
    await copyStamped(unstamped, { ...stamp, target: name }, bundle);
    const isCompiled = await compile({ deno: Deno.execPath(), bundle, output, triple }) === "compiled";
    if (!isCompiled) {
      const write = npm.os === "win32" ? writeWindowsLauncher : writeSelfExtracting;
      await write({ deno: await denoFromNpm(npm, root, scratch), bundle, output });
    }
    const wasStarted = name === stamp.target;
    if (wasStarted) await tryOut(output, stamp.version, scratch);
    return { form: isCompiled ? "compiled" : "self-extracting", wasStarted };
  });
}

/** By the lock file, so that its hash vouches for the runtime that is shipped. */
async function denoFromNpm({ os, cpu }: Target["npm"], root: string, scratch: string): Promise<string> {
  for (const name of ["package.json", "package-lock.json"]) await Deno.copyFile(join(root, name), join(scratch, name));
  const platform = [`--os=${os}`, `--cpu=${cpu}`, "--libc=glibc", "--include=optional"];
  const quiet = ["--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"];
  await run("npm", ["ci", ...platform, ...quiet], { cwd: scratch });
  const folder = join(scratch, "node_modules/@deno", `${os}-${cpu}${os === "linux" ? "-glibc" : ""}`);
  const deno = join(folder, os === "win32" ? "deno.exe" : "deno");
  return await Deno.realPath(deno).catch(() => {
    throw new Failure(
      `npm did not install Deno for ${os} on ${cpu}. Check the network, and that npm is 10.2 or later.`,
    );
  });
}

async function tryOut(program: string, version: string, scratch: string): Promise<void> {
  const { stdout, stderr } = await attempt(program, ["--version"], { env: { XDG_CACHE_HOME: scratch } });
  if (stdout !== `kolk ${version}\n`) throw new Failure(`${program} --version failed:\n${stdout}${stderr}`);
}
