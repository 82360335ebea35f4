/** Parses JSON that is only passed on. Numbers stay as written, so `JSON.stringify` does not round a 64-bit ID. */
export function parseJsonExactly(text: string): unknown {
  const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };
  return JSON.parse(
    text,
    (_, value: unknown, context?: { source: string }) =>
      typeof value === "number" && !Number.isSafeInteger(value) && context ? rawJSON(context.source) : value,
  );
}
