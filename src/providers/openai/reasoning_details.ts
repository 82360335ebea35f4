import { isRecord } from "../../protocol/validate.ts";

export type Detail = Record<string, unknown>;

const READABLE = ["text", "summary"];

/** Adds a streamed piece. A signature holds for a whole block, so the pieces of one must go back joined. */
export function addDetail(details: Detail[], piece: unknown): void {
  if (!isRecord(piece)) return;
  const last = details.at(-1);
  const goesOn = last && last.type === piece.type && last.index === piece.index && !("data" in piece) &&
    !(last.signature && piece.text);
  if (!goesOn) return void details.push({ ...piece });
  for (const [field, value] of Object.entries(piece)) {
    last[field] = READABLE.includes(field) ? `${last[field] ?? ""}${value ?? ""}` : value || (last[field] ?? value);
  }
}

export function isReadable(detail: Detail): boolean {
  return READABLE.some((field) => detail[field]);
}
