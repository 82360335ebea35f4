import type { SessionCommand } from "../../protocol/commands.ts";
import type { Device } from "../../protocol/devices.ts";

/** The operator is whoever has the server's own token. */
export type Caller = "operator" | Device;

/** These routes need no token, and reveal nothing about any session. */
export const OPEN_ROUTES: readonly string[] = ["GET /health", "GET /"];
/** This route needs a code instead, and exists only while a code is active. */
export const PAIRING_ROUTE = "POST /pair";

const ONLY_WATCHES = "This device is paired to watch only. To steer, run /pair steer and pair it again.";

export function whyNotSteer(caller: Caller, session: string, isLive: boolean): string | undefined {
  if (caller === "operator") return undefined;
  if (caller.grant !== "steer" && caller.grant !== "steer-all") return ONLY_WATCHES;
  if (caller.session === session) return undefined;
  if (caller.grant === "steer") {
    return "This device can steer only the session that it was paired with, so it can only watch this one.";
  }
  return isLive
    ? undefined
    : `This session is closed, and this device can steer only live sessions. To open it, run: kolk serve -s ${session}`;
}

export function whyNotCreate(caller: Caller): string | undefined {
  if (caller === "operator" || caller.grant === "steer-all") return undefined;
  return caller.grant === "steer" ? "This device can steer only the session that it was paired with." : ONLY_WATCHES;
}

/** A browser that was paired to steer a new session starts that session itself. */
export function awaitsOwnSession(caller: Caller): caller is Device & { session: null } {
  return caller !== "operator" && caller.grant === "steer" && caller.session === null;
}

/** Assumes that the caller may steer the session. A device's approvals must not outlast the session. */
export function whyNotSend(caller: Caller, { type, data }: SessionCommand): string | undefined {
  if (caller === "operator" || type !== "permission.resolve") return undefined;
  const outlasts = data.preset || (data.keep && data.keep !== "session");
  return outlasts ? "A device can keep a rule only for the session. Omit preset, and set keep to session." : undefined;
}
