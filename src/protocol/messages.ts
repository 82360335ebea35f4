/** History in a form that belongs to no provider. A stored message never changes. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export type Arguments = Record<string, unknown>;

export interface ToolCall {
  id: string;
  name: string;
  args: Arguments;
}

/** What kolk hands the model beside a prompt or a result. A compaction drops it as it drops old output. */
export interface Attachment {
  /** A `file` or an `image` was mentioned, `code` was retrieved, and `tools` came after the prompt prefix was frozen. */
  kind: "notes" | "git" | "memories" | "file" | "image" | "code" | "hook" | "tools";
  /** The path that it comes from, as the model writes it. */
  source?: string;
  /** As the model reads it, with its heading. */
  text: string;
  /** The first and the last, where it is only a part of its file. */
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
  /** The part of `text` that the user typed while the turn ran. All else within a turn is kolk's own. */
  steering?: string;
  attached?: Attachment[];
}

/** The thinking behind a reply's calls, in a server's own form. That server needs it back, and no other gets it. */
export interface SealedReasoning {
  server: string;
  /** OpenRouter's `reasoning_details`. */
  details: Record<string, unknown>[];
  /** Gemini's `extra_content`, by the place of the call. */
  signatures: unknown[];
}

export interface AssistantMessage {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  reasoning?: string;
  sealed?: SealedReasoning;
  /** The model that wrote it. Absent on the notes that kolk puts in to keep the roles in order. */
  model?: string;
  /** The server's count of the request that it answers. It holds until the next compaction. */
  promptTokens?: number;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  name: string;
  text: string;
  ok: boolean;
  /** How it ended, for showing it again. Older messages, and calls that never ran, have only `ok`. */
  status?: "ok" | "failed" | "refused" | "cancelled";
  /** Paths that the call changed, relative to the workspace. */
  changed: string[];
  attached?: Attachment[];
}

/** Stands for everything before it: a summary, then the earlier messages that it names by id. */
export interface Compaction {
  role: "compaction";
  /** Empty where only output was dropped. */
  summary: string;
  keeps: number[];
  /** By id, the text that a kept message is shown with in place of its own. Reasoning and attachments are left out. */
  shortened?: Record<number, string>;
  /** The part of the summary that a model wrote. */
  account?: string;
}

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
}

/** What stands before the messages in every request. It is frozen per session and mode. */
export interface PromptPrefix {
  system: string;
  tools: ToolSpec[];
  /** The model is offered no tools, and asks for its steps in the plain words that `system` describes. */
  guided?: boolean;
  /** The notes that `system` holds. */
  notes?: Attachment[];
  /** The MCP servers and skills that it tells of. */
  extras?: string[];
}

export function attachmentsOf(message: Message): readonly Attachment[] {
  return message.role === "assistant" ? [] : message.attached ?? [];
}

/** All that the model reads of a message. The user's own words come last, since that is what a small model follows. */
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
