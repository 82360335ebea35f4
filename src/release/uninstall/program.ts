import { tmpdir } from "node:os";
import type { Environment } from "../../platform/environment.ts";
import { leftoversOf } from "../../platform/self_replace.ts";
import { basename, join } from "../../platform/paths.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { Installation } from "../installation.ts";
import { HALF_UNPACKED, unpackedBuilds, unpackRoots } from "../unpacked.ts";
import type { UninstallInventory } from "./inventory.ts";

export const STILL_RUNNING = "Another kolk is still running, so nothing was deleted. Close it, and try again.";

/** The program and what it has unpacked. Of a checkout or npm's copy, neither the code nor its Deno is among them. */
export async function findProgram(
  inventory: UninstallInventory,
  installation: Installation,
  env: Environment,
): Promise<void> {
  const ownBuild = installation.kind === "self-extracting" ? installation.unpacked : undefined;
  for (const root of unpackRoots(env)) {
    const builds = await unpackedBuilds(root);
    for (const { path } of builds.filter(({ inUse }) => inUse)) {
      if (path === ownBuild) throw new KolkError(STILL_RUNNING);
      inventory.leave(path, "another kolk is running from it");
    }
    inventory.addEntries(
      root,
      { holds: "the program, unpacked", role: "cache" },
      (name, path) => HALF_UNPACKED.test(name) || builds.some((build) => build.path === path && !build.inUse),
    );
  }
  if (!("path" in installation)) return;
  const { path, calledAs } = installation;
  if (installation.kind === "compiled") {
    inventory.add(join(tmpdir(), `deno-compile-${basename(path)}.cache`), { holds: "compiled code", role: "cache" });
  }
  for (const leftover of leftoversOf(path)) inventory.add(leftover, { holds: "left by an update", role: "cache" });
  inventory.add(path, { holds: "the program", role: "program" });
  // Left alone, it would lead nowhere.
  if (tryOrUndefined(() => Deno.lstatSync(calledAs))?.isSymlink) {
    inventory.list(calledAs, { holds: "a link to the program", role: "program" }, [calledAs]);
  }
}
