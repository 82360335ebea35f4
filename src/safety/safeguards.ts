import { usageError } from "../protocol/errors.ts";

/** A protection that a turn has only if its runner enforces it. */
export type Safeguard = "floor" | "scrubber" | "quotas" | "hooks" | "rules" | "plan" | "sandbox";

/** The user chose these to forbid something, so a turn never runs without them. */
const NEVER_DROPPED: Partial<Record<Safeguard, string>> = {
  rules: "deny rules. Remove them from security.allowRules, or use another model",
  plan: "read-only planning. Use another model",
  sandbox: "the sandbox. To run commands unconfined, use /sandbox off, or leave out --sandbox and the sandbox setting",
};

/** Throws if the runner lacks a mandatory safeguard. Returns a warning if it lacks only optional ones. */
export function checkSafeguards(
  runner: { name: string; enforces: ReadonlySet<Safeguard> },
  wanted: readonly Safeguard[],
): string | undefined {
  const lacking = wanted.filter((safeguard) => !runner.enforces.has(safeguard));
  const [refusal] = lacking.flatMap((safeguard) => NEVER_DROPPED[safeguard] ?? []);
  if (refusal) throw usageError(`Nothing was run: ${runner.name} cannot enforce ${refusal}.`);
  return lacking.length ? `Not enforced by ${runner.name}: ${lacking.join(", ")}.` : undefined;
}
