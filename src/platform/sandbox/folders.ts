import { tryOrUndefined } from "../../util/attempt.ts";
import type { Environment } from "../environment.ts";
import { fileError, removeTree } from "../files.ts";
import { existingPath, isAbsolute } from "../paths.ts";

/** Creates a private temporary folder, which a sandboxed command could not do, and returns its real path. */
export function makePrivateTemp({ TMPDIR = "" }: Environment, purpose = "sandbox"): string {
  const dir = isAbsolute(TMPDIR) ? TMPDIR : "/tmp";
  try {
    const folder = existingPath(Deno.makeTempDirSync({ dir, prefix: `kolk-${purpose}-` }));
    Deno.chmodSync(folder, 0o700);
    return folder;
  } catch (error) {
    throw fileError(`create the ${purpose}'s temp folder in ${dir} (TMPDIR)`, error);
  }
}

export function removeTemp(folder: string): Promise<void> {
  return removeTree(folder).catch(() => {});
}

export function makeCaches(folders: readonly string[]): void {
  for (const folder of folders) tryOrUndefined(() => Deno.mkdirSync(folder, { recursive: true }));
}
