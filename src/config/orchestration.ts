import type { Settings } from "./schema.ts";

/** `acp` is the older name of the section. */
export function orchestrationIn(
  { acp, orchestration }: Settings,
): NonNullable<Settings["orchestration"]> & { maxConcurrent: number } {
  const set = { ...acp, ...orchestration };
  return { ...set, maxConcurrent: set.maxConcurrent ?? 3 };
}
