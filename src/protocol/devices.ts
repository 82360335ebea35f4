import type { Grant } from "./choices.ts";

/** What a pairing code gives to whoever brings it. */
export interface DeviceAccess {
  grant: Grant;
  /** The session that it pairs with. */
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
