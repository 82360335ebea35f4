import { tryOrUndefined } from "../util/attempt.ts";
import { isRecord } from "../util/validate.ts";

type Schema = Record<string, unknown>;

const MAX_DEPTH = 8;
/** Nested references can expand a short schema to millions of nodes. */
const MAX_PARTS = 500;
/** Ollama drops these keywords and llama.cpp's grammar fails on some, so they are moved into the description. */
const DESCRIBED_KEYWORDS = [
  "default",
  "minimum",
  "maximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "pattern",
  "format",
];

/** Rewrites a JSON Schema using only the keywords that every server passes on to the model. */
export function flattenSchema(root: Schema): Schema {
  // Depth is reduced first, so that one large argument does not strip the types from the others.
  for (let deepest = MAX_DEPTH;; deepest--) {
    const budget = { parts: deepest > 1 ? MAX_PARTS : Infinity };
    const flat = flattenTo(deepest, root, budget);
    if (budget.parts >= 0) return flat;
  }
}

function flattenTo(deepest: number, root: Schema, budget: { parts: number }): Schema {
  const flatten = (schema: unknown, above: readonly Schema[]): Schema => {
    if (!isRecord(schema) || --budget.parts < 0) return {};
    const own = [...partsOf(schema, root)].reverse().reduce(merge, {});
    const isLast = above.length >= deepest || above.includes(schema);
    const inner = (value: unknown): Schema => isLast ? {} : flatten(value, [...above, schema]);
    const notes = DESCRIBED_KEYWORDS.filter((key) => key in own).map((key) => `${key} ${JSON.stringify(own[key])}`)
      .join(", ");
    const variants = own.anyOf ?? own.oneOf;
    return defined({
      type: own.type,
      description: [own.description, notes && `(${notes})`].filter(Boolean).join(" ") || undefined,
      enum: "const" in own ? [own.const] : own.enum,
      items: own.items || own.type === "array" ? inner(own.items) : undefined,
      ...!isLast && {
        properties: isRecord(own.properties)
          ? Object.fromEntries(Object.entries(own.properties).map(([key, value]) => [key, inner(value)]))
          : undefined,
        required: Array.isArray(own.required) ? own.required : undefined,
        anyOf: Array.isArray(variants) ? variants.map(inner) : undefined,
      },
    });
  };
  return flatten(root, []);
}

/** Returns the schema and everything it includes through `$ref` and `allOf`. */
function partsOf(schema: Schema, root: Schema): Set<Schema> {
  const parts = new Set([schema]);
  for (const { $ref, allOf } of parts) {
    for (const part of [referredTo($ref, root), allOf].flat()) if (isRecord(part)) parts.add(part);
  }
  return parts;
}

function merge(under: Schema, over: Schema): Schema {
  const { properties, required } = under;
  return {
    ...under,
    ...over,
    ...isRecord(properties) && isRecord(over.properties) && { properties: { ...properties, ...over.properties } },
    ...Array.isArray(required) && Array.isArray(over.required) &&
      { required: [...new Set([...required, ...over.required])] },
  };
}

function referredTo(pointer: unknown, root: Schema): unknown {
  if (typeof pointer !== "string" || !/^#(?:\/|$)/.test(pointer)) return undefined;
  return (tryOrUndefined(() => decodeURIComponent(pointer)) ?? pointer).split("/").slice(1).map((key) =>
    key.replaceAll("~1", "/").replaceAll("~0", "~")
  )
    .reduce<unknown>((node, key) => typeof node === "object" && node ? Reflect.get(node, key) : undefined, root);
}

function defined(schema: Schema): Schema {
  return Object.fromEntries(Object.entries(schema).filter(([, value]) => value !== undefined));
}
