import type { SessionSettings } from "../commands/command.ts";
import type { Settings } from "../config/schema.ts";
import type { Rule } from "../safety/rules.ts";
import type { Safeguard } from "../safety/safeguards.ts";

/** What the flags and settings count on a turn's runner to enforce. */
export function safeguardsWanted(
  { security }: Settings,
  { sandbox, plan }: SessionSettings,
  rules: readonly Rule[],
  hooks: boolean,
): Safeguard[] {
  const wanted: Record<Safeguard, boolean> = {
    floor: true,
    scrubber: true,
    plan,
    rules: rules.some(({ effect }) => effect === "deny"),
    hooks,
    quotas: security?.rateLimits?.enabled !== false,
    sandbox,
  };
  return (Object.keys(wanted) as Safeguard[]).filter((safeguard) => wanted[safeguard]);
}
