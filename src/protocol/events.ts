// The vocabulary only grows. Import types alone from here on the launch path: building the schemas takes time.
import * as z from "zod/mini";
import { EFFORTS, MODES, THEMES, TIERS } from "./choices.ts";
import { effect, view } from "./views.ts";

const text = z.string();
const paths = z.array(text);
export const usage = z.object({ input_tokens: z.int(), output_tokens: z.int(), cost_usd: z.number() });

const receipt = z.object({
  state: z.enum(["green", "red", "unverified"]),
  command: z.optional(text),
  /** Why it is unverified, or why a red check was left. */
  note: z.optional(text),
});

export const outcome = z.object({
  status: z.enum(["ok", "failed", "stopped", "needs_approval", "interrupted"]),
  result: text,
  usage,
  files_changed: paths,
  /** There when files were changed. */
  check: z.optional(receipt),
  /** Why the status is not `ok`. */
  reason: z.optional(text),
  /** Where it was the round limit, the loop guard, the model's length limit, or a check that was red or had no verdict. */
  cause: z.optional(z.enum(["rounds", "loop", "length", "check"])),
});

export const eventData = {
  "session.started": z.object({ cwd: text, project: text, resumed: z.boolean() }),
  "session.ended": z.object({}),
  /** Only an interactive session has these. Each replaces the one before it. */
  "session.status": z.object({
    title: z.optional(text),
    mode: z.enum(MODES),
    effort: z.enum(EFFORTS),
    permission: z.enum(TIERS),
    plan: z.boolean(),
    sandbox: z.boolean(),
    theme: z.enum(THEMES),
    model: z.optional(text),
    /** The server, where a flag named it. */
    base_url: z.optional(text),
    window: z.optional(z.int()),
    context_tokens: z.int(),
    cost_usd: z.number(),
    /** Of a model on this machine. */
    local: z.optional(z.enum(["loading", "ready"])),
    /** Why no model can be used. */
    problem: z.optional(text),
    /** How far the code index has come, while it is being built. */
    indexing: z.optional(text),
    /** The model only stands in for the session's own. */
    detour: z.optional(z.boolean()),
    /** While a limit holds for the model. */
    cools_until: z.optional(text),
    /** A turn is kept. */
    paused: z.optional(z.boolean()),
  }),
  "turn.started": z.object({
    prompt: text,
    mode: z.enum(MODES),
    effort: z.enum(EFFORTS),
    permission: z.enum(TIERS),
    /** It goes on with a turn that was kept. */
    continued: z.optional(z.boolean()),
  }),
  "turn.finished": outcome,
  "turn.cancelled": outcome,
  "message.delta": z.object({ text }),
  /** `calls` counts the tool calls that follow; a message with none is an answer. */
  "message.completed": z.object({ text, calls: z.int() }),
  /** Drop the deltas since the last completed message. */
  "message.discarded": z.object({ reason: text }),
  "reasoning.delta": z.object({ text }),
  "tool.requested": z.object({ id: text, name: text, args: z.record(text, z.unknown()), summary: text }),
  "tool.started": z.object({ id: text }),
  "tool.output": z.object({ id: text, text }),
  "tool.finished": z.object({
    id: text,
    name: text,
    status: z.enum(["ok", "failed", "refused", "cancelled"]),
    output: text,
    changed: paths,
    /** Of a command that ran to its end. */
    exit_code: z.optional(z.int()),
    /** What an edit or a write did, in a session that was opened with `patches`. */
    patch: z.optional(text),
    duration_ms: z.int(),
  }),
  /** What has changed beyond the files that calls named: by a vendor's program, or by an attempt that has landed. */
  "files.changed": z.object({ paths }),
  /** The `bash` call that follows is the project's check. */
  "check.started": z.object({ command: text }),
  "check.finished": receipt,
  "permission.requested": z.object({
    id: text,
    call: text,
    tool: text,
    summary: text,
    reason: text,
    view,
    /** The rules that an answer with `keep` would keep. */
    rules: z.optional(z.array(text)),
    /** The rule for read-only commands, where an answer with `preset` may take it. */
    preset: z.optional(text),
  }),
  "permission.resolved": z.object({ id: text, decision: z.enum(["allow", "deny"]) }),
  /** A `secret` one has no options. Its answer is typed unseen, and no event carries it. */
  "question.asked": z.object({ id: text, question: text, options: z.array(text), secret: z.optional(z.boolean()) }),
  /** A null `answer` means that the question was dismissed. */
  "question.answered": z.object({ id: text, answer: z.nullable(text) }),
  /** A run that gains a task is announced again, with that task alone. */
  "run.planned": z.object({
    id: text,
    tasks: z.array(z.object({
      id: text,
      kind: text,
      after: z.array(text),
      summary: text,
      slot: text,
      model: text,
      /** Whether it has the network, in words. */
      reach: text,
      note: z.optional(text),
    })),
  }),
  /** It comes again when the task moves to another model. */
  "subagent.started": z.object({
    id: text,
    session: text,
    run: z.optional(text),
    model: z.optional(text),
    note: z.optional(text),
  }),
  "subagent.progress": z.object({ id: text, text }),
  /** Every planned task has one. `spent_usd` is what counts against `max_cost_usd`. */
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
  /** With `subagent`, the request was a task's or the critic's, and says nothing of the session's window. */
  "usage.reported": z.extend(usage, { model: text, window: z.int(), duration_ms: z.int(), subagent: z.optional(text) }),
  "checkpoint.created": z.object({ id: text }),
  /** What kolk handed the model by itself, or for a mention. */
  "context.attached": z.object({
    items: z.array(z.object({ kind: text, source: z.optional(text), lines: z.optional(z.tuple([z.int(), z.int()])) })),
  }),
  "context.compacted": z.object({
    tokens_before: z.int(),
    tokens_after: z.int(),
    kind: z.optional(z.enum(["auto", "emergency", "manual"])),
    /** What the model no longer sees, in words. */
    gave_up: z.optional(text),
  }),
  /** Each replaces the one before it. */
  "command.progress": z.object({ name: text, text }),
  "command.finished": z.object({
    id: z.optional(text),
    name: text,
    status: z.enum(["ok", "failed", "usage"]),
    view,
    effect: z.optional(effect),
  }),
  "provider.limit": z.object({ kind: text, model: text, message: text, resets_at: z.optional(text) }),
  /** A turn goes on with another model. */
  "provider.switched": z.object({ from: text, to: text, billing: text, cause: z.optional(text) }),
  /** News of work in the background, with nothing wrong. */
  "notice": z.object({ message: text }),
  "warning": z.object({
    message: text,
    /** What the user typed during a turn, where the model never got it. */
    unsent: z.optional(text),
    /** The conversation is another one now. */
    reload: z.optional(z.boolean()),
    /** In a replay, the number of events that are no longer stored, and that this one stands for. */
    pruned: z.optional(z.int()),
  }),
  "error": z.object({ kind: z.enum(["usage", "failed"]), message: text }),
};

export type EventType = keyof typeof eventData;
export type EventData<T extends EventType> = z.infer<typeof eventData[T]>;

/** An event before it has its number. */
export type EventBody = { [T in EventType]: { type: T; data: EventData<T> } }[EventType];
export type SessionEvent = { v: 1; seq: number; ts: string; session: string; turn: string | null } & EventBody;
export type Emit = <T extends EventType>(type: T, data: EventData<T>) => void;

export type Usage = z.infer<typeof usage>;
export type CheckReceipt = z.infer<typeof receipt>;
export type TurnOutcome = z.infer<typeof outcome>;
export type TurnStatus = TurnOutcome["status"];
