import type { EventData } from "./events.ts";

type Compacted = Pick<EventData<"context.compacted">, "tokens_before" | "tokens_after" | "gave_up">;

export function describeCompaction({ tokens_before, tokens_after, gave_up }: Compacted): string {
  return `Compacted from ${tokens_before} to about ${tokens_after} tokens${gave_up ? `: ${gave_up}` : ""}.`;
}
