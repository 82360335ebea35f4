import { join } from "node:path";
import type { Context } from "./context.ts";

/** Lets one process at a time do a job, and has the others wait. A crash frees the lock. */
export async function exclusively<T>(job: string, { folders, log }: Context, work: () => Promise<T>): Promise<T> {
  await Deno.mkdir(folders.root, { recursive: true });
  using lock = await Deno.open(join(folders.root, `${job}.lock`), { create: true, write: true });
  if (!lock.tryLockSync(true)) {
    log(`Waiting for another setup in ${folders.root}.`);
    await lock.lock(true);
  }
  return await work();
}
