import type { Cooldowns } from "../../store/cooldowns.ts";
import type { Host, ModelEndpoint } from "./endpoint_pool.ts";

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
export class OutageTracker {
  readonly #out = new Set<ModelEndpoint | Host>();

  constructor(private readonly cooldowns: Pick<Cooldowns, "on">) {}

  /** Says what is wrong with the place. Undefined for a fault that is the task's own. */
  note(place: ModelEndpoint, fault = ""): string | undefined {
    const outage = OUTAGES.get(fault);
    // The allowance of an account's free models is not that of its paid ones.
    const isOfAll = fault === "unreachable" || fault === "subscription" ||
      (fault === "quota" && place.billing !== "free");
    if (outage) this.#out.add(isOfAll ? place.machine : place);
    return outage;
  }

  covers(place: ModelEndpoint): boolean {
    if (this.#out.has(place) || this.#out.has(place.machine)) return true;
    // An Ollama's cooldowns are kept under its root, also where it was named by its /v1.
    return [...new Set([place.server, place.machine.address, place.server.replace(/\/v1$/, "")])]
      .some((server) => this.cooldowns.on({ ...place, server }));
  }
}
