import { byteLength } from "../../util/text.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { LineStream } from "../../safety/secrets/line_stream.ts";

/**
 * Passes on a running call's output, up to `limit` bytes. It goes by whole lines, so that the scrubber
 * never sees half of a secret. What is held back or dropped is still in the call's result.
 */
export function liveOutput(limit: number, scrub: Scrub, show: (text: string) => void): (text: string) => void {
  const stream = new LineStream(scrub);
  let room = limit;
  let held = "";
  return (text) => {
    if (room <= 0) return;
    const lines = (held + text).slice(0, room + 1).split("\n");
    held = lines.pop() ?? "";
    const fitting = lines.filter((line) => (room -= byteLength(line) + 1) >= 0);
    if (held.length > room) room = 0;
    if (fitting.length) show(stream.take(fitting).join("\n") + "\n");
  };
}
