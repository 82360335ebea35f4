import * as z from "zod/mini";
import { sessionCommand } from "./commands.ts";
import { eventData } from "./events.ts";

/** An event with its envelope, as it is sent to clients. */
export const sessionEvent = z.union(
  Object.entries(eventData).map(([type, data]) =>
    z.object({
      v: z.literal(1),
      seq: z.int(),
      ts: z.string(),
      session: z.string(),
      turn: z.nullable(z.string()),
      type: z.literal(type),
      data,
    })
  ),
);

/** Objects allow additional properties, because later versions may add fields. */
export function asJsonSchema(schema: z.core.$ZodType): Record<string, unknown> {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    io: "input",
    override({ jsonSchema }): void {
      // These bounds are an artifact of JavaScript's number type.
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return rest;
}

export function protocolSchema(): Record<string, unknown> {
  return {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    title: "One frame of kolk's protocol: an event or a command",
    anyOf: [{ $ref: "#/$defs/event" }, { $ref: "#/$defs/command" }],
    $defs: { event: asJsonSchema(sessionEvent), command: asJsonSchema(sessionCommand) },
  };
}
