import type { Api } from "./choices.ts";

/** A provider-independent history message. Stored messages are immutable. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export type Arguments = Record<string, unknown>;

export interface ToolCall {
  id: string;
  name: string;
  args: Arguments;
}

/** Context that kolk sends along with a prompt or tool result. Compaction drops it like old tool output. */
export interface Attachment {
  /**
   * `file` and `image` come from mentions, and `code` from retrieval. `tools` announces tools added mid-session,
   * `session` changed facts of the prompt, and `job` a background command that has ended.
   */
  kind: "notes" | "git" | "memories" | "file" | "image" | "code" | "hook" | "tools" | "session" | "job";
  /** The source path, as the model would write it. */
  source?: string;
  /** The text for the model, including its heading. */
  text: string;
  /** The first and last line, if this is only part of a file. */
  lines?: [number, number];
  image?: Image;
}

export interface Image {
  type: string;
  base64: string;
}

export interface UserMessage {
  role: "user";
  text: string;
  /** The part of `text` that the user typed mid-turn. All other mid-turn text is written by kolk. */
  steering?: string;
  attached?: Attachment[];
}

/** The reasoning behind a reply, in a server's own format. It is sent back to that server only. */
export interface SealedReasoning {
  server: string;
  /** Absent for Chat Completions. */
  api?: Api;
  /** The field of a chat completion that held the reasoning's text. */
  field?: "reasoning" | "reasoning_content" | "content";
  /** OpenRouter's `reasoning_details`, or the parts of a reply on one of the native APIs. */
  details: Record<string, unknown>[];
  /** Gemini's `extra_content`, indexed like the calls. */
  signatures: unknown[];
}

export interface AssistantMessage {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  reasoning?: string;
  sealed?: SealedReasoning;
  /** Absent on the filler messages that kolk inserts to keep the roles alternating. */
  model?: string;
  /** The server's token count for the request. It is valid until the next compaction. */
  promptTokens?: number;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  name: string;
  text: string;
  ok: boolean;
  /** Used when the transcript is shown again. Older messages and calls that never ran have only `ok`. */
  status?: "ok" | "failed" | "refused" | "cancelled";
  changed: string[];
  attached?: Attachment[];
}

/** Replaces everything before it with a summary, followed by the earlier messages listed in `keeps`. */
export interface Compaction {
  role: "compaction";
  /** Empty if only tool output was dropped. */
  summary: string;
  keeps: number[];
  /** Replacement text for kept messages, by id. Their reasoning and attachments are dropped. */
  shortened?: Record<number, string>;
  /** The part of the summary that a model wrote. */
  account?: string;
}

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

/** The system prompt and tools that start every request. The prefix is frozen per session and mode. */
export interface PromptPrefix {
  system: string;
  tools: ToolSpec[];
  /** Guided mode: the model gets no tools, and requests actions in the text format that `system` describes. */
  guided?: boolean;
  /** The facts about the session that `system` states. */
  session?: string;
  /** The notes included in `system`. */
  notes?: Attachment[];
  /** The MCP servers and skills that `system` mentions. */
  extras?: string[];
}

export function attachmentsOf(message: Message): readonly Attachment[] {
  return message.role === "assistant" ? [] : message.attached ?? [];
}

/** Returns a message with its attachments. The user's words come last, because small models follow the last text. */
export function fullText(message: Message): string {
  const attached = attachmentsOf(message).map(({ text }) => text);
  return (message.role === "user" ? [...attached, message.text] : [message.text, ...attached]).join("\n\n");
}

export function imagesOf(message: Message): Image[] {
  return attachmentsOf(message).flatMap(({ image }) => image ?? []);
}

export function allowsCalls({ tools, guided = false }: PromptPrefix): boolean {
  return tools.length > 0 || guided;
}
