import type { Mode } from "../protocol/choices.ts";
import type { Settings } from "./schema.ts";

/** `acp` is the old name of the `orchestration` section. */
export function orchestrationSettings(
  { acp, orchestration }: Settings,
): NonNullable<Settings["orchestration"]> & { maxConcurrent: number } {
  const set = { ...acp, ...orchestration };
  return { ...set, maxConcurrent: set.maxConcurrent ?? 3 };
}

/** Whether a turn in this mode has the `subagent` tool. `byDefault` applies to code mode. */
export function mayDelegate(mode: Mode, settings: Settings, byDefault = false): boolean {
  return mode === "agent" || (mode === "code" && (orchestrationSettings(settings).enabled ?? byDefault));
}
