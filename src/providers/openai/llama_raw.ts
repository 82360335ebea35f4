import { createParser } from "eventsource-parser";
import * as z from "zod/mini";
import type { RawApi } from "../completion.ts";
import { type HttpEndpoint, readFrame } from "../endpoint.ts";
import { classify } from "../errors.ts";

const frameSchema = z.object({
  error: z.optional(z.unknown()),
  content: z.optional(z.string()),
  stop: z.optional(z.boolean()),
});

/** llama-server's own routes. `root` is the server's address without `/v1`. */
export function llamaRawApi(root: HttpEndpoint, model: string): RawApi {
  return {
    async render(content, signal): Promise<string | undefined> {
      const body = { model, messages: [{ role: "user", content }], chat_template_kwargs: { enable_thinking: false } };
      return (await root.tryQuery("/apply-template", z.object({ prompt: z.string() }), signal, body))?.prompt;
    },
    async generate({ text, temperature, maxTokens }, onToken, signal): Promise<void> {
      let isDone = false;
      const parser = createParser({
        onEvent({ data }): void {
          const frame = readFrame(data, frameSchema, root.name);
          if (frame?.error) throw classify({ server: root.name, body: frame });
          if (frame?.content) onToken(frame.content);
          isDone ||= frame?.stop === true;
        },
      });
      const body = {
        model,
        prompt: text,
        stream: true,
        cache_prompt: true,
        temperature,
        // Code repeats its own words, and a server may have been started with a penalty for that.
        repeat_penalty: 1,
        presence_penalty: 0,
        n_predict: maxTokens,
      };
      await root.stream("/completion", JSON.stringify(body), (piece) => (parser.feed(piece), isDone), signal);
    },
  };
}
