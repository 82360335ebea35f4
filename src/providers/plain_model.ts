import {
  type AssistantMessage,
  type Attachment,
  attachmentsOf,
  type Message,
  type ToolCall,
  type ToolMessage,
} from "../protocol/messages.ts";
import { fenced } from "../protocol/text.ts";
import type { Model } from "./model.ts";

/** For a request with a `plain` preamble, it shows calls and results as ordinary talk about files. */
export function speakingPlainly(model: Model): Model {
  return {
    name: model.name,
    get window(): number {
      return model.window;
    },
    narrow: (window) => model.narrow?.(window),
    chat: (request, onDelta, signal) =>
      model.chat(request.plain ? { ...request, messages: inPlainWords(request.messages) } : request, onDelta, signal),
  };
}

/** Only user and assistant, in turns. What kolk looked up by itself stands before the words that it is for. */
function inPlainWords(messages: readonly Message[]): Message[] {
  const rendered: Message[] = [];
  let asker: AssistantMessage | undefined;
  let words: string[] = [];
  let results: string[] = [];
  let attached: Attachment[] = [];
  const endUserTurn = (): void => {
    const text = [...results, ...words].join("\n\n");
    if (text) rendered.push({ role: "user", text, ...attached.length && { attached } });
    [words, results, attached] = [[], [], []];
  };
  for (const message of messages) {
    attached.push(...attachmentsOf(message));
    if (message.role === "user") words.push(message.text);
    else if (message.role === "tool") {
      results.push(resultText(message, asker?.calls.find(({ id }) => id === message.callId)));
    } else {
      asker = message;
      // One with no model is kolk's own: a look-up, or a filler that keeps the roles in order.
      if (!message.model) continue;
      endUserTurn();
      rendered.push({ role: "assistant", text: message.text || message.calls.map(callText).join("\n"), calls: [] });
    }
  }
  endUserTurn();
  return rendered;
}

function resultText({ name, text, ok }: ToolMessage, call: ToolCall | undefined): string {
  if (name === "bash") return `$ ${call?.args.command}\n${text}`;
  const { code, partial } = withoutLineNumbers(text);
  if (name !== "read" || !ok || !code) return text;
  return `${call?.args.path}${partial ? " (a part of it)" : ""}\n${fenced(code)}`;
}

/** A small model would copy the numbers of a `read` into its code. */
export function withoutLineNumbers(page: string): { code: string; partial: boolean } {
  const lines = page.split("\n").flatMap((line) => /^\d+\t(.*)/s.exec(line)?.[1] ?? []);
  return { code: lines.join("\n"), partial: !page.startsWith("1\t") || /^\[(?:Lines \d|…)/m.test(page) };
}

/** For the calls that came without words: from another model, or in this one's own markup. */
function callText({ name, args }: ToolCall): string {
  if (name === "write" || name === "edit") return `${args.path}\n${fenced(String(args.content ?? args.new))}`;
  const verb = { read: "READ", grep: "SEARCH", bash: "RUN" }[name];
  return verb ? `${verb} ${args.command ?? args.pattern ?? args.path}` : `(${name})`;
}
