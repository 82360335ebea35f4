import { KolkError } from "../../protocol/errors.ts";
import { imageTypeOf, LARGEST_IMAGE, SIGN_BYTES } from "../../protocol/images.ts";
import type { Attachment } from "../../protocol/messages.ts";
import { byteLength, fenced, formatSize } from "../../util/text.ts";
import type { Model } from "../../providers/model.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { dropPartialLine, truncateToFit } from "../budget.ts";
import { decodeText, readStart } from "../file_text.ts";

const MAX_BYTES = 50 * 1024;
/** What is read of a file: for a range of lines far down, or so that no secret is halved before it is scrubbed. */
const MAX_READ = { lines: 5_000_000, start: 4 * MAX_BYTES };

export interface MentionTarget {
  real: string;
  /** As the model writes it. */
  source: string;
  lines?: [number, number];
}

/** Undefined for a file that is no image. */
export function imageIn(
  { real, source }: MentionTarget,
  model: Pick<Model, "name" | "vision">,
): Attachment | undefined {
  const { bytes: magic, size } = readStart(real, source, SIGN_BYTES);
  const type = imageTypeOf(magic);
  if (!type) return undefined;
  if (model.vision === false) {
    throw new KolkError(
      `${source} is an image, and ${model.name} has no vision. Name a model that has, with -m or /model.`,
    );
  }
  if (size > LARGEST_IMAGE) {
    throw new KolkError(`${source} is over ${formatSize(LARGEST_IMAGE)}. Scale the image down.`);
  }
  const base64 = readStart(real, source, size).bytes.toBase64();
  return { kind: "image", source, text: `[image: ${source}]`, image: { type, base64 } };
}

/** The text that a mention asks for, and whether that is all of it. */
export function textIn({ real, source, lines }: MentionTarget, scrub: Scrub): { text: string; isWhole: boolean } {
  const start = readStart(real, source, MAX_READ[lines ? "lines" : "start"]);
  const text = scrub(decodeText(start, source), real).replace(/\n$/, "");
  if (!lines) return { text, isWhole: start.bytes.length === start.size };
  const all = text.split("\n");
  if (lines[0] > all.length) throw new KolkError(`${source} has no line ${lines[0]} that can be read.`);
  return { text: all.slice(lines[0] - 1, lines[1]).join("\n"), isWhole: true };
}

/** `cut` says why the model gets only the start. */
export function quoteFile(
  { source, lines: asked }: Omit<MentionTarget, "real">,
  { text, isWhole }: { text: string; isWhole: boolean },
  room: number,
): { attachment: Attachment; cut?: string } {
  const capped = byteLength(text) <= MAX_BYTES ? text : capBytes(text);
  const kept = truncateToFit(capped, room);
  let cut: string | undefined;
  if (kept !== capped) cut = "the model's window has no room for more";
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
