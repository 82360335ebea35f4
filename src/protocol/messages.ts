/** History in a form that belongs to no provider. A stored message never changes. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export type Arguments = Record<string, unknown>;

export interface ToolCall {
  id: string;
  name: string;
  args: Arguments;
}

export interface UserMessage {
  role: "user";
  text: string;
}

export interface AssistantMessage {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  reasoning?: string;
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
  /** Paths that the call changed, relative to the workspace. */
  changed: string[];
}

/** Stands for everything before it: a summary, then the earlier messages that it names by id. */
export interface Compaction {
  role: "compaction";
  /** Empty where only output was dropped. */
  summary: string;
  keeps: number[];
  /** By id, the text that a kept message is shown with in place of its own. Its reasoning is left out. */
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
export interface Preamble {
  system: string;
  tools: ToolSpec[];
  /** The model is offered no tools, and asks for its steps in the plain words that `system` describes. */
  plain?: boolean;
}

export function allowsCalls({ tools, plain = false }: Preamble): boolean {
  return tools.length > 0 || plain;
}
