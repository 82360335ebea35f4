/** A server, and how many tasks it runs at once. */
export interface LimitedHost {
  readonly concurrency: number;
}

export interface Permit<Endpoint> {
  endpoint: Endpoint;
  release(): void;
}

interface Waiter<Endpoint> {
  options(): readonly Endpoint[];
  settle(permit: Permit<Endpoint> | undefined): void;
}

/** Limits concurrent tasks per machine, in FIFO order. A waiting task does not block tasks for other machines. */
export class ConcurrencyLimiter<Endpoint extends { machine: LimitedHost }> {
  readonly #inUse = new Map<LimitedHost, number>();
  readonly #waiting = new Set<Waiter<Endpoint>>();

  /** Calls `options` again at each release, because machines can go down. Returns undefined once it is empty. */
  acquire(options: () => readonly Endpoint[], signal: AbortSignal): Promise<Permit<Endpoint> | undefined> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => {
        this.#waiting.delete(waiter);
        reject(signal.reason);
      };
      const waiter: Waiter<Endpoint> = {
        // Another abort listener may release a permit before `leave` has run.
        options: () => signal.aborted ? [] : options(),
        settle(permit): void {
          signal.removeEventListener("abort", leave);
          if (signal.aborted) reject(signal.reason);
          else resolve(permit);
        },
      };
      signal.addEventListener("abort", leave, { once: true });
      this.#waiting.add(waiter);
      this.#dispatch();
    });
  }

  #dispatch(): void {
    for (const waiter of this.#waiting) {
      const options = waiter.options();
      const [emptiest] = options.filter((endpoint) => this.#load(endpoint) < 1).sort((a, b) =>
        this.#load(a) - this.#load(b)
      );
      if (options.length && !emptiest) continue;
      this.#waiting.delete(waiter);
      waiter.settle(emptiest && this.#occupy(emptiest));
    }
  }

  #load({ machine }: Endpoint): number {
    return (this.#inUse.get(machine) ?? 0) / machine.concurrency;
  }

  #occupy(endpoint: Endpoint): Permit<Endpoint> {
    const count = (change: number): unknown =>
      this.#inUse.set(endpoint.machine, (this.#inUse.get(endpoint.machine) ?? 0) + change);
    let isHeld = true;
    count(1);
    return {
      endpoint,
      release: () => {
        if (!isHeld) return;
        isHeld = false;
        count(-1);
        this.#dispatch();
      },
    };
  }
}
