// The SDK's server, for the 2026-07-28 protocol alone: it refuses `initialize`. With a port it speaks HTTP.
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

function build() {
  const server = new McpServer({ name: "modern", version: "1" });
  server.registerTool("double", { inputSchema: z.object({ n: z.number() }) }, ({ n }) => ({
    content: [{ type: "text", text: `twice is ${2 * n}` }],
  }));
  return server;
}

const port = Number(Deno.env.get("PORT"));
if (port) Deno.serve({ hostname: "127.0.0.1", port }, (request) => handler.fetch(request));
else serveStdio(build, { legacy: "reject" });
const handler = createMcpHandler(build, { legacy: "reject" });
