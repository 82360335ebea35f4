import { oneLine, printable } from "../util/text.ts";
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

export function describeDeviceAccess(
  { grant, session }: DeviceAccess,
  titleOf: (session: string) => string | undefined,
): string {
  if (grant === "watch") return "watch every session";
  if (grant === "steer-all") return "steer every live session";
  const title = session ? titleOf(session) : "";
  return `steer ${title ? `“${printable(oneLine(title, 40))}”` : title === "" ? "a new session" : "a deleted session"}`;
}
