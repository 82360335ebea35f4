import type { Mode } from "../protocol/choices.ts";
import type { Settings } from "./schema.ts";

/** `acp` is the old name of the `orchestration` section. */
export function orchestrationSettings(
  { acp, orchestration }: Settings,
): NonNullable<Settings["orchestration"]> & { maxConcurrent: number } {
  const set = { ...acp, ...orchestration };
  return { ...set, maxConcurrent: set.maxConcurrent ?? 3 };
}

/** Whether a turn in this mode has the `subagent` tool. In code mode, a large model has it by default. */
export function mayDelegate(mode: Mode, settings: Settings, isLargeModel = false): boolean {
  return mode === "agent" || (mode === "code" && (orchestrationSettings(settings).enabled ?? isLargeModel));
}
