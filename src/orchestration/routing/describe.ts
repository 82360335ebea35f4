import { isServer } from "../../providers/consent.ts";
import { SERVER } from "../../providers/reference.ts";
import type { EndpointPool, Host, ModelEndpoint } from "./endpoint_pool.ts";
import type { Lane } from "./lane.ts";
import type { Slot } from "./settings.ts";

/** What `/mode agent` prints. */
export function describeLane(fleet: EndpointPool, lane: Lane, slots: ReadonlyMap<Slot, ModelEndpoint>): string {
  const used = new Set([...lane.rungs, ...slots.values()].flatMap((m) => fleet.placesOf(m)).map((p) => p.machine));
  const machines = fleet.machines.filter((machine) => used.has(machine) || !machine.answers);
  const byModel = Map.groupBy(slots.keys(), (slot) => slots.get(slot)?.reference);
  return [
    `Lane: ${lane.rungs.map(({ reference }) => reference).join(" → ")}`,
    `Slots: ${[...byModel].map(([model, names]) => `${names.join(", ")} → ${model}`).join("; ")}`,
    `Machines: ${machines.map((machine) => describeMachine(machine, used.has(machine))).join("; ")}`,
    ...[...slots.values()].every((model) => model === fleet.ceiling) && lane.rungs.length === 1
      ? [`Everything runs on the ceiling. ${wayDown(fleet, lane)}`]
      : [],
  ].join("\n");
}

export function nameOf({ names, address }: Host): string {
  return names.filter((name) => name !== SERVER).join(" = ") || address;
}

function describeMachine(machine: Host, isUsed: boolean): string {
  if (isUsed) return `${nameOf(machine)}, ${machine.concurrency} at a time`;
  return `${nameOf(machine)}, ${machine.names.every(isServer) ? "not answering" : "no key or no answer"}`;
}

function wayDown({ ceiling }: EndpointPool, { crowding: [smaller] }: Lane): string {
  if (smaller) return `${smaller.reference} might unload it; put it into slots.fast if both fit in memory.`;
  return ceiling.billing === "local" || ceiling.billing === "free"
    ? "A smaller model on another of your endpoints could take trivial work, as slots.fast."
    : "A sign-in (/plans) or a key (/key) would unlock a cheaper model for trivial work, as slots.fast.";
}
