// The folders that must exist before commands are confined, since they could not make them.
import type { Environment } from "../environment.ts";
import { fileError, removeTree } from "../files.ts";
import { existingPath, isAbsolute } from "../paths.ts";
import { tryOrUndefined } from "../../util/attempt.ts";

/** Makes a folder that only this user can open, and gives its real path. */
export function makePrivateTemp({ TMPDIR = "" }: Environment): string {
  const dir = isAbsolute(TMPDIR) ? TMPDIR : "/tmp";
  try {
    const folder = existingPath(Deno.makeTempDirSync({ dir, prefix: "kolk-sandbox-" }));
    Deno.chmodSync(folder, 0o700);
    return folder;
  } catch (error) {
    throw fileError(`make the sandbox's temp folder in ${dir} (TMPDIR)`, error);
  }
}

export function removeTemp(folder: string): Promise<void> {
  return removeTree(folder).catch(() => {});
}

/** One that cannot be made is left to fail in the tool that wants it. */
export function makeCaches(folders: readonly string[]): void {
  for (const folder of folders) tryOrUndefined(() => Deno.mkdirSync(folder, { recursive: true }));
}
