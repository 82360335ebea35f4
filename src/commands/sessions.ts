import { localTime } from "../util/time.ts";
import { KolkError, usageError } from "../protocol/errors.ts";
import { newSessionId } from "../util/ids.ts";
import { oneLine } from "../util/text.ts";
import { type SessionRecord, TITLE_LENGTH } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import { type Answer, type CommandContext, firstWord, type SlashCommand, text } from "./command.ts";
import { resumeWish } from "./continuity.ts";
import { overview, overviewTable } from "./overview.ts";
import { needsSession } from "./needs_session.ts";

const USAGE = "[search <words> | resume <id> | rename <title> | fork | export [md|json|<file>] | delete <id>]";

export const sessionCommands: readonly SlashCommand[] = [{
  name: "sessions",
  usage: "[<action>]",
  summary: "List this project's sessions, or search, resume, rename, fork, export or delete one",
  async run(args, context): Promise<Answer> {
    const [action, rest] = firstWord(args);
    const { store, session, interactive } = context;
    if (!action) {
      return interactive ? resume("", context) : overviewTable(await overview(store, context.env, session.project));
    }
    // Leaving a session would end its turn.
    if (interactive && (action === "resume" || action === "fork")) await context.betweenTurns(() => {});
    if (action === "resume") return resume(rest, context);
    if (action === "search" && rest) return search(rest, context);
    if (action === "delete") return await remove(rest, context);
    if (action !== "fork" && action !== "export" && !(action === "rename" && rest)) {
      throw usageError(`Use /sessions ${USAGE}.`);
    }
    if (action === "fork" && rest) {
      throw usageError(`/sessions fork copies this session. For another, run: kolk -s <id> -p "/sessions fork"`);
    }
    const record = store.sessions.get(session.id);
    if (!record) throw usageError("This session has no turns yet. Pick one with -r or --session <id>.");
    if (action === "export") return (await import("./export.ts")).exportSession(record, rest, context);
    if (action === "rename") {
      store.sessions.rename(session.id, context.scrub(rest));
      return text(`Renamed to: ${oneLine(rest, TITLE_LENGTH)}`);
    }
    const id = newSessionId();
    store.sessions.fork(session.id, id, `Fork of ${record.title}`);
    return interactive
      ? text("You are in a fork. The session that it came from is as it was.", { kind: "open", session: id })
      : text(`Forked. Go on there with: kolk --session ${id}`);
  },
}, {
  name: "resume",
  usage: "[<id>]",
  summary: "Take up a turn that a limit has stopped, or else go on in another session",
  run: (start, context) =>
    context.betweenTurns(() => {
      const kept = start ? undefined : resumeWish(context.store, context.session.id);
      if (kept) context.refuseIfRelayed();
      if (!kept && !start && !context.interactive) {
        needsSession("resume", context);
        throw usageError(
          "No turn is waiting on a limit. To go on, just write to the model; /sessions lists the sessions.",
        );
      }
      return kept ?? resume(start, context);
    }),
}];

function picker(
  title: string,
  action: string,
  records: SessionRecord[],
  { session }: CommandContext,
  found?: Map<string, string>,
): Answer {
  const options = records.map(({ id, title, updated_at }) => ({
    label: title || "(no turn yet)",
    detail: [localTime(updated_at), id, found?.get(id)].filter(Boolean).join("  "),
    command: `/sessions ${action} ${id}`,
    current: id === session.id,
  }));
  return options.length ? { kind: "picker", title, options } : text("There is none in this project.");
}

function resume(start: string, context: CommandContext): Answer {
  const { store, session, interactive } = context;
  if (!start) return picker("Resume a session", "resume", store.sessions.list(session.project), context);
  const { id } = find(start, store);
  if (id === session.id) return text("That is this session.");
  if (store.isOwned(id)) throw new KolkError("That session is open in another kolk. Close it there first.");
  return interactive ? text("", { kind: "open", session: id }) : text(`Go on there with: kolk --session ${id}`);
}

function search(words: string, context: CommandContext): Answer {
  const { store, session, interactive } = context;
  const around = (found: string): string =>
    oneLine(found.slice(Math.max(0, found.toLowerCase().indexOf(words.toLowerCase()) - 20)), 80);
  const hits = new Map(store.messages.search(session.project, words).map((hit) => [hit.session, around(hit.text)]));
  const records = store.sessions.list(session.project)
    .filter(({ id, title }) => hits.has(id) || title.toLowerCase().includes(words.toLowerCase()));
  if (interactive) return picker(`Sessions with "${oneLine(words, 40)}"`, "resume", records, context, hits);
  const rows = records.map(({ id, updated_at, title }) => [id, localTime(updated_at), title, hits.get(id) ?? ""]);
  return { kind: "table", columns: ["id", "updated", "title", "found"], rows };
}

async function remove(start: string, context: CommandContext): Promise<Answer> {
  const { store, session, user, signal, refuseIfRelayed } = context;
  refuseIfRelayed();
  const others = store.sessions.list(session.project).filter(({ id }) => id !== session.id);
  if (!start) return picker("Delete a session", "delete", others, context);
  const { id, title } = find(start, store);
  if (user && await user.choose(`Delete "${title}" for good?`, ["Keep it", "Delete it"], signal) !== "Delete it") {
    return text("Nothing was deleted.");
  }
  const lock = await store.claim(id);
  if (!lock) throw new KolkError("That session is open. Leave it first, as with /new.");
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
  throw usageError(
    `${found ? "Several sessions start with" : "There is no session"} "${
      oneLine(start, 40)
    }". /sessions lists the ids.`,
  );
}
