import { KolkError } from "../../protocol/errors.ts";
import type { Attachment } from "../../protocol/messages.ts";
import type { Model } from "../../providers/model.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { imageTypeOf, MAGIC_BYTES, MAX_IMAGE_BYTES } from "../../util/images.ts";
import { byteLength, fenced, formatSize } from "../../util/text.ts";
import { dropPartialLine, truncateToFit } from "../budget.ts";
import { decodeText, readStart } from "../file_text.ts";

const MAX_BYTES = 50 * 1024;
/** More is read than is attached, to reach a line range far down and so that no secret is split before scrubbing. */
const MAX_READ = { lines: 5_000_000, start: 4 * MAX_BYTES };

export type ImageViewer = Pick<Model, "name" | "vision">;

export interface MentionTarget {
  real: string;
  /** The path as the model writes it. */
  source: string;
  lines?: [number, number];
}

/** Returns undefined if the file is not an image. */
export function imageIn({ real, source }: MentionTarget, model: ImageViewer): Attachment | undefined {
  const { bytes: magic, size } = readStart(real, source, MAGIC_BYTES);
  const type = imageTypeOf(magic);
  if (!type) return undefined;
  if (model.vision === false) {
    throw new KolkError(`${source} is an image, but ${model.name} has no vision. Switch models with -m or /model.`);
  }
  if (size > MAX_IMAGE_BYTES) {
    throw new KolkError(`${source} is larger than ${formatSize(MAX_IMAGE_BYTES)}. Resize the image.`);
  }
  const base64 = readStart(real, source, size).bytes.toBase64();
  return { kind: "image", source, text: `[image: ${source}]`, image: { type, base64 } };
}

/** Returns the text that a mention asks for, and whether it is complete. */
export function textIn({ real, source, lines }: MentionTarget, scrub: Scrub): { text: string; isWhole: boolean } {
  const start = readStart(real, source, MAX_READ[lines ? "lines" : "start"]);
  const text = scrub(decodeText(start, source), real).replace(/\n$/, "");
  if (!lines) return { text, isWhole: start.bytes.length === start.size };
  const all = text.split("\n");
  if (lines[0] > all.length) throw new KolkError(`${source} has no readable line ${lines[0]}.`);
  return { text: all.slice(lines[0] - 1, lines[1]).join("\n"), isWhole: true };
}

/** Formats a file as an attachment. If it is truncated, `cut` is the reason. */
export function quoteFile(
  { source, lines: asked }: Omit<MentionTarget, "real">,
  { text, isWhole }: { text: string; isWhole: boolean },
  room: number,
): { attachment: Attachment; cut?: string } {
  const capped = byteLength(text) <= MAX_BYTES ? text : capBytes(text);
  const kept = truncateToFit(capped, room);
  let cut: string | undefined;
  if (kept !== capped) cut = "the context window is full";
  else if (capped !== text || !isWhole) cut = "it is over 50 KB";
  const first = asked?.[0] ?? 1;
  const last = first + kept.split("\n").length - 1;
  const lines: Attachment["lines"] = cut || asked ? [first, last] : undefined;
  const note = cut ? `\n[Cut after line ${last}: ${cut}. The rest is truncated; read it from the file.]` : "";
  return { attachment: { kind: "file", source, lines, text: quoted(source, lines, kept) + note }, cut };
}

export function quoted(source: string, lines: Attachment["lines"], text: string): string {
  return `${source}${lines ? ` (lines ${lines.join("-")})` : ""}\n${fenced(text)}`;
}

function capBytes(text: string): string {
  return dropPartialLine(text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(MAX_BYTES)).read));
}
