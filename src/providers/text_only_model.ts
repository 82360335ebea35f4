import {
  type AssistantMessage,
  type Attachment,
  attachmentsOf,
  type Message,
  type ToolCall,
  type ToolMessage,
} from "../protocol/messages.ts";
import { fenced } from "../util/text.ts";
import type { Model, Reply } from "./model.ts";
import type { ReadingSpeed } from "./reading_speed.ts";

/** Wraps a guided model so that it sees tool calls and results as ordinary messages about files. */
export function textOnlyModel(model: Model, speed: ReadingSpeed): Model {
  return {
    name: model.name,
    get window(): number {
      return model.window;
    },
    narrow: (window) => model.narrow?.(window),
    readingSpeed: () => speed.tokensPerSecond,
    async chat(request, onDelta, signal): Promise<Reply> {
      const sent = request.guided ? { ...request, messages: toPlainText(request.messages) } : request;
      const reply = await model.chat(sent, onDelta, signal);
      speed.measure(sent, reply);
      return reply;
    },
  };
}

/** Returns alternating user and assistant messages. Files that kolk read come before the request they belong to. */
function toPlainText(messages: readonly Message[]): Message[] {
  const rendered: Message[] = [];
  let caller: AssistantMessage | undefined;
  let words: string[] = [];
  let results: Result[] = [];
  let attached: Attachment[] = [];
  const endUserTurn = (): void => {
    const text = [...results.map(resultText), ...words].join("\n\n");
    if (text) rendered.push({ role: "user", text, ...attached.length && { attached } });
    [words, results, attached] = [[], [], []];
  };
  for (const message of messages) {
    attached.push(...attachmentsOf(message));
    if (message.role === "user") words.push(message.text);
    else if (message.role === "tool") {
      addResult(results, message, caller?.calls.find(({ id }) => id === message.callId));
    } else {
      caller = message;
      // kolk wrote this message itself, as an automatic lookup or as filler between roles.
      if (!message.model) continue;
      endUserTurn();
      rendered.push({ role: "assistant", text: message.text || message.calls.map(callText).join("\n"), calls: [] });
    }
  }
  endUserTurn();
  return rendered;
}

/** A call's output, or consecutive excerpts of one file. */
type Result = string | { path: string; code: string; partial: boolean };

function addResult(results: Result[], { name, text, ok }: ToolMessage, call: ToolCall | undefined): void {
  const { code, partial } = withoutLineNumbers(text);
  const [path, last] = [String(call?.args.path), results.at(-1)];
  if (name !== "read" || !ok || !code) results.push(name === "bash" ? `$ ${call?.args.command}\n${text}` : text);
  else if (partial && typeof last === "object" && last.partial && last.path === path) {
    last.code += `\n${/^[ \t]*/.exec(code)?.[0]}...\n${code}`;
  } else results.push({ path, code, partial });
}

function resultText(result: Result): string {
  if (typeof result === "string") return result;
  return `${result.path}${result.partial ? " (a part of it)" : ""}\n${fenced(result.code)}`;
}

/** A small model would copy the line numbers of a `read` result into its code. */
export function withoutLineNumbers(page: string): { code: string; partial: boolean } {
  const lines = page.split("\n").flatMap((line) => /^\d+\t(.*)/s.exec(line)?.[1] ?? []);
  return { code: lines.join("\n"), partial: !page.startsWith("1\t") || /^\[(?:Lines \d|…)/m.test(page) };
}

/** Renders a call that has no accompanying text, such as one made by another model. */
function callText({ name, args }: ToolCall): string {
  if (name === "write" || name === "edit") return `${args.path}\n${fenced(String(args.content ?? args.new))}`;
  const verb = { read: "READ", grep: "SEARCH", bash: "RUN" }[name];
  return verb ? `${verb} ${args.command ?? args.pattern ?? args.path}` : `(${name})`;
}
