import { KolkError, usageError } from "../../protocol/errors.ts";
import { type SessionRecord, TITLE_LENGTH } from "../../store/sessions.ts";
import type { Store } from "../../store/store.ts";
import { newSessionId } from "../../util/ids.ts";
import { oneLine } from "../../util/text.ts";
import { localTime } from "../../util/time.ts";
import { overview, overviewTable } from "../summaries.ts";
import { type Answer, type CommandContext, firstWord, requireSession, type SlashCommand, text } from "./command.ts";
import { pausedTurn } from "./continue.ts";

type Uses = "env" | "history" | "paths" | "scrub" | "sessionId" | "store" | "workspace";
type Context = CommandContext<Uses>;

const USAGE = "[search <words> | resume <id> | rename <title> | fork | export [md|json|<file>] | delete <id>]";

export const sessionCommands: readonly SlashCommand<Uses>[] = [{
  name: "sessions",
  usage: "[<action>]",
  summary: "List this project's sessions, or search, resume, rename, fork, export or delete one",
  async run(args, context): Promise<Answer> {
    const { interactive, services: { store, env, workspace, sessionId, scrub } } = context;
    const [action, rest] = firstWord(args);
    if (!action) {
      return interactive ? resume("", context) : overviewTable(await overview(store, env, workspace.root));
    }
    // Leaving a session would end its turn.
    if (interactive && (action === "resume" || action === "fork")) await context.betweenTurns(() => {});
    if (action === "resume") return resume(rest, context);
    if (action === "search" && rest) return search(rest, context);
    if (action === "delete") return await remove(rest, context);
    if (action !== "fork" && action !== "export" && !(action === "rename" && rest)) {
      throw usageError(`Usage: /sessions ${USAGE}`);
    }
    if (action === "fork" && rest) {
      throw usageError(`/sessions fork copies this session. For another, run: kolk -s <id> -p "/sessions fork"`);
    }
    const record = store.sessions.get(sessionId);
    if (!record) throw usageError("This session has no turns yet. Pick one with -r or --session <id>.");
    if (action === "export") return (await import("./export.ts")).exportSession(record, rest, context);
    if (action === "rename") {
      store.sessions.rename(sessionId, scrub(rest));
      return text(`Renamed to: ${oneLine(rest, TITLE_LENGTH)}`);
    }
    const id = newSessionId();
    store.sessions.fork(sessionId, id, `Fork of ${record.title}`);
    return interactive
      ? text("Switched to a fork. The original session is unchanged.", { kind: "open", session: id })
      : text(`Forked. Continue with: kolk --session ${id}`);
  },
}, {
  name: "resume",
  usage: "[<id>]",
  summary: "Resume a paused turn, or switch to another session",
  run: (start, context) =>
    context.betweenTurns(() => {
      const paused = start ? undefined : pausedTurn(context.services.store, context.services.sessionId);
      if (paused) context.refuseIfRelayed();
      if (!paused && !start && !context.interactive) {
        requireSession("resume", context);
        throw usageError("No turn is waiting on a limit. To continue, send a prompt; /sessions lists the sessions.");
      }
      return paused ?? resume(start, context);
    }),
}];

function picker(
  title: string,
  action: string,
  records: SessionRecord[],
  { services: { sessionId } }: Context,
  found?: Map<string, string>,
): Answer {
  const options = records.map(({ id, title, updated_at }) => ({
    label: title || "(no turn yet)",
    detail: [localTime(updated_at), id, found?.get(id)].filter(Boolean).join("  "),
    command: `/sessions ${action} ${id}`,
    current: id === sessionId,
  }));
  return options.length ? { kind: "picker", title, options } : text("No sessions found in this project.");
}

function resume(start: string, context: Context): Answer {
  const { interactive, services: { store, workspace, sessionId } } = context;
  if (!start) return picker("Resume a session", "resume", store.sessions.list(workspace.root), context);
  const { id } = find(start, store);
  if (id === sessionId) return text("Already in that session.");
  if (store.isOwned(id)) throw new KolkError("That session is open in another kolk process. Close it there first.");
  return interactive ? text("", { kind: "open", session: id }) : text(`Continue with: kolk --session ${id}`);
}

function search(words: string, context: Context): Answer {
  const { interactive, services: { store, workspace } } = context;
  const around = (found: string): string =>
    oneLine(found.slice(Math.max(0, found.toLowerCase().indexOf(words.toLowerCase()) - 20)), 80);
  const hits = new Map(store.messages.search(workspace.root, words).map((hit) => [hit.session, around(hit.text)]));
  const records = store.sessions.list(workspace.root)
    .filter(({ id, title }) => hits.has(id) || title.toLowerCase().includes(words.toLowerCase()));
  if (!records.length) return text(`No sessions match "${oneLine(words, 40)}".`);
  if (interactive) return picker(`Sessions with "${oneLine(words, 40)}"`, "resume", records, context, hits);
  const rows = records.map(({ id, updated_at, title }) => [id, localTime(updated_at), title, hits.get(id) ?? ""]);
  return { kind: "table", columns: ["id", "updated", "title", "found"], rows };
}

async function remove(start: string, context: Context): Promise<Answer> {
  const { user, signal, refuseIfRelayed, services: { store, workspace, sessionId } } = context;
  refuseIfRelayed();
  const others = store.sessions.list(workspace.root).filter(({ id }) => id !== sessionId);
  if (!start) return picker("Delete a session", "delete", others, context);
  const { id, title } = find(start, store);
  if (user && await user.choose(`Permanently delete "${title}"?`, ["Keep it", "Delete it"], signal) !== "Delete it") {
    return text("Nothing was deleted.");
  }
  const lock = await store.claim(id);
  if (!lock) throw new KolkError("That session is open. Close it first, for example with /new.");
  try {
    store.sessions.delete(id);
  } finally {
    lock.release();
  }
  return text(`Deleted: ${title}`);
}

function find(start: string, store: Store): SessionRecord {
  const [found, another] = store.sessions.startingWith(start.toLowerCase());
  if (found && !another) return found;
  const problem = found ? "Several sessions start with" : "There is no session";
  throw usageError(`${problem} "${oneLine(start, 40)}". /sessions lists the ids.`);
}
