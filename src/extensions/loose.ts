import type * as z from "zod/mini";
import { normalizeKeys } from "../config/normalize.ts";
import { isRecord, validate, type Validated } from "../util/validate.ts";

/** Checks what another program's file holds: keys in any letter case, and those that kolk has no use for, are fine. */
export function validateLoosely<T>(schema: z.ZodMiniType<T>, value: unknown): Validated<T> {
  return validate(schema, normalizeKeys(schema, value, () => {}));
}

export function entriesOf(value: unknown): [string, unknown][] {
  return Object.entries(isRecord(value) ? value : {});
}

/** Hooks and servers give their `timeout` in seconds or, from 1,000 on, in milliseconds. */
export function inMilliseconds(timeout: number): number {
  return timeout < 1000 ? timeout * 1000 : timeout;
}
