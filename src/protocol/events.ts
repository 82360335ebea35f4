// Events and fields are only ever added. On the launch path, import only types from here: the schemas are slow to
// build.
import * as z from "zod/mini";
import { EFFORTS, MODES, THEMES, TIERS } from "./choices.ts";
import { effect, view } from "./views.ts";

const text = z.string();
const paths = z.array(text);
export const usage = z.object({
  input_tokens: z.int(),
  output_tokens: z.int(),
  /** The parts of `input_tokens` that were read from, and written to, the provider's prompt cache. */
  cached_tokens: z.optional(z.int()),
  cache_write_tokens: z.optional(z.int()),
  cost_usd: z.number(),
  /** `cost_usd` leaves out requests to a paid model whose price is unknown. */
  unpriced: z.optional(z.boolean()),
});

const receipt = z.object({
  state: z.enum(["green", "red", "unverified"]),
  command: z.optional(text),
  /** Why the result is unverified, or why a failing check was left failing. */
  note: z.optional(text),
  /** How many candidate fixes a repair search tested in this turn. */
  candidates: z.optional(z.int()),
});

export const outcome = z.object({
  status: z.enum(["ok", "failed", "stopped", "needs_approval", "interrupted"]),
  result: text,
  usage,
  files_changed: paths,
  /** Present when files were changed, or a repair search ran. */
  check: z.optional(receipt),
  reason: z.optional(text),
  /** Set if the turn ended on the round limit, the loop guard, the length limit, or a failed or inconclusive check. */
  cause: z.optional(z.enum(["rounds", "loop", "length", "check"])),
});

export const eventData = {
  "session.started": z.object({ cwd: text, project: text, resumed: z.boolean() }),
  "session.ended": z.object({}),
  /** Sent only in interactive sessions. Each status replaces the previous one. */
  "session.status": z.object({
    title: z.optional(text),
    mode: z.enum(MODES),
    effort: z.enum(EFFORTS),
    permission: z.enum(TIERS),
    plan: z.boolean(),
    sandbox: z.boolean(),
    theme: z.enum(THEMES),
    model: z.optional(text),
    /** Set if the server was given with `--base-url`. */
    base_url: z.optional(text),
    window: z.optional(z.int()),
    context_tokens: z.int(),
    cost_usd: z.number(),
    /** The load state of a local model. */
    local: z.optional(z.enum(["loading", "ready"])),
    problem: z.optional(text),
    /** Progress text while the code index is being built. */
    indexing: z.optional(text),
    /** The model is a temporary override of the session's model. */
    detour: z.optional(z.boolean()),
    /** When the model's cooldown ends. */
    cools_until: z.optional(text),
    /** A paused turn is waiting to be resumed. */
    paused: z.optional(z.boolean()),
  }),
  "turn.started": z.object({
    prompt: text,
    mode: z.enum(MODES),
    effort: z.enum(EFFORTS),
    permission: z.enum(TIERS),
    /** The turn resumes a paused one. */
    continued: z.optional(z.boolean()),
  }),
  "turn.finished": outcome,
  "turn.cancelled": outcome,
  "message.delta": z.object({ text }),
  /** `calls` counts the tool calls that follow. A message with none is the final answer, unless kolk `nudged` the model. */
  "message.completed": z.object({ text, calls: z.int(), nudged: z.optional(z.boolean()) }),
  /** Clients should drop the deltas received since the last completed message. */
  "message.discarded": z.object({ reason: text }),
  "reasoning.delta": z.object({ text }),
  /** The server has read this many tokens of the prompt's uncached part. Only llama-server reports it. */
  "prompt.progress": z.object({ read: z.int(), total: z.int() }),
  /** What kolk is looking at while it locates code, and "" when it has finished. Only the full screen gets it. */
  "context.progress": z.object({ text }),
  "tool.requested": z.object({ id: text, name: text, args: z.record(text, z.unknown()), summary: text }),
  "tool.started": z.object({ id: text }),
  "tool.output": z.object({ id: text, text }),
  "tool.finished": z.object({
    id: text,
    name: text,
    status: z.enum(["ok", "failed", "refused", "cancelled"]),
    output: text,
    changed: paths,
    /** Set for a command that ran to completion. */
    exit_code: z.optional(z.int()),
    /** The diff of an edit or write, if the session was opened with `patches`. */
    patch: z.optional(text),
    duration_ms: z.int(),
  }),
  /** Changes that no tool call reported, such as those of a vendor CLI or a merged attempt. */
  "files.changed": z.object({ paths }),
  /** The `bash` call that follows is the project's check. */
  "check.started": z.object({ command: text }),
  "check.finished": receipt,
  /** A repair search is looking at `site`. Each event replaces the previous one, and may report one candidate. */
  "search.progress": z.object({
    site: text,
    tested: z.int(),
    candidate: z.optional(z.object({ origin: text, line: z.int(), code: text, result: text })),
  }),
  "permission.requested": z.object({
    id: text,
    call: text,
    tool: text,
    summary: text,
    reason: text,
    view,
    /** The rules that are saved if the answer has `keep`. */
    rules: z.optional(z.array(text)),
    /** The rule for read-only commands, which is saved if the answer has `preset`. */
    preset: z.optional(text),
  }),
  "permission.resolved": z.object({ id: text, decision: z.enum(["allow", "deny"]) }),
  /** A `secret` question has no options. Its answer is not echoed, and no event carries it. */
  "question.asked": z.object({
    id: text,
    question: text,
    options: z.array(text),
    secret: z.optional(z.boolean()),
    free_text: z.optional(z.boolean()),
  }),
  "question.answered": z.object({ id: text, answer: z.nullable(text) }),
  /** Sent again, with only the new task, when a task is added to a run. */
  "run.planned": z.object({
    id: text,
    tasks: z.array(z.object({
      id: text,
      kind: text,
      after: z.array(text),
      summary: text,
      slot: text,
      model: text,
      /** Describes the task's network access. */
      reach: text,
      note: z.optional(text),
    })),
  }),
  /** Sent again when the task switches to another model. */
  "subagent.started": z.object({
    id: text,
    session: text,
    run: z.optional(text),
    model: z.optional(text),
    note: z.optional(text),
  }),
  "subagent.progress": z.object({ id: text, text }),
  /** Sent for every planned task. `spent_usd` is what counts against `max_cost_usd`. */
  "subagent.finished": z.object({
    id: text,
    status: text,
    run: z.optional(text),
    note: z.optional(text),
    duration_ms: z.optional(z.int()),
    cost_usd: z.optional(z.number()),
    spent_usd: z.optional(z.number()),
    max_cost_usd: z.optional(z.number()),
  }),
  /** With `subagent`, the request came from a task or the critic, so it does not reflect the session's context. */
  "usage.reported": z.extend(usage, { model: text, window: z.int(), duration_ms: z.int(), subagent: z.optional(text) }),
  "checkpoint.created": z.object({ id: text }),
  /** Context that kolk attached automatically or for an @-mention. */
  "context.attached": z.object({
    items: z.array(z.object({ kind: text, source: z.optional(text), lines: z.optional(z.tuple([z.int(), z.int()])) })),
  }),
  "context.compacted": z.object({
    tokens_before: z.int(),
    tokens_after: z.int(),
    kind: z.optional(z.enum(["auto", "emergency", "manual"])),
    /** Describes what the model no longer sees. */
    gave_up: z.optional(text),
  }),
  /** Each progress message replaces the previous one. */
  "command.progress": z.object({ name: text, text }),
  "command.finished": z.object({
    id: z.optional(text),
    name: text,
    status: z.enum(["ok", "failed", "usage"]),
    view,
    effect: z.optional(effect),
  }),
  "provider.limit": z.object({ kind: text, model: text, message: text, resets_at: z.optional(text) }),
  /** The turn continues on another model. */
  "provider.switched": z.object({ from: text, to: text, billing: text, cause: z.optional(text) }),
  /** An informational message about background work. */
  "notice": z.object({ message: text }),
  "warning": z.object({
    message: text,
    /** Text that the user typed during a turn and the model never received. */
    unsent: z.optional(text),
    /** The conversation has been replaced, so clients should reload it. */
    reload: z.optional(z.boolean()),
    /** In a replay, the number of pruned events that this warning replaces. */
    pruned: z.optional(z.int()),
  }),
  "error": z.object({ kind: z.enum(["usage", "failed"]), message: text }),
};

export type EventType = keyof typeof eventData;
export type EventData<T extends EventType> = z.infer<typeof eventData[T]>;

/** An event without its envelope. */
export type EventBody = { [T in EventType]: { type: T; data: EventData<T> } }[EventType];
export type SessionEvent = { v: 1; seq: number; ts: string; session: string; turn: string | null } & EventBody;
export type Emit = <T extends EventType>(type: T, data: EventData<T>) => void;

export type Usage = z.infer<typeof usage>;
export type CheckReceipt = z.infer<typeof receipt>;
export type TurnOutcome = z.infer<typeof outcome>;
export type TurnStatus = TurnOutcome["status"];
