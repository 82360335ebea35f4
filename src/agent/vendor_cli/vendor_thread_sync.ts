import * as z from "zod/mini";
import { fullText, type Image, imagesOf, type Message } from "../../protocol/messages.ts";
import { transcriptOf } from "../../providers/vendors/transcript.ts";
import type { VendorThread } from "../../providers/vendors/vendor.ts";
import type { SessionFacts } from "../../store/session_facts.ts";
import type { History } from "../history.ts";

const storedThread = z.object({
  id: z.string(),
  totals: z.object({ input_tokens: z.number(), output_tokens: z.number(), cost_usd: z.number() }),
  /** The newest message of kolk's history that the thread holds. */
  head: z.number(),
});

type StoredThread = z.infer<typeof storedThread>;

export interface VendorPrompt {
  text: string;
  images: Image[];
  thread: VendorThread | undefined;
}

const TRANSCRIPT_CHARS = 120_000;
const EARLIER = "This conversation began elsewhere. Here is its record, for you to continue from:";
const MEANWHILE = "Since your last answer, the conversation continued elsewhere. Here is the record of that:";
const CONTINUE =
  "Continue with my last request from where the record ends. Look at what is done before you repeat a step.";

/** Keeps a vendor's thread in sync with the history, which other models, /undo and compaction also change. */
export class VendorThreadSync {
  readonly #name: string;

  constructor(
    private readonly facts: SessionFacts,
    private readonly session: string,
    vendor: string,
    private readonly history: History,
  ) {
    this.#name = `thread:${vendor}`;
  }

  /**
   * Returns what to send next. No thread is stored until `keep` or `putBack` is called, because after a crash its state
   * would be unknown.
   */
  takeOut(): VendorPrompt & { putBack(): void } {
    const before = this.#stored;
    const unsent = before && this.#since(before.head);
    const messages = unsent ?? this.history.messages;
    const last = messages.at(-1);
    const prompt = last?.role === "user" ? last : undefined;
    const record = transcriptOf(prompt ? messages.slice(0, -1) : messages, TRANSCRIPT_CHARS);
    const told = record && `${unsent ? MEANWHILE : EARLIER}\n<record>\n${record}\n</record>\n\n`;
    this.#save(undefined);
    return {
      text: told + (prompt ? fullText(prompt) : record ? CONTINUE : "Continue with my last request."),
      images: prompt ? imagesOf(prompt) : [],
      thread: unsent && before && { id: before.id, totals: before.totals },
      putBack: () => this.#save(before),
    };
  }

  /** Stores a thread that contains the whole current history. */
  keep(thread: VendorThread | undefined): void {
    const { head } = this.history;
    this.#save(thread && head !== null ? { ...thread, head } : undefined);
  }

  /** Returns undefined if the thread contains something that the history no longer does. */
  #since(head: number): Message[] | undefined {
    const { compaction, nodes } = this.history.branch;
    if (compaction?.id === head) return nodes.filter(({ id }) => id > head).map(({ message }) => message);
    const index = (compaction?.id ?? 0) > head ? -1 : nodes.findIndex(({ id }) => id === head);
    return index < 0 ? undefined : nodes.slice(index + 1).map(({ message }) => message);
  }

  get #stored(): StoredThread | undefined {
    return storedThread.safeParse(this.facts.get(this.session, this.#name)).data;
  }

  #save(value: StoredThread | undefined): void {
    this.facts.set(this.session, this.#name, value);
  }
}
