import { type KolkError, usageError } from "../../protocol/errors.ts";
import type { Spawn } from "../process_groups.ts";

/** One system's way to start commands within a fixed set of bounds. */
export interface Confinement {
  /** Throws if the system cannot hold commands to the bounds. */
  verify(): Promise<void>;
  spawn: Spawn;
  /** What this system leaves open, in whole sentences. */
  limits(): string[];
  close(): Promise<void>;
}

export function cannotConfine(cause: string, remedy = "Correct that"): KolkError {
  return usageError(
    `The sandbox cannot confine commands: ${cause}. Nothing was run. ${remedy}, or do without it: ` +
      "/sandbox off, or leave out --sandbox and the sandbox setting.",
  );
}
