// What an MCP server offers besides tools: resources for the model to read, and prompts for the user to send.
import type { CallToolResult, Client, RequestOptions } from "@modelcontextprotocol/client";
import { usageError } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import { oneLine, splitWords } from "../../util/text.ts";

export interface ServerPrompt {
  name: string;
  description?: string;
  arguments?: { name: string; required?: boolean }[];
}

/** The tool that kolk adds to a server that has resources. */
export const RESOURCES_TOOL = {
  name: "resources",
  description: "List this server's resources, or read the one at uri.",
  inputSchema: { type: "object", properties: { uri: { type: "string" } } },
  annotations: { readOnlyHint: true },
};

export async function useResources(
  client: Client,
  { uri }: Arguments,
  options: RequestOptions,
): Promise<CallToolResult> {
  if (uri) {
    const { contents } = await client.readResource({ uri: String(uri) }, options);
    return { content: contents.map((resource) => ({ type: "resource", resource })) };
  }
  const { resources } = await client.listResources(undefined, options);
  // Many servers have no templates, and no method to list them.
  const { resourceTemplates = [] } = await client.listResourceTemplates(undefined, options).catch(() => undefined) ??
    {};
  const lines = [...resources, ...resourceTemplates.map((template) => ({ ...template, uri: template.uriTemplate }))]
    .map(({ uri, name, description = name }) => `${uri}: ${oneLine(description, 200)}`);
  return { content: [{ type: "text", text: lines.join("\n") || "It has no resources." }] };
}

export function usageOf({ arguments: wanted = [] }: ServerPrompt): string {
  return wanted.map(({ name, required }) => required ? `<${name}>` : `[${name}]`).join(" ");
}

/** Assigns words to a prompt's arguments in order. The last argument takes the rest. */
export function promptArguments(prompt: ServerPrompt, line: string): Record<string, string> {
  const wanted = prompt.arguments ?? [];
  const words = wanted.length > 1 ? splitWords(line) : [line].filter(Boolean);
  const missing = wanted.slice(words.length).find(({ required }) => required);
  if (missing) throw usageError(`The prompt ${prompt.name} needs ${missing.name}. It takes: ${usageOf(prompt)}`);
  return Object.fromEntries(
    wanted.slice(0, words.length).map((
      { name },
      at,
    ) => [name, at < wanted.length - 1 ? words[at]! : words.slice(at).join(" ")]),
  );
}
