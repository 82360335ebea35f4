import type { CallToolResult } from "@modelcontextprotocol/client";
import { tryOrUndefined } from "../../util/attempt.ts";
import { imageTypeOf, LARGEST_IMAGE, SIGN_BYTES } from "../../protocol/images.ts";
import type { Image } from "../../protocol/messages.ts";
import { formatSize } from "../../util/text.ts";
import type { ToolOutput } from "../../tools/tool.ts";

const MAX_IMAGES = 4;

/** A result as the model gets it. What it could not take in is named. */
export function outputOf({ content, structuredContent, isError }: CallToolResult): ToolOutput {
  const images: Image[] = [];
  const binary = (encoded: string, claimed = "binary data"): string => {
    const base64 = encoded.replace(/\s/g, "");
    const size = Math.floor(base64.length * 0.75);
    const type = typeOf(base64);
    const isShown = type && size <= LARGEST_IMAGE && images.length < MAX_IMAGES;
    if (isShown) images.push({ type, base64 });
    return `[${type ?? claimed}, ${formatSize(size)}${isShown ? "" : ", left out"}]`;
  };
  const parts = content.map((block): string => {
    switch (block.type) {
      case "text":
        return block.text;
      case "image":
      case "audio":
        return binary(block.data, block.mimeType);
      case "resource_link":
        return `[${block.name}: ${block.uri}]`;
      case "resource": {
        const { resource } = block;
        return `[${resource.uri}]\n${"text" in resource ? resource.text : binary(resource.blob, resource.mimeType)}`;
      }
    }
  });
  // Where there is text, it usually says the same.
  if (structuredContent && !content.some(({ type }) => type === "text")) parts.push(JSON.stringify(structuredContent));
  const text = parts.join("\n").trim() || "[It gave nothing.]";
  return { text: isError ? `The tool reports an error: ${text}` : text, failed: isError === true, images };
}

/** By its bytes, since an image that the model's server cannot read would fail every later request. */
function typeOf(base64: string): string | undefined {
  return tryOrUndefined(() => imageTypeOf(Uint8Array.fromBase64(base64.slice(0, SIGN_BYTES * 4 / 3))));
}
