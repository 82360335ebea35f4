// OpenRouter streams the reasoning of every model as blocks of `reasoning_details`.
import { isRecord } from "../../util/validate.ts";

export type Detail = Record<string, unknown>;

const READABLE = ["text", "summary"];

/** Merges a streamed chunk into its block. A signature covers a whole block, so the block must be sent back joined. */
export function addDetail(details: Detail[], piece: unknown): void {
  if (!isRecord(piece)) return;
  const last = details.at(-1);
  const continues = last && last.type === piece.type && last.index === piece.index && !("data" in piece) &&
    !(last.signature && piece.text);
  if (!continues) return void details.push({ ...piece });
  for (const [field, value] of Object.entries(piece)) {
    last[field] = READABLE.includes(field) ? `${last[field] ?? ""}${value ?? ""}` : value || (last[field] ?? value);
  }
}

export function isReadable(detail: Detail): boolean {
  return READABLE.some((field) => detail[field]);
}
