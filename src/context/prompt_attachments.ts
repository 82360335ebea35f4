import type { PromptAttachment } from "../protocol/commands.ts";
import { usageError } from "../protocol/errors.ts";
import type { Emit } from "../protocol/events.ts";
import type { Attachment } from "../protocol/messages.ts";
import type { Scrub } from "../safety/scrubber.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { imageTypeOf, MAX_IMAGE_BYTES } from "../util/images.ts";
import { formatSize, oneLine } from "../util/text.ts";
import { quoteFile } from "./mentions/attach.ts";

/** Converts what a front end sent with a prompt, under the same limits as a mentioned file. */
export function toAttachments(enclosed: readonly PromptAttachment[], scrub: Scrub, emit: Emit): Attachment[] {
  return enclosed.map((one) => {
    const source = oneLine(scrub(one.source), 300);
    if ("image" in one) return imageFrom(source, one.image);
    const text = scrub(one.text, one.source.replace(/^file:\/\/|[#:]L?\d[\d:L-]*$/g, "")).replace(/\r?\n$/, "");
    const { attachment, cut } = quoteFile({ source }, { text, isWhole: true }, Infinity);
    if (cut) emit("warning", { message: `${source} was truncated after line ${attachment.lines?.[1]}: ${cut}.` });
    return attachment;
  });
}

function imageFrom(source: string, base64: string): Attachment {
  const bytes = tryOrUndefined(() => Uint8Array.fromBase64(base64));
  const type = bytes && imageTypeOf(bytes);
  if (!type) throw usageError(`${source} is not a PNG, JPEG, GIF or WebP image. Convert it first.`);
  if (bytes.length > MAX_IMAGE_BYTES) throw usageError(`${source} is over ${formatSize(MAX_IMAGE_BYTES)}. Resize it.`);
  return { kind: "image", source, text: `[image: ${source}]`, image: { type, base64: bytes.toBase64() } };
}
