import type { SessionCommand } from "../protocol/commands.ts";
import { KolkError } from "../protocol/errors.ts";
import { isKeyCommand, rejectPastedKey } from "../protocol/key_redaction.ts";
import { parseSlash } from "../protocol/slash.ts";
import type { Store } from "../store/store.ts";
import { randomId } from "../util/ids.ts";
import { sleep } from "../util/time.ts";
import type { Listener, SessionClient, SessionReader } from "./client.ts";

const POLL_MS = 50;
const TIMEOUT_MS = 30_000;

/**
 * Stands in for a session that another process owns. Slash commands go to the owner through the inbox, and their
 * answers come back from the stored events. A prompt is refused: it would run with the owner's permissions and model.
 */
export class RemoteSession implements SessionClient {
  readonly #listeners = new Set<Listener>();
  #waiting = new AbortController();

  constructor(private readonly store: Store, readonly id: string) {}

  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async send({ type, data }: SessionCommand): Promise<void> {
    // This process runs no turn, so cancelling only ends its wait.
    if (type === "turn.cancel") return this.close();
    const line = type === "command.run" ? data.line : type === "turn.start" ? data.prompt : "";
    // A key must not reach the inbox, which is on disk.
    rejectPastedKey(line);
    if (isKeyCommand(line)) {
      throw new KolkError(`Session ${this.id} is open in another kolk. Run /key there, or without -r and -s.`);
    }
    if (!parseSlash(line, () => type === "command.run")) {
      throw new KolkError(
        `Session ${this.id} is open in another kolk. Wait for that one, or work on a copy: kolk -s ${this.id} -p "/sessions fork"`,
      );
    }
    await this.#relay(line, type === "command.run" ? data.id : undefined);
  }

  async reader(): Promise<SessionReader> {
    const { store, id } = this;
    const { readerFor } = await import("./history_reader.ts");
    return readerFor(store, { id, project: store.sessions.get(id)?.project ?? "" }, () => Promise.resolve([]));
  }

  close(): Promise<void> {
    this.#waiting.abort();
    this.#waiting = new AbortController();
    return Promise.resolve();
  }

  async #relay(line: string, ownId: string | undefined): Promise<void> {
    const id = randomId(8);
    const { store } = this;
    const { signal } = this.#waiting;
    let seen = store.events.lastSeq(this.id);
    const posted = store.inbox.post(this.id, { type: "command.run", data: { line, id } });
    try {
      for (let waited = 0, owned = true; owned && waited < TIMEOUT_MS; waited += POLL_MS) {
        await sleep(POLL_MS);
        if (signal.aborted) return;
        owned = store.isOwned(this.id);
        const events = store.events.after(this.id, seen);
        seen = events.at(-1)?.seq ?? seen;
        const answer = events.find((event) => event.type === "command.finished" && event.data.id === id);
        if (answer?.type !== "command.finished") continue;
        return this.#listeners.forEach((listener) => listener({ ...answer, data: { ...answer.data, id: ownId } }));
      }
    } finally {
      store.inbox.withdraw(posted);
    }
    throw new KolkError(`The kolk that had session ${this.id} open did not answer. Run the command again.`);
  }
}
