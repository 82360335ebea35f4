import { KolkError, messageOf } from "../protocol/errors.ts";
import { namesIn, tryOrUndefined } from "../util/attempt.ts";
import { randomId } from "../util/ids.ts";
import { dirname, join } from "./paths.ts";
import { hasEnded } from "./process_table.ts";

export function statIfExists(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return undefined;
    throw error;
  }
}

/** Returns false only if the path certainly does not exist. */
export function mayExist(path: string): boolean {
  try {
    return statIfExists(path) !== undefined;
  } catch {
    return true;
  }
}

/** A text that differs whenever the file has been changed or replaced. */
export function changeStamp({ size, mtime, ctime, ino }: Deno.FileInfo): string {
  return `${size} ${mtime?.getTime()} ${ctime?.getTime()} ${ino}`;
}

export function writeAll(target: { writeSync(bytes: Uint8Array): number }, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length;) written += target.writeSync(bytes.subarray(written));
}

/**
 * Replaces a file atomically, keeping its mode and owner, so that a crash or a full disk leaves the old one intact.
 * `path` must have its symlinks resolved, or the link itself is replaced.
 */
export function writeAtomically(path: string, content: string | Uint8Array, newFileMode = 0o666): void {
  const old = statIfExists(path);
  Deno.mkdirSync(dirname(path), { recursive: true });
  removeStaleTempFiles(dirname(path));
  const draft = join(dirname(path), `.kolk-${Deno.pid}_${randomId(8)}.tmp`);
  const file = Deno.openSync(draft, { write: true, createNew: true, mode: old ? 0o600 : newFileMode });
  try {
    writeAll(file, typeof content === "string" ? new TextEncoder().encode(content) : content);
    file.syncDataSync();
    if (old) copyOwnerAndMode(old, draft);
    Deno.renameSync(draft, path);
  } catch (error) {
    Deno.removeSync(draft);
    throw error;
  } finally {
    file.close();
  }
}

/** A kolk that is killed during a write leaves its temporary file behind. */
function removeStaleTempFiles(folder: string): void {
  for (const name of namesIn(folder)) {
    const writer = /^\.kolk-(\d+)_\w{8}\.tmp$/.exec(name)?.[1];
    if (writer && hasEnded(Number(writer))) tryOrUndefined(() => Deno.removeSync(join(folder, name)));
  }
}

function copyOwnerAndMode({ uid, gid, mode }: Deno.FileInfo, path: string): void {
  try {
    Deno.chownSync(path, uid, gid);
  } catch {
    // Only root may change the owner. Anyone else becomes the owner, as with any editor.
  }
  if (mode !== null) Deno.chmodSync(path, mode & 0o7777);
}

const HINTS: readonly [RegExp, string][] = [
  [
    /no space left|not enough space|quota exceeded|disk is full|file too large/i,
    "the disk is full. Free some space and try again",
  ],
  [/permission denied|access is denied|not permitted/i, "permission denied. Check its owner and mode"],
  [/read-only file system|readonly database/i, "it is read-only. Use a writable location"],
  [/not a directory|file exists/i, "a part of that path is a file, not a folder. Check the path"],
  [/is a directory/i, "it is a folder. Specify a file"],
  [/used by another process/i, "another program has it open. Close that program and try again"],
  [/no such file|cannot find the (?:file|path)/i, "it does not exist. Check the path"],
];

/** Turns a failed file operation into a one-line error with a hint. `attempt` reads like "write a.txt". */
export function fileError(attempt: string, cause: unknown): KolkError {
  if (cause instanceof KolkError) return cause;
  const message = messageOf(cause).replace(/ \(os error.*/s, "");
  const remedy = HINTS.find(([sign]) => sign.test(message))?.[1] ?? `${message}. Check the path and the disk`;
  return new KolkError(`Cannot ${attempt}: ${remedy}.`, { cause });
}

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
