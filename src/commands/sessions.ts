import { usageError } from "../protocol/errors.ts";
import { newSessionId } from "../protocol/ids.ts";
import { oneLine } from "../protocol/text.ts";
import type { View } from "../protocol/views.ts";
import { TITLE_LENGTH } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import { firstWord, type SlashCommand, text } from "./command.ts";

/** The sessions of one project, or of all, newest first. */
export function sessionsView(store: Store, project?: string): View {
  const rows = store.sessions.list(project).map(({ id, updated_at, status, pending, cwd, title }) => {
    const state = !store.isOwned(id)
      ? "closed"
      : status === "waiting"
      ? `waiting: ${oneLine(pending ?? "", 40)}`
      : status;
    return [id, localTime(updated_at), state, cwd, title];
  });
  return { kind: "table", columns: ["id", "updated", "state", "directory", "title"], rows };
}

function localTime(ms: number): string {
  return new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

export const sessionsCommand: SlashCommand = {
  name: "sessions",
  usage: "[fork | rename <title>]",
  summary: "List this project's sessions, or fork or rename this one",
  run(args, { store, session }): View {
    const [action, title] = firstWord(args);
    if (!action) return sessionsView(store, session.project);
    if (action !== "fork" && !(action === "rename" && title)) {
      throw usageError("Use /sessions, /sessions fork or /sessions rename <title>.");
    }
    const record = store.sessions.get(session.id);
    if (!record) throw usageError("This session has no turns yet. Pick one with -r or --session <id>.");
    if (action === "rename") {
      store.sessions.rename(session.id, title);
      return text(`Renamed to: ${oneLine(title, TITLE_LENGTH)}`);
    }
    const id = newSessionId();
    store.sessions.fork(session.id, id, `Fork of ${record.title}`);
    return text(`Forked. Go on there with: kolk --session ${id}`);
  },
};
