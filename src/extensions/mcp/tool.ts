import type { CallToolResult } from "@modelcontextprotocol/client";
import type { Arguments, Image, ToolSpec } from "../../protocol/messages.ts";
import { flattenSchema } from "../../providers/tool_schema.ts";
import type { PreparedCall, RunContext, Tool, ToolOutput } from "../../tools/tool.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { imageTypeOf, MAGIC_BYTES, MAX_IMAGE_BYTES } from "../../util/images.ts";
import { formatSize, wholeCharacters } from "../../util/text.ts";
import { isRecord, type Validated } from "../../util/validate.ts";
import { entriesOf } from "../lenient_config.ts";
import type { ServerTool } from "./connection.ts";

const MAX_DESCRIPTION_LENGTH = 2000;

/** Checks only for missing arguments, and leaves the rest of the validation to the server. */
export function mcpTool(
  name: string,
  { description, inputSchema, annotations }: Omit<ServerTool, "name">,
  call: (args: Arguments, context: RunContext) => Promise<ToolOutput>,
): Tool {
  const parameters = parametersOf(inputSchema ?? {});
  const spec = {
    name,
    description: wholeCharacters((description ?? "").trim().slice(0, MAX_DESCRIPTION_LENGTH)),
    parameters,
  };
  return {
    name,
    kind: "mcp",
    spec: (): ToolSpec => spec,
    prepare(args): Validated<PreparedCall> {
      const missing = parameters.required?.filter((key) => !(key in args));
      if (missing?.length) return { problem: missing.map((key) => `${key}: missing`).join("; ") };
      return {
        value: {
          access: { kind: "mcp", tool: name },
          // The hint decides only what runs side by side, never what is allowed.
          isReadOnly: annotations?.readOnlyHint,
          preview: () => Promise.resolve({ kind: "text", text: `${name} ${JSON.stringify(args, null, 2)}` }),
          run: (context) => call(args, context),
        },
      };
    },
  };
}

/** Model servers require a plain object schema, so top-level alternatives become optional properties. */
function parametersOf(schema: Record<string, unknown>): { type: "object"; properties: object; required?: string[] } {
  const flat = flattenSchema(schema);
  const propertiesOf = (part: unknown): [string, unknown][] => entriesOf(isRecord(part) && part.properties);
  const optional = [...Map.groupBy([flat.anyOf].flat().flatMap(propertiesOf), ([key]) => key)].map(([key, all]) => {
    const anyOf = [...new Map(all.map(([, one]) => [JSON.stringify(one), one])).values()];
    return [key, anyOf.length > 1 ? { anyOf } : anyOf[0]];
  });
  const properties = Object.fromEntries([...optional, ...propertiesOf(flat)]);
  const required = Array.isArray(flat.required) ? flat.required.map(String) : [];
  return { type: "object", properties, ...required.length && { required } };
}

const MAX_IMAGES = 4;

/** Converts a result for the model. Content that cannot be passed on is described instead. */
export function outputOf({ content, structuredContent, isError }: CallToolResult): ToolOutput {
  const images: Image[] = [];
  const binary = (encoded: string, claimed = "binary data"): string => {
    const base64 = encoded.replace(/\s/g, "");
    const size = Math.floor(base64.length * 0.75);
    const type = typeOf(base64);
    const isShown = type && size <= MAX_IMAGE_BYTES && images.length < MAX_IMAGES;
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
  // Text content usually duplicates the structured content.
  if (structuredContent && !content.some(({ type }) => type === "text")) parts.push(JSON.stringify(structuredContent));
  const text = parts.join("\n").trim() || "[No output.]";
  return { text: isError ? `The tool reports an error: ${text}` : text, failed: isError === true, images };
}

/** Checks the actual bytes, because an image that the model's server cannot read would fail every later request. */
function typeOf(base64: string): string | undefined {
  return tryOrUndefined(() => imageTypeOf(Uint8Array.fromBase64(base64.slice(0, MAGIC_BYTES * 4 / 3))));
}
