// A scripted model behind a server that can continue a reply, as llama-server and Ollama can.
import type { Scratch } from "./scratch.ts";
import { line, MODEL, raw, say, shown, sse } from "./scripted_model.ts";

const wrap = (text: string) => `<user>${text}<reply>`;

/**
 * `write` gets the user's message and the reply so far, and returns the tokens that follow. `replies` answers ordinary
 * requests, and multiple-choice questions get the first of `choices` that is on offer.
 */
export function servePrefill(
  s: Scratch,
  write: (prompt: string, prefill: string) => string[] | undefined,
  { wire = "openai", choices = ["change", "yes"], replies = [] }: {
    wire?: "openai" | "ollama";
    choices?: string[];
    replies?: string[];
  } = {},
) {
  const asked: { prompt: string; prefill: string; body: Record<string, unknown> }[] = [];
  const tokensFor = (body: { prompt: string }) => {
    const [prompt = "", prefill = ""] = body.prompt.replace("<user>", "").split("<reply>");
    asked.push({ prompt, prefill, body });
    return write(prompt, prefill) ?? ["\n```"];
  };
  const routes = {
    "/v1/models": { data: [{ id: MODEL, owned_by: "llamacpp", max_model_len: 8192, meta: { n_params: 2e9 } }] },
    "/apply-template": (body: { messages: { content: string }[] }) => ({ prompt: wrap(body.messages[0]!.content) }),
    "/completion": (body: { prompt: string }) =>
      raw(
        ...tokensFor(body).map((content) => sse({ content })),
        sse({ content: "", stop: true }),
      ),
    "/api/show": { ...shown(["completion"]), template: "{{ .Prompt }}", details: { parameter_size: "2B" } },
    "/api/generate": (body: { prompt: string }) =>
      raw(
        ...tokensFor(body).map((response) => line({ response })),
        line({ done: true }),
      ),
  };
  const server = s.serve(({ body }) => {
    if (body._debug_render_only) {
      return raw(line({ done: true, _debug_info: { rendered_template: wrap(body.messages[0].content) } }));
    }
    const offered: string[] | undefined = body.format?.enum ?? body.response_format?.json_schema.schema.enum;
    return say((offered ? choices.find((choice) => offered.includes(choice)) : replies.shift()) ?? "Done.");
  }, { routes, wire });
  return { server, asked };
}
