import { usageError } from "../protocol/errors.ts";
import type { CommandContext } from "./command.ts";

/** For a command that acts on earlier turns: in a one-shot run it is easy to forget `-r`. */
export function needsSession(name: string, { store, session, user }: CommandContext, args = ""): void {
  if (user || store.sessions.get(session.id) || !store.sessions.list(session.project).length) return;
  const line = args ? `"/${name} ${args}"` : `/${name}`;
  throw usageError(`This session has no turns yet. For the last one, run: kolk -r -p ${line}`);
}
