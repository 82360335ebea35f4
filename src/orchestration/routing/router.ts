import type { ProviderRegistry, Route } from "../../providers/registry.ts";
import { endpointNames } from "../../providers/server_settings.ts";
import type { Cooldowns } from "../../store/cooldowns.ts";
import { oneLine } from "../../util/text.ts";
import type { TaskKind } from "../task.ts";
import { ConcurrencyLimiter, type Permit } from "./concurrency_limiter.ts";
import { EndpointPool, type Host, type ModelEndpoint } from "./endpoint_pool.ts";
import { describeLane, hostName, Lane } from "./lane.ts";
import { gatherListings } from "./listings.ts";
import { type RoutingSettings, routingSettings, type Slot, SLOT_OF, SLOTS } from "./settings.ts";

export interface TaskRouterOptions {
  providers: ProviderRegistry;
  ceiling: Route;
  maxConcurrent: number;
  warn(message: string): void;
}

export interface Assignment {
  slot: string;
  reference: string;
}

export interface Lease {
  reference: string;
  /**
   * Releases the lease after a failure, and returns another if that could help. `fault` is a provider fault, a limit
   * kind, or `unusable` if the model could not be connected to.
   */
  failOver(fault: string | undefined, signal: AbortSignal): Promise<Lease | undefined>;
  release(): void;
}

/** Chooses the model and the machine for each task of a turn. */
export class TaskRouter {
  readonly #lane: Lane;
  readonly #outages: OutageTracker;
  readonly #limiter = new ConcurrencyLimiter<ModelEndpoint>();
  readonly #slots = new Map<Slot, ModelEndpoint>();
  readonly #warned = new Set<string>();

  private constructor(
    private readonly options: TaskRouterOptions,
    private readonly pool: EndpointPool,
    settings: RoutingSettings,
  ) {
    const { store, settings: { ladders } } = options.providers.deps;
    this.#lane = new Lane(pool, ladders);
    this.#outages = new OutageTracker(store.cooldowns);
    settings.warnings.forEach((mistake) => this.#warnOnce(mistake));
    for (const slot of SLOTS) this.#slots.set(slot, this.#modelForSlot(slot, settings));
  }

  static async open(options: TaskRouterOptions, signal: AbortSignal): Promise<TaskRouter> {
    const { providers, ceiling, maxConcurrent } = options;
    const settings = routingSettings(providers.deps.settings);
    const { reference, provider, server, name, billing } = ceiling;
    const pool = new EndpointPool({
      listings: await gatherListings(providers, ceiling, Object.values(settings.slots).map(({ text }) => text), signal),
      ceiling: { reference, provider, server, name, billing },
      namedEndpoints: endpointNames(providers.deps.settings),
      concurrency: settings.concurrency,
      maxConcurrent,
      spell: (provider, name) => providers.format(provider, name),
    });
    return new TaskRouter(options, pool, settings);
  }

  /** Never assigns a model above the ceiling. `model` is the one that the plan requests. */
  assign({ kind, model }: { kind: TaskKind | "orchestrator" | "critic" | "attempt"; model?: string }): Assignment {
    const { ceiling } = this.pool;
    if (kind === "attempt") return { slot: "ceiling", reference: ceiling.reference };
    const slot = SLOT_OF[kind];
    const usual = this.#slots.get(slot) ?? ceiling;
    const requested = model?.trim();
    if (!requested) return { slot, reference: usual.reference };
    const { model: granted = usual, refusal } = this.#lane.resolveRequested(requested, [...this.#slots.values()]);
    if (refusal) {
      const name = oneLine(requested.replace(/^\*(.+)\*$/, "$1"), 80);
      this.#warnOnce(`The requested model ${name} ${refusal}, so ${usual.reference} is used.`);
    }
    return { slot, reference: granted.reference };
  }

  /** Waits for capacity. If every machine is down it returns the ceiling's, so that the task reports the real error. */
  async acquire({ reference }: Assignment, signal: AbortSignal): Promise<Lease> {
    const { ceiling, endpoints } = this.pool;
    const model = endpoints.find((endpoint) => endpoint.reference === reference) ?? ceiling;
    const permit = await this.#limiter.acquire(() => this.#firstAvailable([model, ceiling]), signal) ??
      await this.#limiter.acquire(() => [ceiling], signal);
    if (!permit) throw new Error("The ceiling model has no capacity.");
    const actual = this.#modelAt(permit.endpoint, model);
    if (actual !== model) this.#warnOnce(`${reference} is unavailable, so its tasks run on ${ceiling.reference}.`);
    return this.#leaseFor(permit, actual);
  }

  lane(): string {
    return describeLane(this.pool, this.#lane, this.#slots);
  }

  #modelForSlot(slot: Slot, { slots }: RoutingSettings): ModelEndpoint {
    const { ceiling } = this.pool;
    const choice = slots[slot];
    if (!choice) return slot === "fast" ? this.#lane.lowest : ceiling;
    const { text, origin } = choice;
    const { model = ceiling, refusal } = this.#lane.resolveSetting(text, this.options.providers.parse(text).provider);
    if (refusal) this.#warnOnce(`${origin}: ${text} ${refusal}, so ${ceiling.reference} is used.`);
    return model;
  }

  #leaseFor({ endpoint, release }: Permit<ModelEndpoint>, model: ModelEndpoint): Lease {
    const { ceiling } = this.pool;
    return {
      reference: endpoint.reference,
      release,
      failOver: async (fault, signal) => {
        // The outage is recorded first, or a waiting task would be sent to the dead machine.
        const outage = this.#outages.record(endpoint, fault);
        release();
        // The ceiling may have a larger context window, but the same model on another machine would not.
        const candidates = outage ? [model, ceiling] : fault === "overflow" && model !== ceiling ? [ceiling] : [];
        const next = await this.#limiter.acquire(() => this.#firstAvailable(candidates), signal);
        if (!next) return undefined;
        const from = `${endpoint.name} at ${hostName(endpoint.machine)}`;
        const why = outage ?? "has too small a context window";
        this.options.warn(`${from} ${why}, so the task continues on ${next.endpoint.reference}.`);
        return this.#leaseFor(next, this.#modelAt(next.endpoint, model));
      },
    };
  }

  #firstAvailable(models: readonly ModelEndpoint[]): ModelEndpoint[] {
    return models.values().map((model) =>
      this.pool.endpointsOf(model).filter((endpoint) => !this.#outages.isDown(endpoint))
    )
      .find((endpoints) => endpoints.length) ?? [];
  }

  #modelAt(endpoint: ModelEndpoint, wanted: ModelEndpoint): ModelEndpoint {
    return this.pool.endpointsOf(wanted).includes(endpoint) ? wanted : this.pool.ceiling;
  }

  #warnOnce(message: string): void {
    if (!this.#warned.has(message)) this.options.warn(message);
    this.#warned.add(message);
  }
}

/** Describes the faults that another machine or model may not have. */
const OUTAGES: ReadonlyMap<string, string> = new Map([
  ["unreachable", "stopped responding"],
  ["transient", "keeps failing"],
  ["loading", "did not finish loading"],
  ["rate_limit", "has reached a limit"],
  ["capacity", "has reached a limit"],
  ["quota", "has reached a limit"],
  ["subscription", "has reached a limit"],
  ["unusable", "cannot be used"],
  ["rejected", "cannot be used"],
  ["no_tools", "does not support tools"],
]);

/** Tracks the endpoints that failed in this turn, or that any session found rate-limited. */
class OutageTracker {
  readonly #down = new Set<ModelEndpoint | Host>();

  constructor(private readonly cooldowns: Pick<Cooldowns, "on">) {}

  /** Returns a description of the outage, or undefined if the task itself is at fault. */
  record(endpoint: ModelEndpoint, fault = ""): string | undefined {
    const outage = OUTAGES.get(fault);
    // An account's free and paid models have separate quotas.
    const isOfAll = fault === "unreachable" || fault === "subscription" ||
      (fault === "quota" && endpoint.billing !== "free");
    if (outage) this.#down.add(isOfAll ? endpoint.machine : endpoint);
    return outage;
  }

  isDown(endpoint: ModelEndpoint): boolean {
    if (this.#down.has(endpoint) || this.#down.has(endpoint.machine)) return true;
    // Ollama's cooldowns are stored under its root URL, even if it was configured with /v1.
    return [...new Set([endpoint.server, endpoint.machine.address, endpoint.server.replace(/\/v1$/, "")])]
      .some((server) => this.cooldowns.on({ ...endpoint, server }));
  }
}
