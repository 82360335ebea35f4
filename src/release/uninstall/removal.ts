import type { Paths } from "../../config/paths.ts";
import type { Environment } from "../../platform/environment.ts";
import { fileError, removeTree } from "../../platform/files.ts";
import { removeProgram } from "../../platform/self_replace.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { Installation } from "../installation.ts";
import { findData, isDataInUse } from "./data.ts";
import { type Belonging, type Stranger, UninstallInventory } from "./inventory.ts";
import { findProgram, STILL_RUNNING } from "./program.ts";

export interface RemovalParts {
  paths: Paths;
  env: Environment;
  installation: Installation;
  keepData: boolean;
}

export interface RemovalPlan {
  doomed: Belonging[];
  kept: Belonging[];
  strangers: Stranger[];
  folders: string[];
}

/** Only looks. */
export async function planRemoval({ paths, env, installation, keepData }: RemovalParts): Promise<RemovalPlan> {
  await refuseWhileInUse(paths);
  const inventory = new UninstallInventory();
  await findProgram(inventory, installation, env);
  await findData(inventory, paths);
  const { belongings, strangers, folders } = inventory;
  const kept = belongings.filter(({ role }) => role === "work" || (keepData && role === "data"));
  return {
    doomed: belongings.filter((belonging) => !kept.includes(belonging)),
    kept,
    strangers,
    folders: [...folders].filter((folder) => !kept.some(({ path }) => path === folder)),
  };
}

export async function refuseWhileInUse(paths: Paths): Promise<void> {
  if (await isDataInUse(paths)) throw new KolkError(STILL_RUNNING);
}

/** Gives what went wrong, a line each. The program stays unless all else has gone, so that it can be run again. */
export async function carryOut({ doomed, folders }: RemovalPlan): Promise<string[]> {
  const failures: string[] = [];
  const partsOf = (isProgram: boolean): string[] =>
    doomed.filter(({ role }) => (role === "program") === isProgram).flatMap(({ parts }) => parts);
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
  // The innermost first. One that is not empty refuses, and a link is not a folder.
  for (const folder of folders.toSorted((a, b) => b.length - a.length)) {
    tryOrUndefined(() => Deno.lstatSync(folder).isDirectory && Deno.removeSync(folder));
  }
  if (!failures.length) await removeEach(partsOf(true), removeProgram);
  return failures;
}
