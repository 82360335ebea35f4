import type { Settings } from "../../config/schema.ts";
import type { TaskKind } from "../task.ts";

export const SLOTS = ["orchestrator", "worker", "reader", "fast", "critic"] as const;
export type Slot = typeof SLOTS[number];

export const SLOT_OF: Readonly<Record<TaskKind | "orchestrator" | "critic", Slot>> = {
  orchestrator: "orchestrator",
  edit: "worker",
  test: "worker",
  research: "reader",
  review: "reader",
  trivial: "fast",
  critic: "critic",
};

export interface SlotSetting {
  text: string;
  origin: string;
}

export interface RoutingSettings {
  slots: Partial<Record<Slot, SlotSetting>>;
  concurrency: Map<string, number>;
  /** An invalid routing setting is only a warning, so that the session still starts. */
  warnings: string[];
}

export function routingSettings({ slots = {}, endpoints = {}, orchestration, acp }: Settings): RoutingSettings {
  const read: RoutingSettings = { slots: {}, concurrency: new Map(), warnings: [] };
  const ignore = (key: string, why: string): unknown => read.warnings.push(`settings.json: ${key} is ignored: ${why}.`);

  const text = orchestration?.defaultModel ?? acp?.defaultModel;
  if (text) read.slots.worker = read.slots.reader = read.slots.fast = { text, origin: "defaultModel" };
  for (const [key, value] of Object.entries(slots)) {
    const slot = SLOTS.find((known) => known === key.toLowerCase());
    const origin = `slots.${key}`;
    if (!slot) ignore(origin, `the slots are ${SLOTS.join(", ")}`);
    else if (typeof value === "string" && value.trim()) read.slots[slot] = { text: value.trim(), origin };
    else if (value !== null) ignore(origin, "expected a model name");
  }

  for (const [name, endpoint] of Object.entries(endpoints)) {
    const given = typeof endpoint === "string" ? undefined : endpoint.concurrency ?? undefined;
    if (typeof given === "number" && Number.isInteger(given) && given > 0) read.concurrency.set(name, given);
    else if (given !== undefined) ignore(`endpoints.${name}.concurrency`, "expected a positive integer");
  }
  return read;
}
