import type { Environment } from "../../platform/environment.ts";
import type { EventBody, SessionEvent } from "../../protocol/events.ts";
import type { SessionSummary, StoredMessage } from "../../protocol/session_summary.ts";
import type { Store } from "../../store/store.ts";
import { asEvents, isTurnEnd, promptsOf } from "../history_reader.ts";
import { overview, summarise } from "../summaries.ts";

export type WaitingPrompt = Extract<SessionEvent, { type: "permission.requested" | "question.asked" }>;

export interface Transcript {
  /** Each turn's events, followed by those that came before the next turn. */
  turns: EventBody[][];
  isRunning: boolean;
  /** The `seq` of the newest event that it reflects. */
  after: number;
}

/** Gives read-only access to any stored session, whichever process has it open. */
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

  title(id: string): string | undefined {
    return this.store.sessions.get(id)?.title;
  }

  /** Returns the conversation without its undone turns. */
  transcript(id: string): Transcript {
    const stored = this.store.events.all(id);
    const undone = new Set(this.store.checkpoints.undoneTurns(id));
    const events = stored.filter(({ turn }) => !turn || !undone.has(turn));
    const complete = new Set(events.flatMap(({ type, turn }) => type === "turn.started" ? [turn] : []));
    const endings = new Map(events.filter(isTurnEnd).map((event) => [event.turn, event]));
    // A fork has no events of the turns that it inherited, and an idle session has only their endings.
    const older = Map.groupBy(this.#lineage(id).filter(({ turn }) => !complete.has(turn)), ({ turn }) => turn);
    const prompts = promptsOf(this.store, id);
    const rebuilt = [...older].map(([turn, nodes]): EventBody[] => {
      const ending = endings.get(turn);
      return [...asEvents(prompts, nodes), ...ending ? [ending] : []];
    });
    const recorded = splitAtTurns(events.filter(({ turn }) => !turn || complete.has(turn)));
    return {
      turns: [...rebuilt, ...recorded],
      isRunning: [...complete].slice(-1).some((turn) => !endings.has(turn)),
      after: stored.at(-1)?.seq ?? 0,
    };
  }

  /** Returns the approval or question with this id if it is still waiting. Without an id, returns the newest. */
  waitingPrompt(id: string, prompt?: string): WaitingPrompt | undefined {
    const event = this.isLive(id) ? this.store.events.lastOfPrompt(id, prompt) : undefined;
    const isOpen = event?.type === "permission.requested" || event?.type === "question.asked";
    // A crash leaves the newest prompt without an answer.
    return isOpen && (prompt || this.store.sessions.get(id)?.status === "waiting") ? event : undefined;
  }

  #lineage(id: string): ReturnType<Store["messages"]["lineage"]> {
    return this.store.messages.lineage(this.store.sessions.get(id)?.head ?? null);
  }
}

function splitAtTurns(events: readonly EventBody[]): EventBody[][] {
  let turn = 0;
  return [...Map.groupBy(events, ({ type }) => type === "turn.started" ? ++turn : turn).values()];
}
