import { isSmall } from "../../providers/connection.ts";
import { climb, isLadderStep, ladderOf, type Ladders, names, standingOf } from "../../providers/ladder.ts";
import { type EndpointPool, isSameModel, type ModelEndpoint } from "./endpoint_pool.ts";

/** What a name comes to. With a `refusal`, the model may not be used, and it says why. */
export type Verdict = { model: ModelEndpoint; refusal?: undefined } | { model?: undefined; refusal: string };

/** The models that a run may use unasked, from the ceiling down. */
export class Lane {
  readonly rungs: ModelEndpoint[];
  /** Below the ceiling, and left out because they would unload it. */
  readonly crowding: ModelEndpoint[];
  readonly #isOwn: boolean;

  constructor(private readonly fleet: EndpointPool, private readonly ladders: Ladders = {}) {
    const { ceiling, places } = fleet;
    this.#isOwn = Object.values(ladders).some((entries) => entries.some((entry) => names(entry, ceiling)));
    // Only the user's own ladder changes who pays, or leads to a model that is too small to call tools.
    const eligible = places.filter((place) =>
      this.#isOwn || (place.provider === ceiling.provider && place.billing === ceiling.billing && !isTiny(place))
    );
    const ladder = ladderOf(ceiling, eligible, ladders);
    const below = ladder.slice(ladder.indexOf(ceiling) + 1).filter((rung) => this.#isOwn || !this.#isAbove(rung));
    this.crowding = below.filter((rung) => fleet.placesOf(rung).every((place) => fleet.wouldUnload(place)));
    this.rungs = [ceiling, ...below.filter((rung) => !this.crowding.includes(rung))];
  }

  get lowest(): ModelEndpoint {
    return this.rungs.at(-1) ?? this.fleet.ceiling;
  }

  /** For a name in the settings. Where nothing tells whether it is above the ceiling, the user is believed. */
  judgeSetting(text: string, provider: string): Verdict {
    const { ceiling, places } = this.fleet;
    if (isLadderStep(text)) return { model: climb(this.rungs, ceiling, text) };
    const served = places.filter((place) => place.provider === provider);
    const model = served.find((place) => names(text, place)) ??
      (text.replace(/:$/, "").toLowerCase() === provider.toLowerCase() ? served[0] : undefined) ??
      this.rungs.find((rung) => names(text, rung));
    if (!model) return { refusal: "is not on offer" };
    return this.#isAbove(model) ? { refusal: "is above the ceiling" } : { model };
  }

  /** For a name in a plan. A model wrote it, so it gets only the lane and what the user has put into `slots`. */
  judgeWish(text: string, slots: readonly ModelEndpoint[]): Verdict {
    const { ceiling, places } = this.fleet;
    if (isLadderStep(text)) return { model: climb(this.rungs, ceiling, text) };
    const model = [...this.rungs, ...slots].find((m) => this.fleet.placesOf(m).some((place) => names(text, place)));
    if (model) return { model };
    const known = places.find((place) => names(text, place));
    if (this.#isAbove(known ?? { reference: text, name: text })) return { refusal: "is above the ceiling" };
    return { refusal: known ? "is outside the lane" : "is not on offer" };
  }

  #isAbove(model: Pick<ModelEndpoint, "reference" | "name" | "bytes">): boolean {
    const { ceiling } = this.fleet;
    for (const entries of Object.values(this.ladders)) {
      const [own = -1, top = -1] = [model, ceiling].map((one) => entries.findIndex((entry) => names(entry, one)));
      if (own >= 0 && top >= 0) return own < top;
    }
    if (isSameModel(model.name, ceiling.name)) return false;
    if (model.bytes && ceiling.bytes) return model.bytes > ceiling.bytes;
    const [own, top] = [standingOf(model), standingOf(ceiling)];
    return own !== undefined && top !== undefined && own.rung < top.rung;
  }
}

/** The weights of a model of four billion parameters, at four bits. */
const MIN_BYTES = 2.2e9;

function isTiny({ name, bytes }: ModelEndpoint): boolean {
  return isSmall({ id: name, parameters: undefined }) || (bytes ?? Infinity) < MIN_BYTES;
}
