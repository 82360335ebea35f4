import type { Clock } from "../../util/time.ts";
import type { Limit } from "../../protocol/limit.ts";
import { liftsAt } from "../../providers/limits.ts";

/** A timer stands still while a laptop sleeps, so the clock is looked at this often. */
const LOOK_MS = 30_000;

/** Resolves once the time has come and `hasLifted` agrees. That never asks a model, so the wait costs nothing. */
export async function waitForLift(
  { limit, misses }: { limit: Limit; misses: number },
  first: number,
  hasLifted: () => Promise<boolean>,
  { now, sleep }: Clock,
  signal: AbortSignal,
): Promise<void> {
  for (let until = first;; until = liftsAt(limit, ++misses, now()) ?? Infinity) {
    while (now() < until) await sleep(Math.min(until - now(), LOOK_MS), signal);
    const lifted = await hasLifted().catch(() => false);
    signal.throwIfAborted();
    if (lifted) return;
  }
}
