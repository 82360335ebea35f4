import type { Attachment, Compaction, Message, ToolCall, ToolMessage } from "../protocol/messages.ts";
import { type Scrub, scrubberFor, scrubStrings } from "../safety/scrubber.ts";
import type { Branch, MessageNode } from "../store/messages.ts";
import type { Store } from "../store/store.ts";
import { wholeCharacters } from "../util/text.ts";
import { isRecord } from "../util/validate.ts";

const UNFINISHED_CALL = "kolk stopped before this call finished. It may have run in part; check before repeating it.";
const NO_REPLY = "(No answer yet.)";

/** The server's token count for the prompt prefix and the first `messages` messages. */
export interface TokenCount {
  messages: number;
  tokens: number;
}

/** Holds a session's current branch of the message tree. Each message is scrubbed and stored as it is added. */
export class History {
  #branch: Branch = { nodes: [] };
  #messages: Message[] = [];
  #head: number | null = null;
  #count: TokenCount | undefined;

  constructor(
    private readonly store: Store,
    private readonly session: string,
    head: number | null,
    private readonly scrub: Scrub = scrubberFor({}),
  ) {
    this.#load(head);
  }

  get head(): number | null {
    return this.#head;
  }

  /** The messages that the model is sent. A compaction replaces them, which invalidates indexes. */
  get messages(): readonly Message[] {
    return this.#messages;
  }

  /** The stored form of `messages`, without the summary that precedes them. */
  get branch(): Readonly<Branch> {
    return this.#branch;
  }

  /** The latest count that is still valid. */
  get count(): TokenCount | undefined {
    return this.#count;
  }

  /** Reads every message of the branch from the store, including those that were compacted. */
  lineage(): MessageNode[] {
    return this.store.messages.lineage(this.#head);
  }

  /** Records the server's count of the current messages. It is stored with the reply, so that it survives a resume. */
  setTokenCount(tokens: number): void {
    if (tokens > 0) this.#count = { messages: this.#messages.length, tokens };
  }

  append(turn: string, given: Message): void {
    const message = wellFormed(given.role === "assistant" ? given : scrubStrings(given, this.scrub)) as Message;
    if (message.role === "assistant" && this.#count?.messages === this.#messages.length) {
      message.promptTokens = this.#count.tokens;
    }
    this.#head = this.#add(turn, message);
    this.#branch.nodes.push({ id: this.#head, turn, message });
    this.#messages.push(message);
  }

  /** Adds a user message, preceded by whatever a strict chat template needs. Earlier messages do not change. */
  appendPrompt(turn: string, text: string, attached: Attachment[] = [], steering = ""): void {
    this.closeCalls(turn);
    for (const message of promptAfter(this.#messages.at(-1), text, attached, steering)) this.append(turn, message);
  }

  /** Makes the history end where the model speaks next. */
  prepareToContinue(turn: string): void {
    this.closeCalls(turn);
    if (this.#messages.at(-1)?.role === "assistant") this.appendPrompt(turn, "Continue with my last request.");
  }

  /** Tells the model, between turns, of something that the user did. */
  appendNote(text: string): void {
    this.appendPrompt("", text);
    this.append("", { role: "assistant", text: "Understood.", calls: [] });
  }

  /** Adds a result for each call that a crash left unanswered. */
  closeCalls(turn: string): void {
    for (const call of this.#unansweredCalls()) this.append(turn, resultWithoutRun(call, UNFINISHED_CALL));
  }

  compact(turn: string, compaction: Compaction): void {
    this.#load(this.#add(turn, wellFormed(scrubStrings(compaction, this.scrub)) as Compaction));
  }

  /**
   * Drops everything after a turn's prompt, using a compaction that keeps all earlier messages. A turn that runs in
   * steps has several prompts, and `text` tells which is meant.
   */
  truncateToPrompt(turn: string, text?: string): void {
    const { compaction, nodes } = this.#branch;
    const prompts = nodes.filter((node) => node.turn === turn && node.message.role === "user");
    const meant = prompts.findLast(({ message }) => message.text === text) ?? prompts[0];
    if (!meant) return;
    const prompt = nodes.indexOf(meant);
    const { summary = "", account, shortened } = compaction ?? {};
    this.compact(turn, {
      role: "compaction",
      summary,
      account,
      shortened,
      keeps: nodes.slice(0, prompt + 1).map(({ id }) => id),
    });
  }

  /** Undoes the latest compaction, if any. Later messages are copied onto the original branch. */
  undoCompaction(): boolean {
    const { store, session } = this;
    const { compaction, nodes } = this.#branch;
    if (!compaction) return false;
    this.#load(store.db.transaction(() => {
      let head = compaction.parent;
      for (const { turn, message } of nodes.filter(({ id }) => id > compaction.id)) {
        const uncounted = message.role === "assistant" ? { ...message, promptTokens: undefined } : message;
        head = store.messages.add(head, { session, turn }, uncounted);
      }
      store.sessions.setHead(session, head);
      return head;
    }));
    return true;
  }

  /** Moves to another message of the tree. The abandoned branch stays stored. */
  moveTo(head: number | null): void {
    this.store.sessions.setHead(this.session, head);
    this.#load(head);
  }

  hasCall(id: string): boolean {
    return this.#messages.some((message) => message.role === "tool" && message.callId === id);
  }

  #add(turn: string, message: Message | Compaction): number {
    const { store, session } = this;
    return store.db.transaction(() => {
      const id = store.messages.add(this.#head, { session, turn }, message);
      store.sessions.setHead(session, id);
      return id;
    });
  }

  #load(head: number | null): void {
    this.#branch = head === null ? { nodes: [] } : this.store.messages.branch(head);
    const { compaction, nodes } = this.#branch;
    const kept = nodes.map(({ message }) => message);
    const told = compaction?.summary ? summaryBefore(kept[0], compaction.summary) : [];
    this.#messages = [...told, ...kept];
    this.#head = head;
    this.#count = undefined;
    nodes.forEach(({ id, message }, index) => {
      if (message.role !== "assistant" || !message.promptTokens || id < (compaction?.id ?? 0)) return;
      this.#count = { messages: told.length + index, tokens: message.promptTokens };
    });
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

/** Returns a prompt, preceded by the filler that a strict chat template needs unless `last` is the assistant's. */
export function promptAfter(
  last: Message | undefined,
  text: string,
  attached: Attachment[] = [],
  steering = "",
): Message[] {
  const prompt: Message = { role: "user", text, ...attached.length && { attached }, ...steering && { steering } };
  return last && last.role !== "assistant" ? [{ role: "assistant", text: NO_REPLY, calls: [] }, prompt] : [prompt];
}

/** Leaves out a last reply whose calls do not all have a result yet. */
export function withoutOpenRound(messages: readonly Message[]): readonly Message[] {
  const index = messages.findLastIndex(({ role }) => role !== "tool");
  const last = messages[index];
  return last?.role === "assistant" && last.calls.length > messages.length - index - 1
    ? messages.slice(0, index)
    : messages;
}

function summaryBefore(next: Message | undefined, summary: string): Message[] {
  const told: Message = { role: "user", text: `Summary of our conversation so far:\n${summary}` };
  return next?.role === "user" ? [told, { role: "assistant", text: "Understood.", calls: [] }] : [told];
}

/** A lone surrogate would make a strict server reject every later request. */
function wellFormed(value: unknown): unknown {
  if (typeof value === "string") return wholeCharacters(value);
  if (Array.isArray(value)) return value.map(wellFormed);
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [wholeCharacters(key), wellFormed(inner)]))
    : value;
}
