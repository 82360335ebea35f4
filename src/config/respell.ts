import type * as z from "zod/mini";
import { choose } from "../protocol/choices.ts";
import { isRecord } from "../protocol/validate.ts";

/**
 * Spells keys and choices as the schema does, whatever their letter case, and drops the keys that are null.
 * A switch may be on or off. Keys that the schema does not know go to `onUnknown` by their dotted path.
 */
export function respell(
  schema: z.core.$ZodType,
  value: unknown,
  onUnknown: (key: string) => void,
  prefix = "",
): unknown {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "optional") return respell(def.innerType, value, onUnknown, prefix);
  if (def.type === "union") {
    return def.options.reduce((spelt, option) => respell(option, spelt, onUnknown, prefix), value);
  }
  if (def.type === "enum" && typeof value === "string") {
    return choose(Object.values(def.entries).map(String), value) ?? value;
  }
  if (def.type === "boolean" && typeof value === "string") {
    const word = choose(["on", "off"], value);
    return word ? word === "on" : value;
  }
  if (def.type === "array" && Array.isArray(value)) {
    return value.map((item) => respell(def.element, item, onUnknown, prefix));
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
      return [[field[0], respell(field[1], inner, onUnknown, `${prefix}${field[0]}.`)]];
    }),
  );
}
