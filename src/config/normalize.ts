import type * as z from "zod/mini";
import { matchChoice } from "../protocol/choices.ts";
import { isRecord } from "../util/validate.ts";

/**
 * Normalizes the letter case of keys and choices to the schema's, drops null values, and reads "on" and "off" as
 * booleans. Unknown keys are reported to `onUnknown` by their dotted path.
 */
export function normalizeKeys(
  schema: z.core.$ZodType,
  value: unknown,
  onUnknown: (key: string) => void,
  prefix = "",
): unknown {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "optional") return normalizeKeys(def.innerType, value, onUnknown, prefix);
  if (def.type === "union") {
    return def.options.reduce((normalized, option) => normalizeKeys(option, normalized, onUnknown, prefix), value);
  }
  if (def.type === "enum" && typeof value === "string") {
    return matchChoice(Object.values(def.entries).map(String), value) ?? value;
  }
  if (def.type === "boolean" && typeof value === "string") {
    const word = matchChoice(["on", "off"], value);
    return word ? word === "on" : value;
  }
  if (def.type === "array" && Array.isArray(value)) {
    return value.map((item) => normalizeKeys(def.element, item, onUnknown, prefix));
  }
  if (!isRecord(value) || (def.type !== "object" && def.type !== "record")) return value;

  const fieldFor = (key: string): [string, z.core.$ZodType] | undefined =>
    def.type === "record"
      ? [key, def.valueType]
      : Object.entries(def.shape).find(([known]) => known.toLowerCase() === key.toLowerCase());
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => {
      const field = fieldFor(key);
      if (!field) onUnknown(prefix + key);
      if (!field || inner === null) return [];
      return [[field[0], normalizeKeys(field[1], inner, onUnknown, `${prefix}${field[0]}.`)]];
    }),
  );
}

const VARIABLE = /^[a-z_]\w*$/i;
/** Many API keys are valid variable names; a long run of random characters gives them away. */
const RANDOM_RUN = /(?=[a-z]{0,23}\d)[a-z\d]{16}|[a-z]{24}/i;

/** Removes each `apiKeyEnv` that looks like an actual key, so that it is never shown. Returns the endpoints' names. */
export function dropPastedKeys(endpoints: unknown): string[] {
  return Object.entries(isRecord(endpoints) ? endpoints : {}).flatMap(([name, endpoint]) => {
    if (!isRecord(endpoint) || typeof endpoint.apiKeyEnv !== "string") return [];
    if (VARIABLE.test(endpoint.apiKeyEnv) && !RANDOM_RUN.test(endpoint.apiKeyEnv)) return [];
    delete endpoint.apiKeyEnv;
    return [name];
  });
}
