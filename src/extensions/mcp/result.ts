import type { CallToolResult } from "@modelcontextprotocol/client";
import { type Image, IMAGE_TYPES } from "../../protocol/messages.ts";
import { formatSize } from "../../protocol/text.ts";
import type { ToolOutput } from "../../tools/tool.ts";

const MOST_IMAGES = 4;
const LARGEST_IMAGE = 5_000_000;

/** A result as the model gets it. What it could not take in is named. */
export function outputOf({ content, structuredContent, isError }: CallToolResult): ToolOutput {
  const images: Image[] = [];
  const binary = (base64: string, type = "binary data"): string => {
    const size = Math.floor(base64.length * 0.75);
    const isShown = IMAGE_TYPES.includes(type) && size <= LARGEST_IMAGE && images.length < MOST_IMAGES;
    if (isShown) images.push({ type, base64 });
    return `[${type}, ${formatSize(size)}${isShown ? "" : ", left out"}]`;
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
