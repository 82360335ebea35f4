import { KolkError } from "../protocol/errors.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { sleep } from "../util/time.ts";
import { fileError } from "./files.ts";

const POLL_MS = 20;
const POLLS = 500;

export interface Lock {
  release(): void;
}

/** Takes an OS file lock, which a crash releases and sleep does not. Returns undefined if it is already held. */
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

/** Waits for a shared lock, which any number of processes may hold at once. */
export async function lockShared(path: string): Promise<Lock> {
  const file = Deno.openSync(path, { create: true, write: true, mode: 0o600 });
  if (!file.tryLockSync(false)) await file.lock(false);
  return { release: () => release(file) };
}

/** Guards a read-modify-write of a file, so that no process overwrites another's update. */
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
  throw new KolkError(`${path} is locked by another kolk. Wait for it or stop it, then try again.`);
}

/** Closing is not enough, because a forked child shares the descriptor until it calls exec. */
function release(file: Deno.FsFile): void {
  // Windows may refuse to unlock, as for a lock that was never granted. Closing is enough there.
  tryOrUndefined(() => file.unlockSync());
  file.close();
}
