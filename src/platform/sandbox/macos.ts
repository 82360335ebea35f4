import { capture } from "../capture.ts";
import { spawnHeld } from "../process_groups.ts";
import { cannotConfine, type Confinement } from "./confinement.ts";

/** The full path is used because a command may be able to write to a folder on PATH. */
const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** Sandboxes commands with Seatbelt. `sandbox-exec` applies the profile and execs the command, or runs nothing. */
export function macosConfinement(profile: string): Confinement {
  return {
    async verify(): Promise<void> {
      if (await capture(SANDBOX_EXEC, ["-p", profile, "/usr/bin/true"]) !== undefined) return;
      throw cannotConfine(`${SANDBOX_EXEC} is missing or rejected the profile`, "Start kolk outside any other sandbox");
    },
    spawn: (argv, options) => spawnHeld([SANDBOX_EXEC, "-p", profile, ...argv], options),
    limits: () => ["The sandbox has not been tested on macOS."],
    close: () => Promise.resolve(),
  };
}
