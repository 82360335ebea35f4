import * as z from "zod/mini";
import type { Settings } from "../../config/schema.ts";
import type { Environment } from "../../platform/environment.ts";
import { KolkError } from "../../protocol/errors.ts";
import { searchKeyVariable } from "../../providers/keys/variables.ts";
import { fitLines } from "../output.ts";
import { defineTool, nonEmpty, type Tool, type ToolOutput } from "../tool.ts";

type SearchSettings = NonNullable<Settings["webSearch"]>;

interface Backend {
  address?: string;
  path: string;
  needsKey?: boolean;
  request(
    query: string,
    key: string,
  ): { parameters?: Record<string, string>; headers?: Record<string, string>; body?: string };
}

const RESULTS = 8;
const MAX_QUERY_LENGTH = 400;

const BACKENDS: Record<SearchSettings["provider"], Backend> = {
  searxng: { path: "/search", request: (q) => ({ parameters: { q, format: "json" } }) },
  brave: {
    address: "https://api.search.brave.com",
    path: "/res/v1/web/search",
    needsKey: true,
    request: (q, key) => ({
      parameters: { q, count: String(RESULTS), text_decorations: "false" },
      headers: { "x-subscription-token": key },
    }),
  },
  tavily: {
    address: "https://api.tavily.com",
    path: "/search",
    needsKey: true,
    request: (query, key) => ({
      headers: { "authorization": `Bearer ${key}`, "content-type": "application/json" },
      body: JSON.stringify({ query, max_results: RESULTS }),
    }),
  },
};

/** It is judged as a `fetch` of the backend's address. */
export function webSearchTool(settings: SearchSettings, env: Environment): Tool {
  const { address, path, request, needsKey } = BACKENDS[settings.provider];
  const variable = needsKey ? searchKeyVariable(settings) : undefined;
  return defineTool({
    name: "web_search",
    description: "Search the web. Use fetch to read a result.",
    parameters: z.object({ query: nonEmpty.check(z.maxLength(MAX_QUERY_LENGTH, "is too long")) }),
    prepare({ query }) {
      const url = URL.parse(`${(settings.url ?? address)?.replace(/(?:\/search)?\/*$/, "")}${path}`);
      if (!url || !/^https?:$/.test(url.protocol)) throw misconfigured("webSearch.url is not an http or https address");
      const key = variable && env[variable]?.trim() || "";
      if (variable && !key) throw misconfigured(`${variable} is not set`);
      const { parameters, ...init } = request(query, key);
      url.search = new URLSearchParams(parameters).toString();
      return {
        access: { kind: "network", url: url.href },
        preview: () => Promise.resolve({ kind: "text", text: `Search ${url.host} for: ${query}` }),
        async run({ signal, outputLimit }): Promise<ToolOutput> {
          const results = await (await import("../web_search.ts")).search(url, init, signal);
          return {
            text: fitLines(results.slice(0, RESULTS), outputLimit, "There are more results.") ||
              "No results. Try other words.",
          };
        },
      };
    },
  });
}

function misconfigured(cause: string): KolkError {
  return new KolkError(`Web search is not available: ${cause}. Continue without it, and tell the user.`);
}
