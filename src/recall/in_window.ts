import { type Attachment, attachmentsOf, type Message, type Preamble } from "../protocol/messages.ts";

/** What the model can already read. */
export class InWindow {
  readonly #attached: Attachment[];
  #texts: string[] | undefined;

  constructor({ notes = [] }: Preamble, private readonly messages: readonly Message[]) {
    this.#attached = [...notes, ...messages.flatMap(attachmentsOf)];
  }

  /** The newest one, which is what the model goes by. */
  latest(kind: Attachment["kind"], source?: string): Attachment | undefined {
    return this.#attached.findLast((one) => one.kind === kind && one.source === source);
  }

  sources(kind: Attachment["kind"]): string[] {
    return [...new Set(this.#attached.flatMap((one) => one.kind === kind && one.source || []))];
  }

  /** Counts these in, from now on. */
  add(attachments: readonly Attachment[]): void {
    this.#attached.push(...attachments);
    this.#texts = undefined;
  }

  /** Whether this very text was attached, read, written or said. */
  holds(text: string): boolean {
    this.#texts ??= [...this.#attached.map(({ text }) => text), ...this.messages.flatMap(textsOf)];
    return this.#texts.some((seen) => seen.includes(text));
  }
}

function textsOf(message: Message): string[] {
  if (message.role === "user") return [message.text];
  if (message.role === "tool") return [message.text.replace(/^\d+\t/gm, "")];
  return message.calls.flatMap(({ args }) => Object.values(args).filter((value) => typeof value === "string"));
}
