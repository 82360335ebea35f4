import { sleep } from "../../util/time.ts";
import type { SessionCommand } from "../../protocol/commands.ts";
import { type KolkError, SessionBusyError, turnIsRunning, usageError } from "../../protocol/errors.ts";
import { parseSlash } from "../../protocol/slash.ts";
import { isKeyCommand, refuseStrayKey } from "../../protocol/typed_keys.ts";
import { scrubberFor, scrubStrings } from "../../safety/scrubber.ts";
import type { Store } from "../../store/store.ts";
import { nothingWaiting } from "../pending_questions.ts";
import type { StoredSessions } from "./archive.ts";

const POLL_MS = 50;
const PATIENCE_MS = 10_000;
const ANSWERS = { "permission.resolve": "permission.requested", "question.answer": "question.asked" } as const;

/** Hands a command to the process that owns the session, and resolves once that has taken it. */
export async function relay(
  store: Store,
  archive: StoredSessions,
  session: string,
  command: SessionCommand,
): Promise<void> {
  refuseForOwner(store, archive, session, command);
  const posted = store.inbox.post(session, withoutSecrets(command));
  for (let waited = 0; waited < PATIENCE_MS && archive.isLive(session); waited += POLL_MS) {
    await sleep(POLL_MS);
    if (!store.inbox.holds(posted)) return;
  }
  if (!store.inbox.withdraw(posted)) return;
  throw new SessionBusyError(
    "The kolk that has this session open takes no commands. It may be suspended; look at it there.",
  );
}

/** The inbox is in the database. A slash command stays whole, since it may be there to store what it is given. */
function withoutSecrets(command: SessionCommand): SessionCommand {
  const isPrompt = "prompt" in command.data && !parseSlash(command.data.prompt);
  return isPrompt ? scrubStrings(command, scrubberFor({})) : command;
}

/** The owner has no way to answer, so what it would refuse is refused here, as far as the store tells. */
function refuseForOwner(store: Store, archive: StoredSessions, session: string, command: SessionCommand): void {
  const { type, data } = command;
  if (!archive.isLive(session)) {
    throw new SessionBusyError(`This session is closed. Resume it with: kolk --session ${session}`);
  }
  const line = "line" in data ? data.line : "prompt" in data ? data.prompt : "";
  refuseStrayKey(line, "input" in data ? data.input : undefined);
  const isAnswer = type === "permission.resolve" || type === "question.answer";
  const waiting = isAnswer ? archive.waitingPrompt(session, data.id) : undefined;
  if (isAnswer && waiting?.type !== ANSWERS[type]) throw nothingWaiting(data.id);
  // The inbox is on disk.
  if (isKeyCommand(line)) throw keyFromElsewhere();
  refuseKeyAnswer(archive, session, command);
  if (type === "turn.start" && !parseSlash(line) && store.sessions.get(session)?.status !== "idle") {
    throw turnIsRunning();
  }
}

export function refuseKeyAnswer(archive: StoredSessions, session: string, { type, data }: SessionCommand): void {
  const waiting = type === "question.answer" ? archive.waitingPrompt(session, data.id) : undefined;
  if (waiting?.type === "question.asked" && waiting.data.secret) throw keyFromElsewhere();
}

function keyFromElsewhere(): KolkError {
  return usageError("A key is typed only where the session is open.");
}
