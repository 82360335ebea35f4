export interface Lock {
  release(): void;
}

/** Takes the system's lock on a file, which a crash frees and sleep does not. Undefined when it is taken. */
export function tryLock(path: string): Lock | undefined {
  const file = Deno.openSync(path, { create: true, write: true, mode: 0o600 });
  if (file.tryLockSync(true)) return { release: () => release(file) };
  file.close();
  return undefined;
}

export function isLocked(path: string): boolean {
  let file: Deno.FsFile;
  try {
    file = Deno.openSync(path);
  } catch {
    return false;
  }
  const free = file.tryLockSync(false);
  release(file);
  return !free;
}

/** Waits until nobody holds the lock alone. Any number may hold it in this way. */
export async function lockShared(path: string): Promise<Lock> {
  const file = Deno.openSync(path, { create: true, write: true, mode: 0o600 });
  if (!file.tryLockSync(false)) await file.lock(false);
  return { release: () => release(file) };
}

/** Closing is not enough: a child that is being started shares the file until it runs its program. */
function release(file: Deno.FsFile): void {
  file.unlockSync();
  file.close();
}
