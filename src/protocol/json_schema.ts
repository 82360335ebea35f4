import * as z from "zod/mini";
import { sessionCommand } from "./commands.ts";
import { eventData } from "./events.ts";

/** A whole event, as one frame carries it. */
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

/** It leaves objects open to more fields, since the vocabulary grows. */
export function asJsonSchema(schema: z.core.$ZodType): Record<string, unknown> {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    io: "input",
    override({ jsonSchema }): void {
      // Bounds that only say what JavaScript can count.
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return rest;
}

/** The protocol's published JSON Schema. */
export function protocolSchema(): Record<string, unknown> {
  return {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    title: "One frame of kolk's protocol: an event or a command",
    anyOf: [{ $ref: "#/$defs/event" }, { $ref: "#/$defs/command" }],
    $defs: { event: asJsonSchema(sessionEvent), command: asJsonSchema(sessionCommand) },
  };
}
