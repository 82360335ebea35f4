import { statfsSync } from "node:fs";
import { dirname } from "./paths.ts";
import { tryOrUndefined } from "../util/attempt.ts";

/** The free bytes on the disk that holds this path, or would hold it. */
export function freeDisk(path: string): number | undefined {
  const disk = tryOrUndefined(() => statfsSync(path));
  if (disk) return disk.bavail * disk.bsize;
  return dirname(path) === path ? undefined : freeDisk(dirname(path));
}

/** What a file takes on its disk, which for a download in progress is less than its length. */
export function bytesOnDisk(path: string): number {
  const file = tryOrUndefined(() => Deno.statSync(path));
  return file ? Math.min(file.size, (file.blocks ?? Infinity) * 512) : 0;
}
