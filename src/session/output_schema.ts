import { answerReader, type JsonSchema } from "../agent/structured_answer.ts";
import { messageOf, usageError } from "../protocol/errors.ts";
import { oneLine } from "../util/text.ts";
import { isRecord } from "../util/validate.ts";

/** Reads the value of --output-schema, which is a JSON Schema or the path of one. */
export function readOutputSchema(value: string): JsonSchema {
  try {
    const isInline = value.trimStart().startsWith("{");
    const schema: unknown = JSON.parse(isInline ? value : new TextDecoder().decode(Deno.readFileSync(value)));
    if (!isRecord(schema)) throw new Error("it is not a JSON object");
    answerReader(schema);
    return schema;
  } catch (error) {
    const cause = oneLine(messageOf(error), 200).replace(/\.$/, "");
    throw usageError(`Cannot use --output-schema: ${cause}. Give it a JSON Schema, or the path of a file with one.`);
  }
}
