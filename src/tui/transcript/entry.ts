import type { EventData, TurnOutcome } from "../../protocol/events.ts";
import type { Arguments } from "../../protocol/messages.ts";
import type { View } from "../../protocol/views.ts";
import type { Highlighter } from "../text/highlight.ts";
import type { Role } from "../text/row.ts";

export interface RowOptions {
  width: number;
  highlighter: Pick<Highlighter, "spans">;
  /** The name of the key that unfolds an entry. */
  unfoldKey?: string;
}

export interface Call {
  kind: "call";
  id: string;
  name: string;
  summary: string;
  args: Arguments;
  state: "waiting" | "running" | EventData<"tool.finished">["status"];
  output: string;
  exitCode?: number;
  /** The diff of an edit or a write. */
  patch?: string;
  startedAt?: number;
  /** The duration, excluding the wait for approval. */
  durationMs?: number;
  /** What was shown for its approval. */
  preview?: View;
  isCheck: boolean;
}

export interface Subagent {
  id: string;
  /** `queued`, `running`, or how it ended. */
  status: string;
  summary?: string;
  /** How the task was planned, such as its kind and model. */
  details?: string;
  /** What it is doing, or how it ended. */
  state?: string;
  note?: string;
}

/** Streamed text stays in its `pieces`, so that a frame reads only those that are new. */
export type Content =
  | { kind: "welcome"; version: string; directory: string }
  | { kind: "setup"; problem: string }
  | { kind: "prompt"; text: string; steers?: boolean }
  | { kind: "answer"; pieces: string[] }
  | { kind: "thinking"; pieces: string[]; isOver: boolean }
  | { kind: "discarded"; reason: string; text: string }
  | Call
  | { kind: "subagents"; all: Subagent[] }
  | { kind: "note"; text: string; role: Role }
  | { kind: "view"; view: View }
  | { kind: "receipt"; outcome: TurnOutcome; seconds: number };

/** `revision` rises with each change, so that only a changed entry is laid out again. */
export type Entry = Content & { revision: number; unfolded?: boolean };
