import type { Grant } from "./choices.ts";

/** The access that a pairing code grants, and the session it pairs with. */
export interface DeviceAccess {
  grant: Grant;
  session: string | null;
}

export interface Device extends DeviceAccess {
  id: string;
  name: string;
  paired_at: number;
}

export function describeDeviceAccess({ grant, session }: DeviceAccess): string {
  if (grant === "watch") return "watch every session";
  return grant === "steer-all"
    ? "steer every live session"
    : `steer ${session ? `session ${session}` : "a new session"}`;
}
