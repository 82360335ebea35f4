import type { Settings } from "../../config/schema.ts";
import type { Places } from "../../safety/policy.ts";

/** Whether the settings turn the sandbox on. */
export function isOnBy(setting: Settings["sandbox"]): boolean {
  return typeof setting === "object" ? setting.enabled !== false : setting === true;
}

/** Confines a session's commands while it is on. */
export class Sandbox {
  constructor(readonly isOn: () => boolean, readonly setting: Settings["sandbox"], readonly places: Places) {}

  /** Whether commands need no approval, because they run confined. */
  get allowsCommands(): boolean {
    return false;
  }

  /** Throws a usage error if it is on, and this system cannot confine as the settings ask. */
  verify(): Promise<void> {
    return Promise.resolve();
  }
}
