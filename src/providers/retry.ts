import type { Sleep } from "../util/time.ts";
import { type Fault, MAX_RETRY_WAIT_MS, ProviderError } from "./errors.ts";

const BACKOFF_MS = [500, 1500, 4000];
const WHILE_LOADING = { everyMs: 5000, times: 36 };
const RETRYABLE: readonly Fault[] = ["unreachable", "transient", "rate_limit"];

function retryDelay(error: ProviderError, failures: number): number | undefined {
  if (error.fault === "loading") return failures <= WHILE_LOADING.times ? WHILE_LOADING.everyMs : undefined;
  const backoff = BACKOFF_MS[failures - 1];
  if (backoff === undefined || !RETRYABLE.includes(error.fault)) return undefined;
  const wait = error.retryAfterMs ?? backoff;
  return wait <= MAX_RETRY_WAIT_MS ? wait : undefined;
}

export async function withRetries<T>(
  attempt: () => Promise<T>,
  options: { signal: AbortSignal; sleep: Sleep; onRetry(error: ProviderError, waitMs: number): void },
): Promise<T> {
  for (let failures = 1;; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      const wait = retryDelay(error, failures);
      if (wait === undefined) throw error;
      options.onRetry(error, wait);
      await options.sleep(wait, options.signal);
    }
  }
}

export function retryNotice({ message }: ProviderError, waitMs: number): string {
  return `${message.split(". ")[0]}. Trying again in ${Math.ceil(waitMs / 100) / 10} s.`;
}
