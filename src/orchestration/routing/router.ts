import { oneLine } from "../../util/text.ts";
import type { ProviderRegistry, Route } from "../../providers/registry.ts";
import { endpointNames } from "../../providers/named_endpoints.ts";
import type { TaskKind } from "../task.ts";
import { describeLane, hostName, Lane } from "./lane.ts";
import { EndpointPool, type Host, type ModelEndpoint } from "./endpoint_pool.ts";
import { gatherListings } from "./listings.ts";
import { ConcurrencyLimiter, type Permit } from "./concurrency_limiter.ts";
import { type RoutingSettings, routingSettings, type Slot, SLOT_OF, SLOTS } from "./settings.ts";
import type { Cooldowns } from "../../store/cooldowns.ts";

export interface TaskRouterOptions {
  providers: ProviderRegistry;
  /** The chosen model. */
  ceiling: Route;
  maxConcurrent: number;
  warn(message: string): void;
}

export interface Assignment {
  slot: string;
  reference: string;
}

/** One task's share of one machine. */
export interface Lease {
  /** The model for the task's session. */
  reference: string;
  /**
   * After the task's turn failed or stopped here. Frees this seat, and gives another if that could help.
   * `fault` is a provider's fault, a limit's kind, or `unusable` for a model that could not be connected to.
   */
  failOver(fault: string | undefined, signal: AbortSignal): Promise<Lease | undefined>;
  /** A second call does nothing. */
  release(): void;
}

/** Decides for one turn which model a task gets, and on which machine. */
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
    const { store, settings: { ladders } } = options.providers.parts;
    this.#lane = new Lane(pool, ladders);
    this.#outages = new OutageTracker(store.cooldowns);
    settings.warnings.forEach((mistake) => this.#warnOnce(mistake));
    for (const slot of SLOTS) this.#slots.set(slot, this.#modelForSlot(slot, settings));
  }

  static async open(options: TaskRouterOptions, signal: AbortSignal): Promise<TaskRouter> {
    const { providers, ceiling, maxConcurrent } = options;
    const settings = routingSettings(providers.parts.settings);
    const { reference, provider, server, name, billing } = ceiling;
    const pool = new EndpointPool({
      listings: await gatherListings(providers, ceiling, Object.values(settings.slots).map(({ text }) => text), signal),
      ceiling: { reference, provider, server, name, billing },
      namedEndpoints: endpointNames(providers.parts.settings),
      concurrency: settings.concurrency,
      maxConcurrent,
      spell: (provider, name) => providers.spell(provider, name),
    });
    return new TaskRouter(options, pool, settings);
  }

  /** Never above the ceiling. `model` is what the plan asks for. */
  assign({ kind, model }: { kind: TaskKind | "orchestrator" | "critic" | "attempt"; model?: string }): Assignment {
    const { ceiling } = this.pool;
    if (kind === "attempt") return { slot: "ceiling", reference: ceiling.reference };
    const slot = SLOT_OF[kind];
    const usual = this.#slots.get(slot) ?? ceiling;
    const requested = model?.trim();
    if (!requested) return { slot, reference: usual.reference };
    const { model: granted = usual, refusal } = this.#lane.resolveRequested(requested, [...this.#slots.values()]);
    if (refusal) {
      this.#warnOnce(`The plan's model ${oneLine(requested, 80)} ${refusal}, so ${usual.reference} is used.`);
    }
    return { slot, reference: granted.reference };
  }

  /** Waits for a free seat. Where every machine is out it gives the ceiling's own, so that the task meets the cause. */
  async acquire({ reference }: Assignment, signal: AbortSignal): Promise<Lease> {
    const { ceiling, endpoints } = this.pool;
    const model = endpoints.find((endpoint) => endpoint.reference === reference) ?? ceiling;
    const permit = await this.#limiter.acquire(() => this.#firstAvailable([model, ceiling]), signal) ??
      await this.#limiter.acquire(() => [ceiling], signal);
    if (!permit) throw new Error("The ceiling has no seat.");
    const actual = this.#modelAt(permit.endpoint, model);
    if (actual !== model) this.#warnOnce(`${reference} is out of reach, so its tasks run on ${ceiling.reference}.`);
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
        // Noted first, or a waiting task would get the seat on a dead machine.
        const outage = this.#outages.record(endpoint, fault);
        release();
        // The ceiling may have a larger window, where the same model elsewhere has not.
        const candidates = outage ? [model, ceiling] : fault === "overflow" && model !== ceiling ? [ceiling] : [];
        const next = await this.#limiter.acquire(() => this.#firstAvailable(candidates), signal);
        if (!next) return undefined;
        const [from, why] = [`${endpoint.name} at ${hostName(endpoint.machine)}`, outage ?? "has too small a window"];
        this.options.warn(`${from} ${why}, so the task goes on with ${next.endpoint.reference}.`);
        return this.#leaseFor(next, this.#modelAt(next.endpoint, model));
      },
    };
  }

  /** The places of the first of these models that has any left. */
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

/** The faults that another machine or model may not have, in words. */
const OUTAGES: ReadonlyMap<string, string> = new Map([
  ["unreachable", "no longer answers"],
  ["transient", "keeps failing"],
  ["loading", "does not finish loading"],
  ["rate_limit", "is at a limit"],
  ["capacity", "is at a limit"],
  ["quota", "is at a limit"],
  ["subscription", "is at a limit"],
  ["unusable", "will not open"],
  ["rejected", "will not open"],
  ["no_tools", "takes no tools"],
]);

/** The places that get no tasks: those that failed in this turn, and those that any session found at a limit. */
class OutageTracker {
  readonly #down = new Set<ModelEndpoint | Host>();

  constructor(private readonly cooldowns: Pick<Cooldowns, "on">) {}

  /** Says what is wrong with the place. Undefined for a fault that is the task's own. */
  record(endpoint: ModelEndpoint, fault = ""): string | undefined {
    const outage = OUTAGES.get(fault);
    // The allowance of an account's free models is not that of its paid ones.
    const isOfAll = fault === "unreachable" || fault === "subscription" ||
      (fault === "quota" && endpoint.billing !== "free");
    if (outage) this.#down.add(isOfAll ? endpoint.machine : endpoint);
    return outage;
  }

  isDown(endpoint: ModelEndpoint): boolean {
    if (this.#down.has(endpoint) || this.#down.has(endpoint.machine)) return true;
    // An Ollama's cooldowns are kept under its root, also where it was named by its /v1.
    return [...new Set([endpoint.server, endpoint.machine.address, endpoint.server.replace(/\/v1$/, "")])]
      .some((server) => this.cooldowns.on({ ...endpoint, server }));
  }
}
