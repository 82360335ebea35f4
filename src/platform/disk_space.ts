import { statfsSync } from "node:fs";
import { tryOrUndefined } from "../util/attempt.ts";
import { dirname } from "./paths.ts";

export function freeDisk(path: string): number | undefined {
  const disk = tryOrUndefined(() => statfsSync(path));
  if (disk) return disk.bavail * disk.bsize;
  return dirname(path) === path ? undefined : freeDisk(dirname(path));
}

/** Returns the allocated size, which for a download in progress is less than the file's length. */
export function bytesOnDisk(path: string): number {
  const file = tryOrUndefined(() => Deno.statSync(path));
  return file ? Math.min(file.size, (file.blocks ?? Infinity) * 512) : 0;
}
