import type { SessionEvent } from "../protocol/events.ts";
import type { Frame } from "../session/serving/event_feeds.ts";

export function asLines(frames: readonly Frame[]): string {
  return frames.map(({ text }) => `${text}\n`).join("");
}

export function eventsIn(frames: readonly Frame[]): SessionEvent[] {
  return frames.map(({ text }) => JSON.parse(text) as SessionEvent);
}
