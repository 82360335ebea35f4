import * as z from "zod/mini";
import { defineTool, type ToolOutput } from "../tool.ts";

const webAddress = z.string().check(
  z.refine((url) => /^https?:$/.test(URL.parse(url)?.protocol ?? ""), "must start with http:// or https://"),
);

export const fetchTool = defineTool({
  name: "fetch",
  description: "Get a web page or an API's answer from a URL, as text.",
  parameters: z.object({ url: webAddress }),
  prepare(args) {
    const url = new URL(args.url);
    return {
      access: { kind: "network", url: url.href },
      async run({ signal, permit }): Promise<ToolOutput> {
        const { fetchAsText } = await import("../web_fetch.ts");
        return fetchAsText(url, { signal, permitRedirect: ({ href }) => permit({ kind: "network", url: href }) });
      },
    };
  },
});
