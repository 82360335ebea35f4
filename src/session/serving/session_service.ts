import * as z from "zod/mini";
import type { Environment } from "../../platform/environment.ts";
import type { SessionCommand } from "../../protocol/commands.ts";
import { type KolkError, SessionBusyError, turnIsRunning, usageError } from "../../protocol/errors.ts";
import type { TurnOutcome } from "../../protocol/events.ts";
import { isKeyCommand, rejectPastedKey } from "../../protocol/key_redaction.ts";
import { emptyOutcome, isBadUsage, outcomeOf } from "../../protocol/outcome.ts";
import { parseSlash } from "../../protocol/slash.ts";
import { scrubberFor, scrubStrings } from "../../safety/scrubber.ts";
import type { DeviceTable } from "../../store/devices.ts";
import type { Store } from "../../store/store.ts";
import { sleep, within } from "../../util/time.ts";
import type { Sender } from "../client.ts";
import type { SessionOptions } from "../options.ts";
import { nothingWaiting } from "../pending_questions.ts";
import type { Session } from "../session.ts";
import { EventFeeds } from "./event_feeds.ts";
import { type Opener, type PoolOptions, SessionPool, shuttingDown } from "./session_pool.ts";
import { StoredSessions } from "./stored_sessions.ts";

/** An accepted prompt that runs without asking any questions. */
export interface Chat {
  session: string;
  /** Its events come after this `seq`. */
  after: number;
  answer: Promise<{ outcome: TurnOutcome; isBadUsage: boolean }>;
}

/** The session fact that holds the directory of the server that last opened the session. */
const SERVED_IN = "served_in";
const DONE_KEYS = "done_keys";
const MAX_DONE_KEYS = 50;

/** Gives a server access to every session of this home, whichever process has it open. */
export class SessionService {
  readonly archive: StoredSessions;
  readonly feeds: EventFeeds;
  readonly devices: DeviceTable;
  readonly #pool: SessionPool | undefined;
  #isClosing = false;

  constructor(
    private readonly store: Store,
    private readonly place: { env: Environment; cwd: string },
    open: Opener,
    pool?: PoolOptions,
  ) {
    this.archive = new StoredSessions(store, place.env);
    this.feeds = new EventFeeds(store);
    this.devices = store.devices;
    this.#pool = pool && new SessionPool(pool, open, {
      onOpened: (session) => store.facts.set(session, SERVED_IN, place.cwd),
      onEvent: (session) => this.feeds.wake(session),
    });
  }

  get isClosing(): boolean {
    return this.#isClosing;
  }

  get opensSessions(): boolean {
    return this.#pool !== undefined && !this.#isClosing;
  }

  /** A session that a server opened stays live for its clients, across idle time and restarts of that server. */
  isLive(id: string): boolean {
    return this.archive.isLive(id) ||
      (this.#pool !== undefined && this.store.facts.get(id, SERVED_IN) === this.place.cwd);
  }

  /** Opens a session in this process: a new one, unless there is one to `resume`. */
  async open(resume?: SessionOptions["resume"], title?: string): Promise<Session> {
    if (!this.opensSessions) {
      throw new SessionBusyError("This server cannot start sessions. Run 'kolk serve' for one that can.");
    }
    const session = await this.#pool?.open(resume, title);
    if (!session) throw new SessionBusyError("That session is open in another kolk. Close it there first.");
    return session;
  }

  /** Resolves as soon as the command is accepted. Events report its result. */
  async post(id: string, command: SessionCommand, sender: Sender = {}): Promise<void> {
    const session = await this.#acquire(id);
    if (!session) return await relay(this.store, this.archive, id, command);
    if (sender.relayed) refuseKeyAnswer(this.archive, id, command);
    const done = session.send(command, sender);
    // A session refuses before it waits for anything.
    await within(0, done);
    done.catch((error) => session.refuse(error));
  }

  /** Without an `id`, the prompt runs in a new session. */
  async chat(id: string | undefined, prompt: string, sender: Sender = {}): Promise<Chat> {
    rejectPastedKey(prompt);
    const session = id === undefined ? await this.open() : await this.#acquire(id);
    if (!session) {
      throw new SessionBusyError(`Session ${id} is open in another kolk. Send it commands, or close it there first.`);
    }
    if (session.isBusy) throw turnIsRunning();
    return { session: session.id, after: this.archive.lastSeq(session.id), answer: answerTo(session, prompt, sender) };
  }

  /** Skips `action` if it has succeeded under this key, even before a restart of the server. */
  async doOnce(id: string, key: string, action: () => Promise<void>): Promise<void> {
    const { facts } = this.store;
    const done = (): string[] => z.array(z.string()).safeParse(facts.get(id, DONE_KEYS)).data ?? [];
    if (done().includes(key)) return;
    await action();
    if (this.archive.has(id)) facts.set(id, DONE_KEYS, [...done(), key].slice(-MAX_DONE_KEYS));
  }

  /** Deletes an unused session whose id no client has been told. */
  async discard(id: string): Promise<void> {
    await this.#pool?.release(id);
    this.dropIfUnused(id);
  }

  /** Deletes a closed session that never had a turn or a title. */
  dropIfUnused(id: string): void {
    const record = this.store.sessions.get(id);
    if (record?.title === "" && record.head === null && !this.archive.isLive(id)) this.store.sessions.delete(id);
  }

  /** Cancels the turns, and ends each feed after the last event. */
  async close(): Promise<void> {
    this.#isClosing = true;
    await this.#pool?.close();
    this.feeds.close();
  }

  async #acquire(id: string): Promise<Session | undefined> {
    if (this.#isClosing) throw shuttingDown();
    return await this.#pool?.acquire(id);
  }
}

async function answerTo(session: Session, prompt: string, sender: Sender): Chat["answer"] {
  const answer = { outcome: emptyOutcome("interrupted", "The session closed."), isBadUsage: false };
  let hasTurn = false;
  const unsubscribe = session.subscribe((event) => {
    hasTurn ||= event.turn !== null;
    // Someone else may send a slash command meanwhile.
    if (event.type === "command.finished" && (hasTurn || event.data.id !== undefined)) return;
    answer.outcome = outcomeOf(event) ?? answer.outcome;
    answer.isBadUsage ||= isBadUsage(event);
  });
  await session.send({ type: "turn.start", data: { prompt } }, { ...sender, unattended: true }).finally(unsubscribe);
  return answer;
}

const POLL_MS = 50;
const RELAY_TIMEOUT_MS = 10_000;
const ANSWERS = { "permission.resolve": "permission.requested", "question.answer": "question.asked" } as const;

/** Posts a command to the process that owns the session, and resolves once that process has taken it. */
async function relay(
  store: Store,
  archive: StoredSessions,
  session: string,
  command: SessionCommand,
): Promise<void> {
  refuseForOwner(store, archive, session, command);
  const posted = store.inbox.post(session, withoutSecrets(command));
  for (let waited = 0; waited < RELAY_TIMEOUT_MS && archive.isLive(session); waited += POLL_MS) {
    await sleep(POLL_MS);
    if (!store.inbox.holds(posted)) return;
  }
  if (!store.inbox.withdraw(posted)) return;
  throw new SessionBusyError(
    "The kolk process that has this session open is not responding. Check whether it is suspended.",
  );
}

/** The inbox is in the database. A slash command stays whole, because it may be there to store what it is given. */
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
  rejectPastedKey(line, "input" in data ? data.input : undefined);
  const isAnswer = type === "permission.resolve" || type === "question.answer";
  const waiting = isAnswer ? archive.waitingPrompt(session, data.id) : undefined;
  if (isAnswer && waiting?.type !== ANSWERS[type]) throw nothingWaiting(data.id);
  // A key must not reach the inbox, which is on disk.
  if (isKeyCommand(line)) throw keyFromElsewhere();
  refuseKeyAnswer(archive, session, command);
  if (type === "turn.start" && !parseSlash(line) && store.sessions.get(session)?.status !== "idle") {
    throw turnIsRunning();
  }
}

function refuseKeyAnswer(archive: StoredSessions, session: string, { type, data }: SessionCommand): void {
  const waiting = type === "question.answer" ? archive.waitingPrompt(session, data.id) : undefined;
  if (waiting?.type === "question.asked" && waiting.data.secret) throw keyFromElsewhere();
}

function keyFromElsewhere(): KolkError {
  return usageError("A key can only be entered in the terminal where the session is open.");
}
