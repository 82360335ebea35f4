import type { Arguments, ToolSpec } from "../../protocol/messages.ts";
import { wholeCharacters } from "../../util/text.ts";
import { isRecord, type Validated } from "../../protocol/validate.ts";
import { flattenSchema } from "../../providers/tool_schema.ts";
import type { PreparedCall, RunContext, Tool, ToolOutput } from "../../tools/tool.ts";
import { entriesOf } from "../loose.ts";
import type { ServerTool } from "./connection.ts";

const LONGEST_DESCRIPTION = 2000;

/** Only what is missing is checked here. The server knows the rest, and says so. */
export function mcpTool(
  name: string,
  { description, inputSchema }: Omit<ServerTool, "name">,
  call: (args: Arguments, context: RunContext) => Promise<ToolOutput>,
): Tool {
  const parameters = parametersOf(inputSchema ?? {});
  const spec = {
    name,
    description: wholeCharacters((description ?? "").trim().slice(0, LONGEST_DESCRIPTION)),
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
          preview: () => Promise.resolve({ kind: "text", text: `${name} ${JSON.stringify(args, null, 2)}` }),
          run: (context) => call(args, context),
        },
      };
    },
  };
}

/** Model servers want a plain object at the top, so alternatives there become optional properties. */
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
