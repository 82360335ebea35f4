// Work on a file, or a folder with all that is in it. No link is followed.
import { join } from "./paths.ts";
import { namesIn, tryOrUndefined } from "../util/attempt.ts";

export async function removeTree(path: string): Promise<void> {
  const remove = (): Promise<void> => Deno.remove(path, { recursive: true });
  await remove().catch(() => makeWritable(path).then(remove));
}

/** Some tools, such as Go, leave folders that are read-only. */
async function makeWritable(folder: string): Promise<void> {
  if (!(await Deno.lstat(folder)).isDirectory) return;
  await Deno.chmod(folder, 0o700);
  for await (const { name, isDirectory } of Deno.readDir(folder)) {
    if (isDirectory) await makeWritable(join(folder, name));
  }
}

export function bytesOfTree(path: string): number {
  const info = tryOrUndefined(() => Deno.lstatSync(path));
  if (!info?.isDirectory) return info?.size ?? 0;
  return namesIn(path).reduce((sum, name) => sum + bytesOfTree(join(path, name)), 0);
}
