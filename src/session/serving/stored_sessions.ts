import type { Environment } from "../../platform/environment.ts";
import type { EventBody, SessionEvent } from "../../protocol/events.ts";
import type { SessionSummary, StoredMessage } from "../../protocol/session_summary.ts";
import type { Store } from "../../store/store.ts";
import { asEvents } from "../history_reader.ts";
import { overview, summarise } from "../summaries.ts";

export type WaitingPrompt = Extract<SessionEvent, { type: "permission.requested" | "question.asked" }>;

/** Returns read-only access to any stored session, whichever process has it open. */
export class StoredSessions {
  constructor(private readonly store: Store, private readonly env: Environment) {}

  has(id: string): boolean {
    return this.store.sessions.get(id) !== undefined;
  }

  isLive(id: string): boolean {
    return this.store.isOwned(id);
  }

  all(): Promise<SessionSummary[]> {
    return overview(this.store, this.env);
  }

  async summary(id: string): Promise<SessionSummary | undefined> {
    const record = this.store.sessions.get(id);
    return record && (await summarise(this.store, this.env, [record]))[0];
  }

  lastSeq(id: string): number {
    return this.store.events.lastSeq(id);
  }

  messages(id: string): StoredMessage[] {
    return this.#lineage(id).map(({ id, turn, created_at, message }) => ({
      id,
      turn,
      created_at: new Date(created_at).toISOString(),
      role: message.role,
      content: message.text,
      ...message.role === "assistant" && { model: message.model, calls: message.calls },
      ...message.role === "tool" && { call: message.callId, name: message.name, ok: message.ok },
    }));
  }

  /**
   * Returns the conversation for a client that joins now: what came before the latest turn, and the `seq` from which
   * events supply the rest. Only messages reflect forks and undone turns, and only events reflect a running turn.
   */
  catchUp(id: string): { earlier: EventBody[]; after: number } {
    const start = this.store.events.lastFreshStart(id);
    const nodes = this.#lineage(id).filter(({ turn, created_at }) =>
      !start || (created_at <= Date.parse(start.ts) && (start.type !== "turn.started" || turn !== start.turn))
    );
    const after = start ? start.seq - 1 : nodes.length ? this.lastSeq(id) : 0;
    return { earlier: asEvents(this.store, id, nodes), after };
  }

  waitingPrompt(id: string, prompt: string): WaitingPrompt | undefined {
    const event = this.isLive(id) ? this.store.events.lastOfPrompt(id, prompt) : undefined;
    return event?.type === "permission.requested" || event?.type === "question.asked" ? event : undefined;
  }

  #lineage(id: string): ReturnType<Store["messages"]["lineage"]> {
    return this.store.messages.lineage(this.store.sessions.get(id)?.head ?? null);
  }
}
