import type { Message, ToolCall, ToolMessage } from "../protocol/messages.ts";
import { isRecord } from "../protocol/validate.ts";
import type { Store } from "../store/store.ts";

const UNFINISHED_CALL = "kolk stopped before this call finished. It may have run in part; check before repeating it.";
const NO_REPLY = "(No answer yet.)";

/** The branch of the message tree that a session is on. Each message is stored before it counts. */
export class History {
  #messages: Message[] = [];
  #head: number | null = null;

  constructor(private readonly store: Store, private readonly session: string, head: number | null) {
    this.#load(head);
  }

  get head(): number | null {
    return this.#head;
  }

  get messages(): readonly Message[] {
    return this.#messages;
  }

  append(turn: string, given: Message): void {
    const { store, session } = this;
    const message = wellFormed(given) as Message;
    this.#head = store.db.transaction(() => {
      const id = store.messages.add(this.#head, { session, turn }, message);
      store.sessions.setHead(session, id);
      return id;
    });
    this.#messages.push(message);
  }

  /** Adds the user's words, after whatever a strict chat template needs before them. Nothing earlier changes. */
  appendPrompt(turn: string, text: string): void {
    for (const call of this.#unansweredCalls()) this.append(turn, resultWithoutRun(call, UNFINISHED_CALL));
    const last = this.#messages.at(-1);
    if (last && last.role !== "assistant") this.append(turn, { role: "assistant", text: NO_REPLY, calls: [] });
    this.append(turn, { role: "user", text });
  }

  /** Goes to another message of the tree. What is left behind stays stored. */
  moveTo(head: number | null): void {
    this.store.sessions.setHead(this.session, head);
    this.#load(head);
  }

  hasCall(id: string): boolean {
    return this.#messages.some((message) => message.role === "tool" && message.callId === id);
  }

  #load(head: number | null): void {
    const { summary, nodes } = head === null ? { nodes: [] } : this.store.messages.branch(head);
    const kept = nodes.map(({ message }) => message);
    this.#messages = summary === undefined ? kept : [...summaryBefore(kept[0], summary), ...kept];
    this.#head = head;
  }

  #unansweredCalls(): ToolCall[] {
    const index = this.#messages.findLastIndex(({ role }) => role !== "tool");
    const last = this.#messages[index];
    // Results are stored in the order of their calls.
    return last?.role === "assistant" ? last.calls.slice(this.#messages.length - index - 1) : [];
  }
}

export function resultWithoutRun({ id, name }: ToolCall, text: string): ToolMessage {
  return { role: "tool", callId: id, name, text, ok: false, changed: [] };
}

function summaryBefore(next: Message | undefined, summary: string): Message[] {
  const told: Message = { role: "user", text: `Summary of our conversation so far:\n${summary}` };
  return next?.role === "user" ? [told, { role: "assistant", text: "Understood.", calls: [] }] : [told];
}

/** Half of a Unicode character would make a strict server refuse every later request. */
function wellFormed(value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (Array.isArray(value)) return value.map(wellFormed);
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key.toWellFormed(), wellFormed(inner)]))
    : value;
}
