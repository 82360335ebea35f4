import { needsGuidance } from "../../providers/families.ts";
import { isServer } from "../../providers/consent.ts";
import { climb, estimateRung, isLadderStep, ladderOf, type Ladders, matchesModel } from "../../providers/ladder.ts";
import { SERVER } from "../../providers/model_reference.ts";
import { type EndpointPool, type Host, isSameModel, type ModelEndpoint } from "./endpoint_pool.ts";
import type { Slot } from "./settings.ts";

export type ModelResolution = { model: ModelEndpoint; refusal?: undefined } | { model?: undefined; refusal: string };

/** Holds the models that a run may use without asking, from the ceiling down. */
export class Lane {
  readonly rungs: ModelEndpoint[];
  /** These models are below the ceiling, but are excluded because they would evict it. */
  readonly wouldUnloadCeiling: ModelEndpoint[];
  readonly #isUserLadder: boolean;

  constructor(private readonly pool: EndpointPool, private readonly ladders: Ladders = {}) {
    const { ceiling, endpoints } = pool;
    this.#isUserLadder = Object.values(ladders).some((entries) =>
      entries.some((entry) => matchesModel(entry, ceiling))
    );
    // Only a user-defined ladder may change the billing, or include a model too small to call tools.
    const eligible = endpoints.filter((endpoint) =>
      this.#isUserLadder ||
      (endpoint.provider === ceiling.provider && endpoint.billing === ceiling.billing && !isTiny(endpoint))
    );
    const ladder = ladderOf(ceiling, eligible, ladders);
    const below = ladder.slice(ladder.indexOf(ceiling) + 1).filter((rung) =>
      this.#isUserLadder || !this.#isAbove(rung)
    );
    this.wouldUnloadCeiling = below.filter((rung) =>
      pool.endpointsOf(rung).every((endpoint) => pool.wouldUnload(endpoint))
    );
    this.rungs = [ceiling, ...below.filter((rung) => !this.wouldUnloadCeiling.includes(rung))];
  }

  get lowest(): ModelEndpoint {
    return this.rungs.at(-1) ?? this.pool.ceiling;
  }

  /** Resolves a name from the settings. If its rank is unknown, the user's choice is trusted. */
  resolveSetting(text: string, provider: string): ModelResolution {
    const { ceiling, endpoints } = this.pool;
    if (isLadderStep(text)) return { model: climb(this.rungs, ceiling, text) };
    const served = endpoints.filter((endpoint) => endpoint.provider === provider);
    const model = served.find((endpoint) => matchesModel(text, endpoint)) ??
      (text.replace(/:$/, "").toLowerCase() === provider.toLowerCase() ? served[0] : undefined) ??
      this.rungs.find((rung) => matchesModel(text, rung));
    if (!model) return { refusal: "is not available" };
    return this.#isAbove(model) ? { refusal: "is above the ceiling" } : { model };
  }

  /** Resolves a name from a plan. A model wrote it, so only the lane and the configured `slots` are allowed. */
  resolveRequested(text: string, slots: readonly ModelEndpoint[]): ModelResolution {
    const { ceiling, endpoints } = this.pool;
    if (isLadderStep(text)) return { model: climb(this.rungs, ceiling, text) };
    const model = [...this.rungs, ...slots].find((m) =>
      this.pool.endpointsOf(m).some((endpoint) => matchesModel(text, endpoint))
    );
    if (model) return { model };
    const known = endpoints.find((endpoint) => matchesModel(text, endpoint));
    if (this.#isAbove(known ?? { reference: text, name: text })) return { refusal: "is above the ceiling" };
    return { refusal: known ? "is outside the lane" : "is not available" };
  }

  #isAbove(model: Pick<ModelEndpoint, "reference" | "name" | "bytes">): boolean {
    const { ceiling } = this.pool;
    for (const entries of Object.values(this.ladders)) {
      const [own = -1, top = -1] = [model, ceiling].map((one) =>
        entries.findIndex((entry) => matchesModel(entry, one))
      );
      if (own >= 0 && top >= 0) return own < top;
    }
    if (isSameModel(model.name, ceiling.name)) return false;
    if (model.bytes && ceiling.bytes) return model.bytes > ceiling.bytes;
    const [own, top] = [estimateRung(model), estimateRung(ceiling)];
    return own !== undefined && top !== undefined && own.rung < top.rung;
  }
}

/** This is the size of a 4B-parameter model quantized to four bits. */
const MIN_BYTES = 2.2e9;

function isTiny({ name, bytes }: ModelEndpoint): boolean {
  return needsGuidance({ id: name, parameters: undefined }) || (bytes ?? Infinity) < MIN_BYTES;
}

export function describeLane(pool: EndpointPool, lane: Lane, slots: ReadonlyMap<Slot, ModelEndpoint>): string {
  const used = new Set([...lane.rungs, ...slots.values()].flatMap((m) => pool.endpointsOf(m)).map((p) => p.machine));
  const machines = pool.machines.filter((machine) => used.has(machine) || !machine.isReachable);
  const byModel = Map.groupBy(slots.keys(), (slot) => slots.get(slot)?.reference);
  return [
    `Lane: ${lane.rungs.map(({ reference }) => reference).join(" → ")}`,
    `Slots: ${[...byModel].map(([model, names]) => `${names.join(", ")} → ${model}`).join("; ")}`,
    `Machines: ${
      machines.map((machine) => describeMachine(machine, used.has(machine), pool.options.namedEndpoints)).join("; ")
    }`,
    ...[...slots.values()].every((model) => model === pool.ceiling) && lane.rungs.length === 1
      ? [`Everything runs on the ceiling. ${cheaperModelHint(pool, lane)}`]
      : [],
  ].join("\n");
}

export function hostName({ names, address }: Host): string {
  return names.filter((name) => name !== SERVER).join(" = ") || address;
}

function describeMachine(machine: Host, isUsed: boolean, endpoints: readonly string[]): string {
  if (isUsed) return `${hostName(machine)}, ${machine.concurrency} at a time`;
  return `${hostName(machine)}, ${
    machine.names.every((name) => isServer(name, endpoints)) ? "not responding" : "no key or no response"
  }`;
}

function cheaperModelHint({ ceiling }: EndpointPool, { wouldUnloadCeiling: [smaller] }: Lane): string {
  if (smaller) return `${smaller.reference} might unload it; set it as slots.fast if both fit in memory.`;
  return ceiling.billing === "local" || ceiling.billing === "free"
    ? "A smaller model on another of your endpoints could handle trivial tasks. Set it as slots.fast."
    : "To use a cheaper model for trivial tasks, sign in (/plans) or add a key (/key), then set slots.fast.";
}
