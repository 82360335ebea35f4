import { oneLine } from "../../util/text.ts";
import type { ProviderRegistry, Route } from "../../providers/registry.ts";
import { endpointNames } from "../../providers/named_endpoints.ts";
import type { TaskKind } from "../task.ts";
import { describeLane, nameOf } from "./describe.ts";
import { EndpointPool, type ModelEndpoint } from "./endpoint_pool.ts";
import { Lane } from "./lane.ts";
import { gatherListings } from "./listings.ts";
import { OutageTracker } from "./outages.ts";
import { ConcurrencyLimiter, type Taken } from "./concurrency_limiter.ts";
import { type RoutingSettings, routingSettings, type Slot, SLOT_OF, SLOTS } from "./settings.ts";

export interface RouterParts {
  directory: ProviderRegistry;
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
export interface Seat {
  /** The model for the task's session. */
  reference: string;
  /**
   * After the task's turn failed or stopped here. Frees this seat, and gives another if that could help.
   * `fault` is a provider's fault, a limit's kind, or `unusable` for a model that could not be connected to.
   */
  moveOn(fault: string | undefined, signal: AbortSignal): Promise<Seat | undefined>;
  /** A second call does nothing. */
  release(): void;
}

/** Decides for one turn which model a task gets, and on which machine. */
export class TaskRouter {
  readonly #lane: Lane;
  readonly #outages: OutageTracker;
  readonly #seats = new ConcurrencyLimiter<ModelEndpoint>();
  readonly #slots = new Map<Slot, ModelEndpoint>();
  readonly #announced = new Set<string>();

  private constructor(
    private readonly parts: RouterParts,
    private readonly fleet: EndpointPool,
    settings: RoutingSettings,
  ) {
    const { store, settings: { ladders } } = parts.directory.parts;
    this.#lane = new Lane(fleet, ladders);
    this.#outages = new OutageTracker(store.cooldowns);
    settings.mistakes.forEach((mistake) => this.#announce(mistake));
    for (const slot of SLOTS) this.#slots.set(slot, this.#fill(slot, settings));
  }

  static async open(parts: RouterParts, signal: AbortSignal): Promise<TaskRouter> {
    const { directory, ceiling, maxConcurrent } = parts;
    const settings = routingSettings(directory.parts.settings);
    const { reference, provider, server, name, billing } = ceiling;
    const fleet = new EndpointPool({
      listings: await gatherListings(directory, ceiling, Object.values(settings.slots).map(({ text }) => text), signal),
      ceiling: { reference, provider, server, name, billing },
      endpoints: endpointNames(directory.parts.settings),
      concurrency: settings.concurrency,
      maxConcurrent,
      spell: (provider, name) => directory.spell(provider, name),
    });
    return new TaskRouter(parts, fleet, settings);
  }

  /** Never above the ceiling. `model` is what the plan asks for. */
  assign({ kind, model }: { kind: TaskKind | "orchestrator" | "critic" | "attempt"; model?: string }): Assignment {
    const { ceiling } = this.fleet;
    if (kind === "attempt") return { slot: "ceiling", reference: ceiling.reference };
    const slot = SLOT_OF[kind];
    const usual = this.#slots.get(slot) ?? ceiling;
    const wish = model?.trim();
    if (!wish) return { slot, reference: usual.reference };
    const { model: granted = usual, refusal } = this.#lane.judgeWish(wish, [...this.#slots.values()]);
    if (refusal) this.#announce(`The plan's model ${oneLine(wish, 80)} ${refusal}, so ${usual.reference} is used.`);
    return { slot, reference: granted.reference };
  }

  /** Waits for a free seat. Where every machine is out it gives the ceiling's own, so that the task meets the cause. */
  async seat({ reference }: Assignment, signal: AbortSignal): Promise<Seat> {
    const { ceiling, places } = this.fleet;
    const model = places.find((place) => place.reference === reference) ?? ceiling;
    const taken = await this.#seats.take(() => this.#firstOpen([model, ceiling]), signal) ??
      await this.#seats.take(() => [ceiling], signal);
    if (!taken) throw new Error("The ceiling has no seat.");
    const seated = this.#modelAt(taken.place, model);
    if (seated !== model) this.#announce(`${reference} is out of reach, so its tasks run on ${ceiling.reference}.`);
    return this.#seatAt(taken, seated);
  }

  lane(): string {
    return describeLane(this.fleet, this.#lane, this.#slots);
  }

  #fill(slot: Slot, { slots }: RoutingSettings): ModelEndpoint {
    const { ceiling } = this.fleet;
    const choice = slots[slot];
    if (!choice) return slot === "fast" ? this.#lane.lowest : ceiling;
    const { text, origin } = choice;
    const { model = ceiling, refusal } = this.#lane.judgeSetting(text, this.parts.directory.parse(text).provider);
    if (refusal) this.#announce(`${origin}: ${text} ${refusal}, so ${ceiling.reference} is used.`);
    return model;
  }

  #seatAt({ place, release }: Taken<ModelEndpoint>, model: ModelEndpoint): Seat {
    const { ceiling } = this.fleet;
    return {
      reference: place.reference,
      release,
      moveOn: async (fault, signal) => {
        // Noted first, or a waiting task would get the seat on a dead machine.
        const outage = this.#outages.note(place, fault);
        release();
        // The ceiling may have a larger window, where the same model elsewhere has not.
        const ways = outage ? [model, ceiling] : fault === "overflow" && model !== ceiling ? [ceiling] : [];
        const next = await this.#seats.take(() => this.#firstOpen(ways), signal);
        if (!next) return undefined;
        const [from, why] = [`${place.name} at ${nameOf(place.machine)}`, outage ?? "has too small a window"];
        this.parts.warn(`${from} ${why}, so the task goes on with ${next.place.reference}.`);
        return this.#seatAt(next, this.#modelAt(next.place, model));
      },
    };
  }

  /** The places of the first of these models that has any left. */
  #firstOpen(models: readonly ModelEndpoint[]): ModelEndpoint[] {
    return models.values().map((model) => this.fleet.placesOf(model).filter((place) => !this.#outages.covers(place)))
      .find((places) => places.length) ?? [];
  }

  #modelAt(place: ModelEndpoint, wanted: ModelEndpoint): ModelEndpoint {
    return this.fleet.placesOf(wanted).includes(place) ? wanted : this.fleet.ceiling;
  }

  #announce(message: string): void {
    if (!this.#announced.has(message)) this.parts.warn(message);
    this.#announced.add(message);
  }
}
