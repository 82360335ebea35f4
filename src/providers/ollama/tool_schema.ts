import { isRecord } from "../../protocol/validate.ts";

type Schema = Record<string, unknown>;

const MAX_DEPTH = 8;
/** Ollama drops these keywords, so they are spelt out in the description. */
const SPELT_OUT = [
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

/** Rewrites a JSON Schema in the few keywords that Ollama passes on to the model. */
export function flattenSchema(schema: Schema, root: Schema = schema, depth = 0): Schema {
  const own = { ...referredTo(schema, root), ...schema };
  const inner = (value: unknown): Schema =>
    isRecord(value) && depth < MAX_DEPTH ? flattenSchema(value, root, depth + 1) : {};
  const notes = SPELT_OUT.filter((key) => key in own).map((key) => `${key} ${JSON.stringify(own[key])}`).join(", ");
  const variants = own.anyOf ?? own.oneOf;
  const flat = {
    type: own.type,
    description: [own.description, notes && `(${notes})`].filter(Boolean).join(" ") || undefined,
    enum: "const" in own ? [own.const] : own.enum,
    items: own.items && inner(own.items),
    properties: isRecord(own.properties)
      ? Object.fromEntries(Object.entries(own.properties).map(([key, value]) => [key, inner(value)]))
      : undefined,
    required: own.required,
    anyOf: Array.isArray(variants) ? variants.map(inner) : undefined,
  };
  return Object.fromEntries(Object.entries(flat).filter(([, value]) => value !== undefined));
}

function referredTo({ $ref }: Schema, root: Schema): Schema {
  if (typeof $ref !== "string" || !$ref.startsWith("#")) return {};
  const target = $ref.split("/").slice(1).reduce<unknown>((node, key) => isRecord(node) ? node[key] : undefined, root);
  return isRecord(target) ? target : {};
}
