// Several scripted servers as named endpoints, and a clock that moves only when a test says so.
import type { Clock } from "../../src/util/time.ts";
import type { SessionOptions } from "../../src/session/options.ts";
import { type Scratch, until } from "../support/scratch.ts";
import { fail, say, type Script, ScriptedModel } from "../support/scripted_model.ts";

export { run, warnings } from "../context/support.ts";

export const HOUR = 3_600_000;
export const quota = (seconds = 7200) => fail(429, "You exceeded your current quota", { "retry-after": `${seconds}` });
export const full = () => fail(429, "Too many requests", { "retry-after": "300" });

export class FakeClock implements Clock {
  #now = Date.UTC(2027, 0, 5, 12);
  #sleepers = new Set<{ until: number; wake(): void }>();

  now = () => this.#now;

  /** The pauses between a request's retries pass at once. */
  sleep = (ms: number, signal?: AbortSignal) =>
    new Promise<void>((wake, reject) => {
      signal?.throwIfAborted();
      if (ms <= 4000) return this.#now += ms, void setTimeout(wake);
      const sleeper = { until: this.#now + ms, wake };
      this.#sleepers.add(sleeper);
      signal?.addEventListener("abort", () => (this.#sleepers.delete(sleeper), reject(signal.reason)));
    });

  get isAwaited() {
    return this.#sleepers.size > 0;
  }

  /** Jumps ahead once something waits for the clock, as a laptop does that wakes. */
  async pass(ms: number) {
    await until("a wait", () => this.isAwaited);
    this.skip(ms);
  }

  skip(ms: number) {
    this.#now += ms;
    for (const sleeper of this.#sleepers) {
      if (sleeper.until <= this.#now) this.#sleepers.delete(sleeper), sleeper.wake();
    }
  }
}

type Spec = { models: string[]; billing?: "paid" | "free" | "local"; script?: Script };

/** Each answers with its own name unless it has a script. They are paid unless told otherwise. */
export function endpoints<Name extends string>(s: Scratch, specs: Record<Name, Spec>, settings: object = {}) {
  const all = Object.entries<Spec>(specs).map(([name, { models, billing = "paid", script }]) => {
    const routes = { "/v1/models": { data: models.map((id) => ({ id, max_model_len: 32768 })) } };
    const server = new ScriptedModel(script ?? (() => say(`From ${name}.`)), { routes });
    s.after(() => server.stop());
    return { name, server, entry: { baseUrl: server.origin, billing } };
  });
  s.settings({ endpoints: Object.fromEntries(all.map(({ name, entry }) => [name, entry])), ...settings });
  const clock = new FakeClock();
  const open = (model: string | undefined, options: SessionOptions = {}) =>
    s.open({ baseUrl: undefined, model, ...options }, { clock });
  return {
    ...Object.fromEntries(all.map(({ name, server }) => [name, server])) as Record<Name, ScriptedModel>,
    clock,
    open,
  };
}
