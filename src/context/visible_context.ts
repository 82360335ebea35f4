import { normalize } from "../platform/paths.ts";
import { type Attachment, attachmentsOf, type Message, type PromptPrefix } from "../protocol/messages.ts";
import { withoutLineNumbers } from "../providers/text_only_model.ts";

interface Passage {
  text: string;
  /** The part of a file that the passage shows, if any. */
  quote?: { source: string; code: string };
}

/** Tracks what is already in the model's context, so that nothing is attached twice. */
export class VisibleContext {
  readonly #attached: Attachment[];
  readonly #passages: Passage[];

  constructor({ notes = [] }: PromptPrefix, messages: readonly Message[]) {
    const calls = messages.flatMap((one) => one.role === "assistant" ? one.calls : []);
    const paths = new Map(calls.map(({ id, args }) => [id, args.path]));
    this.#attached = [...notes, ...messages.flatMap(attachmentsOf)];
    this.#passages = [
      ...notes.map(attachedPassage),
      ...messages.flatMap((message) => [...attachmentsOf(message).map(attachedPassage), ...passagesOf(message, paths)]),
    ];
  }

  all(kind: Attachment["kind"]): Attachment[] {
    return this.#attached.filter((one) => one.kind === kind);
  }

  /** Returns the newest attachment, which supersedes earlier ones. */
  latest(kind: Attachment["kind"], source?: string): Attachment | undefined {
    return this.all(kind).findLast((one) => one.source === source);
  }

  sources(kind: Attachment["kind"]): string[] {
    return [...new Set(this.all(kind).flatMap(({ source }) => source || []))];
  }

  add(attachments: readonly Attachment[]): void {
    this.#attached.push(...attachments);
    this.#passages.push(...attachments.map(attachedPassage));
  }

  /** Whether exactly this text appears in an attachment, a tool call, a tool result or a user message. */
  includes(text: string): boolean {
    return this.#passages.some((passage) => passage.text.includes(text));
  }

  /** Returns an `includes` for one file, which ignores copies from before the model saw another version of it. */
  visibilityCheck(source: string, content: string): (text: string) => boolean {
    const outdated = this.#passages.findLastIndex(({ quote }) =>
      quote?.source === source && !content.includes(quote.code.trimEnd())
    );
    const since = this.#passages.slice(Math.max(0, outdated));
    return (text) => since.some((passage) => passage.text.includes(text));
  }
}

/** Returns the part of a file that an attachment shows, without its heading and its fence. */
export function codeIn({ kind, text }: Attachment): string | undefined {
  return kind === "code" || kind === "file" ? /^(`{3,})\n([^]*)\n\1$/m.exec(text)?.[2] : undefined;
}

function attachedPassage(attachment: Attachment): Passage {
  const { source, text } = attachment;
  const code = codeIn(attachment);
  return { text, quote: source && code ? { source, code } : undefined };
}

function passagesOf(message: Message, paths: ReadonlyMap<string, unknown>): Passage[] {
  const passage = (text: string, path: unknown, isQuote: boolean): Passage => (
    { text, quote: isQuote && typeof path === "string" ? { source: normalize(path), code: text } : undefined }
  );
  if (message.role === "user") return [{ text: message.text }];
  if (message.role === "tool") {
    const isRead = message.name === "read" && message.ok;
    const text = isRead ? withoutLineNumbers(message.text).code : message.text;
    return [passage(text, paths.get(message.callId), isRead)];
  }
  return message.calls.flatMap(({ args }) =>
    Object.entries(args).flatMap(([key, value]) =>
      typeof value === "string" ? passage(value, args.path, key === "content" || key === "new") : []
    )
  );
}
