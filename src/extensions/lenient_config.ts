import type * as z from "zod/mini";
import { normalizeKeys } from "../config/normalize.ts";
import { isRecord, validate, type Validated } from "../util/validate.ts";

/** Validates another tool's configuration, ignoring letter case and unknown keys. */
export function validateLoosely<T>(schema: z.ZodMiniType<T>, value: unknown): Validated<T> {
  return validate(schema, normalizeKeys(schema, value, () => {}));
}

export function entriesOf(value: unknown): [string, unknown][] {
  return Object.entries(isRecord(value) ? value : {});
}

/** A hook's or server's `timeout` is in seconds if it is below 1000, and otherwise in milliseconds. */
export function inMilliseconds(timeout: number): number {
  return timeout < 1000 ? timeout * 1000 : timeout;
}
