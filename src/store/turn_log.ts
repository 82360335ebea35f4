export const EVENT_LOG = "events.jsonl";

/** The fields of each line type in `logs/events.jsonl`. Lines also have `ts`, `type` and the ids, but never content. */
export interface LogFields {
  llm_call: {
    iteration: number;
    model: string;
    pass: "main" | "synthesis" | "correction";
    durationMs: number;
    promptTokens: number;
    completionTokens: number;
    toolCallCount: number;
  };
  tool_call: { iteration: number; name: string; success: boolean; status: string; durationMs: number };
  gate_decision: {
    iteration: number;
    toolName: string;
    outcome: "allowed" | "approved" | "denied" | "blocked" | "needs_approval" | "rate_limited";
    /** The rule that decided. */
    via: string;
  };
  retry: {
    iteration: number;
    kind: "stream" | "empty" | "deterministic" | "intent-nudge" | "tool-correction" | "repetition" | "thinking";
  };
  compaction: {
    kind: "auto" | "emergency" | "manual";
    messagesCompacted: number;
    tokensBefore: number;
    tokensAfter: number;
    durationMs: number;
  };
  memory_retrieval: { candidates: number; returned: number; topScore: number | null; providerAvailable: boolean };
  code_retrieval: { returned: number; embedded: boolean; durationMs: number };
  hook_run: { event: string; outcome: "ok" | "blocked" | "failed"; durationMs: number };
  mcp_server: { name: string; ok: boolean; tools: number; durationMs: number };
  skill_skipped: { path: string; reason: string };
  diagnostics: { iteration: number; ok: boolean; durationMs: number };
  planner_decision: { via: "plan" | "auto"; tasks?: number; accepted: boolean };
  subagent_spawn: { runId: string; subagentSessionId: string; kind: string; model: string };
  subagent_done: { runId: string; status: string; durationMs: number };
  loop_end: {
    iterations: number;
    reason: "done" | "max_iterations" | "loop_guard" | "limit" | "aborted" | "error";
  };
}

export type Log = <T extends keyof LogFields>(type: T, fields: LogFields[T]) => void;

export function turnLog(write: (line: string) => void, ids: { sessionId: string; turnId: string }): Log {
  return (type, fields) => write(JSON.stringify({ ts: new Date().toISOString(), type, ...ids, ...fields }));
}
