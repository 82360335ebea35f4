// The schemas of `codex exec --json` output. Unknown events and items are ignored.
import * as z from "zod/mini";

const text = z.catch(z.string(), "");
const count = z.catch(z.number(), 0);
const id = z.string();

const item = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agent_message"), text }),
  z.object({ type: z.literal("reasoning"), text }),
  z.object({ type: z.literal("error"), message: text }),
  z.object({
    type: z.literal("command_execution"),
    id,
    command: text,
    aggregated_output: text,
    exit_code: z.nullish(z.int()),
    status: text,
  }),
  z.object({
    type: z.literal("file_change"),
    id,
    changes: z.array(z.object({ path: z.string(), kind: text })),
    status: text,
  }),
  z.object({
    type: z.literal("mcp_tool_call"),
    id,
    server: text,
    tool: text,
    arguments: z.catch(z.record(z.string(), z.unknown()), {}),
    result: z.catch(z.nullish(z.object({ content: z.array(z.object({ text })) })), undefined),
    error: z.nullish(z.object({ message: text })),
    status: text,
  }),
  z.object({ type: z.literal("web_search"), id, query: text }),
  z.object({
    type: z.literal("todo_list"),
    id,
    items: z.array(z.object({ text, completed: z.catch(z.boolean(), false) })),
  }),
]);

const frame = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: id }),
  z.object({ type: z.literal(["item.started", "item.completed"]), item }),
  z.object({ type: z.literal("error"), message: text }),
  z.object({
    type: z.literal("turn.completed"),
    usage: z.catch(z.optional(z.object({ input_tokens: count, output_tokens: count })), undefined),
  }),
  z.object({ type: z.literal("turn.failed"), error: z.catch(z.object({ message: text }), { message: "" }) }),
]);

export type Frame = z.infer<typeof frame>;
export type Item = z.infer<typeof item>;

export function readFrame(value: unknown): Frame | undefined {
  return frame.safeParse(value).data;
}
