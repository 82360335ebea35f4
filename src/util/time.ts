/** Rejects with the signal's reason as soon as it aborts. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export type Sleep = (ms: number, signal?: AbortSignal) => Promise<void>;

export const sleep: Sleep = async (ms, signal) => {
  await within(ms, new Promise(() => {}), signal);
};

/** The longest delay that a timer takes; a longer one would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Avoids `setTimeout`, whose first call loads Node's timers and so slows the launch. */
export function startTimer(ms: number, action: () => void): () => void {
  const timer = AbortSignal.timeout(ms > 0 ? Math.min(ms, LONGEST_TIMER_MS) : 0);
  const fire = (): void => action();
  timer.addEventListener("abort", fire);
  return () => timer.removeEventListener("abort", fire);
}

/** The work's result, or undefined if it takes longer than `ms`. */
export async function within<T>(ms: number, work: Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
  const late = Promise.withResolvers<undefined>();
  const cancel = startTimer(ms, () => late.resolve(undefined));
  try {
    const first = Promise.race([work, late.promise]);
    return await (signal ? abortable(first, signal) : first);
  } finally {
    cancel();
  }
}

/** For waits that a test must not sit through. */
export interface Clock {
  now(): number;
  sleep: Sleep;
}

export const WALL_CLOCK: Clock = { now: Date.now, sleep };

/** As the user's clock shows it, with the date unless that is today. */
export function timeOfDay(at: number, now: number): string {
  const [then, today] = [new Date(at), new Date(now)];
  const date = then.toDateString() === today.toDateString() ? "" : `${then.toDateString().slice(4, 10)} `;
  return date + then.toTimeString().slice(0, 5);
}

/** The date and the minute, as the user's clock shows them. */
export function localTime(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}
