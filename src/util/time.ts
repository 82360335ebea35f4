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

/** A timer with a longer delay would fire immediately. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Avoids `setTimeout`, whose first call loads Node's timers and so slows the launch. */
export function startTimer(ms: number, action: () => void): () => void {
  const timer = AbortSignal.timeout(ms > 0 ? Math.min(ms, MAX_TIMER_MS) : 0);
  const fire = (): void => action();
  timer.addEventListener("abort", fire);
  return () => timer.removeEventListener("abort", fire);
}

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

/** Lets tests skip real waits. */
export interface Clock {
  now(): number;
  sleep: Sleep;
}

export const WALL_CLOCK: Clock = { now: Date.now, sleep };

/** Formats a local time, with the date unless it is today. */
export function timeOfDay(at: number, now: number): string {
  const [then, today] = [new Date(at), new Date(now)];
  const date = then.toDateString() === today.toDateString() ? "" : `${then.toDateString().slice(4, 10)} `;
  return date + then.toTimeString().slice(0, 5);
}

export function localTime(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

/** As in 2027-01-31. */
export function localDate(at: number): string {
  return localTime(at).slice(0, 10);
}

/** Measures the time since its creation, apart from waits that it is told about. */
export class Stopwatch {
  #start = performance.now();

  get elapsedMs(): number {
    return Math.round(performance.now() - this.#start);
  }

  async excluding<T>(wait: () => Promise<T>): Promise<T> {
    const began = performance.now();
    try {
      return await wait();
    } finally {
      this.#start += performance.now() - began;
    }
  }
}
