import { type KolkError, usageError } from "../../protocol/errors.ts";
import type { Spawn } from "../process_groups.ts";

/** An operating system's sandbox for commands. */
export interface Confinement {
  /** Throws if the system cannot enforce the sandbox. */
  verify(): Promise<void>;
  spawn: Spawn;
  /** Describes what the sandbox does not restrict on this system, in whole sentences. */
  limits(): string[];
  close(): Promise<void>;
}

export function cannotConfine(cause: string, remedy = "Fix the cause"): KolkError {
  return usageError(
    `The sandbox cannot confine commands: ${cause}. Nothing was run. ${remedy}, or disable it: ` +
      "run /sandbox off, or remove --sandbox and the sandbox setting.",
  );
}
