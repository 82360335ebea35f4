import { KolkError } from "../protocol/errors.ts";
import { fileError } from "./files.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { sleep } from "../util/time.ts";

const POLL_MS = 20;
const POLLS = 500;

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

/** For reading, changing and replacing a file, so that no process undoes what another has just written. */
export async function whileLocked<T>(path: string, change: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
  const lock = await waitFor(path, signal);
  try {
    return await change();
  } catch (error) {
    throw fileError(`write ${path}`, error);
  } finally {
    lock.release();
  }
}

async function waitFor(path: string, signal?: AbortSignal): Promise<Lock> {
  for (let polls = 0; polls < POLLS; polls++) {
    try {
      const lock = tryLock(`${path}.lock`);
      if (lock) return lock;
    } catch (error) {
      throw fileError(`lock ${path}`, error);
    }
    await sleep(POLL_MS, signal);
  }
  throw new KolkError(`Another kolk keeps ${path} locked. Let it go on or end it, then try again.`);
}

/** Closing is not enough: a child that is being started shares the file until it runs its program. */
function release(file: Deno.FsFile): void {
  // Windows may refuse, as for a lock that was not granted. There, closing is enough.
  tryOrUndefined(() => file.unlockSync());
  file.close();
}
