import type * as z from "zod/mini";
import { parseJson } from "../protocol/validate.ts";
import { brokenStreamError } from "./errors.ts";

/**
 * Reads one frame of a stream. What is no JSON object is noise, and unknown fields are ignored. A damaged frame
 * fails the reply, since it may have held a part of a file.
 */
export function readFrame<T>(data: string, schema: z.ZodMiniType<T>, server: string): T | undefined {
  if (!data.trimStart().startsWith("{")) return undefined;
  const frame = schema.safeParse(parseJson(data));
  if (!frame.success) throw brokenStreamError(server);
  return frame.data;
}
