import { tmpdir } from "node:os";
import type { Paths } from "../../config/paths.ts";
import { type Environment, ON_WINDOWS } from "../../platform/environment.ts";
import { fileError, removeTree } from "../../platform/files.ts";
import { basename, join } from "../../platform/paths.ts";
import { leftoversOf, removeProgram } from "../../platform/self_replace.ts";
import { KolkError } from "../../protocol/errors.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { HALF_UNPACKED, type Installation, unpackedBuilds, unpackRoots } from "../installation.ts";
import { findData, isDataInUse } from "./data.ts";
import { type ForeignPath, type OwnedPath, UninstallInventory } from "./inventory.ts";

export interface UninstallOptions {
  paths: Paths;
  env: Environment;
  installation: Installation;
  keepData: boolean;
}

export interface UninstallPlan {
  toDelete: OwnedPath[];
  kept: OwnedPath[];
  foreign: ForeignPath[];
  folders: string[];
}

export async function planUninstall({ paths, env, installation, keepData }: UninstallOptions): Promise<UninstallPlan> {
  await refuseWhileInUse(paths);
  const inventory = new UninstallInventory();
  await findProgram(inventory, installation, env);
  await findData(inventory, paths);
  const { owned, foreign, folders } = inventory;
  const kept = owned.filter(({ role }) => role === "work" || (keepData && role === "data"));
  return {
    toDelete: owned.filter((entry) => !kept.includes(entry)),
    kept,
    foreign,
    folders: [...folders].filter((folder) => !kept.some(({ path }) => path === folder)),
  };
}

export async function refuseWhileInUse(paths: Paths): Promise<void> {
  if (await isDataInUse(paths)) throw new KolkError(STILL_RUNNING);
}

/** Returns the failures. The executable is deleted only if everything else was, so that the user can try again. */
export async function uninstall({ toDelete, folders }: UninstallPlan): Promise<string[]> {
  const failures: string[] = [];
  const partsOf = (isProgram: boolean): string[] =>
    toDelete.filter(({ role }) => (role === "program") === isProgram).flatMap(({ targets }) => targets);
  const removeEach = async (paths: string[], remove: (path: string) => unknown): Promise<void> => {
    for (const path of paths) {
      try {
        await remove(path);
      } catch (error) {
        if (!(error instanceof Deno.errors.NotFound)) failures.push(fileError(`delete ${path}`, error).message);
      }
    }
  };
  await removeEach(partsOf(false), removeTree);
  // Innermost folders go first. Removing a folder that is not empty fails harmlessly.
  for (const folder of folders.toSorted((a, b) => b.length - a.length)) {
    tryOrUndefined(() => Deno.lstatSync(folder).isDirectory && Deno.removeSync(folder));
  }
  if (!failures.length) await removeEach(partsOf(true), removeProgram);
  return failures;
}

const STILL_RUNNING = "Another kolk is still running, so nothing was deleted. Close it, and try again.";

/** Finds the executable and its unpacked builds. The code of a checkout or an npm install is never included. */
async function findProgram(inventory: UninstallInventory, installation: Installation, env: Environment): Promise<void> {
  const ownBuild = installation.kind === "self-extracting" ? installation.unpacked : undefined;
  for (const root of unpackRoots(env)) {
    const builds = await unpackedBuilds(root);
    for (const { path } of builds.filter(({ inUse }) => inUse)) {
      // On Windows this process locks its own build, which the launcher deletes afterwards.
      if (path === ownBuild && ON_WINDOWS) continue;
      if (path === ownBuild) throw new KolkError(STILL_RUNNING);
      inventory.leave(path, "another kolk is running from it");
    }
    inventory.addEntries(
      root,
      { description: "the program, unpacked", role: "cache" },
      (name, path) => HALF_UNPACKED.test(name) || builds.some((build) => build.path === path && !build.inUse),
    );
  }
  if (!("path" in installation)) return;
  const { path, calledAs } = installation;
  if (installation.kind === "compiled") {
    inventory.add(join(tmpdir(), `deno-compile-${basename(path)}.cache`), {
      description: "compiled code",
      role: "cache",
    });
  }
  for (const leftover of leftoversOf(path)) {
    inventory.add(leftover, { description: "left by an update", role: "cache" });
  }
  inventory.add(path, { description: "the program", role: "program" });
  // The symlink would otherwise be left dangling.
  if (tryOrUndefined(() => Deno.lstatSync(calledAs))?.isSymlink) {
    inventory.list(calledAs, { description: "a link to the program", role: "program" }, [calledAs]);
  }
}
