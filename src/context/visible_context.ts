import { normalize } from "../platform/paths.ts";
import {
  type Attachment,
  attachmentsOf,
  type Message,
  type PromptPrefix,
  type ToolCall,
} from "../protocol/messages.ts";
import { withoutLineNumbers } from "../providers/text_only_model.ts";

interface Passage {
  text: string;
  /** What it shows of a file, if it does. */
  quote?: { source: string; code: string };
}

/** What the model can already read. */
export class VisibleContext {
  readonly #attached: Attachment[];
  readonly #passages: Passage[];

  constructor({ notes = [] }: PromptPrefix, messages: readonly Message[]) {
    const calls = new Map(
      messages.flatMap((one) => one.role === "assistant" ? one.calls : []).map((call) => [call.id, call]),
    );
    this.#attached = [...notes, ...messages.flatMap(attachmentsOf)];
    this.#passages = [
      ...notes.map(attachedPassage),
      ...messages.flatMap((message) => [...attachmentsOf(message).map(attachedPassage), ...passagesOf(message, calls)]),
    ];
  }

  all(kind: Attachment["kind"]): Attachment[] {
    return this.#attached.filter((one) => one.kind === kind);
  }

  /** The newest one, which is what the model goes by. */
  latest(kind: Attachment["kind"], source?: string): Attachment | undefined {
    return this.all(kind).findLast((one) => one.source === source);
  }

  sources(kind: Attachment["kind"]): string[] {
    return [...new Set(this.all(kind).flatMap(({ source }) => source || []))];
  }

  /** Counts these in, from now on. */
  add(attachments: readonly Attachment[]): void {
    this.#attached.push(...attachments);
    this.#passages.push(...attachments.map(attachedPassage));
  }

  /** Whether this very text was attached, read, written or said. */
  includes(text: string): boolean {
    return this.#passages.some((passage) => passage.text.includes(text));
  }

  /** The same for the parts of a file. A copy counts no longer once the model has seen another version after it. */
  visibilityCheck(source: string, content: string): (text: string) => boolean {
    const outdated = this.#passages.findLastIndex(({ quote }) =>
      quote?.source === source && !content.includes(quote.code.trimEnd())
    );
    const since = this.#passages.slice(Math.max(0, outdated));
    return (text) => since.some((passage) => passage.text.includes(text));
  }
}

/** The part of a file that an attachment shows, without its heading and its fence. */
export function codeIn({ kind, text }: Attachment): string | undefined {
  return kind === "code" || kind === "file" ? /^(`{3,})\n([^]*)\n\1$/m.exec(text)?.[2] : undefined;
}

function attachedPassage(attachment: Attachment): Passage {
  const { source, text } = attachment;
  const code = codeIn(attachment);
  return { text, quote: source && code ? { source, code } : undefined };
}

function passagesOf(message: Message, calls: ReadonlyMap<string, ToolCall>): Passage[] {
  const passage = (text: string, path: unknown, isQuote: boolean): Passage => (
    { text, quote: isQuote && typeof path === "string" ? { source: normalize(path), code: text } : undefined }
  );
  if (message.role === "user") return [{ text: message.text }];
  if (message.role === "tool") {
    const isRead = message.name === "read" && message.ok;
    return [
      passage(
        isRead ? withoutLineNumbers(message.text).code : message.text,
        calls.get(message.callId)?.args.path,
        isRead,
      ),
    ];
  }
  return message.calls.flatMap(({ args }) =>
    Object.entries(args).flatMap(([key, value]) =>
      typeof value === "string" ? passage(value, args.path, key === "content" || key === "new") : []
    )
  );
}
