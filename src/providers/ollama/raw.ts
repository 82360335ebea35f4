import * as z from "zod/mini";
import type { RawApi } from "../completion.ts";
import type { HttpEndpoint } from "../endpoint.ts";
import { classify } from "../errors.ts";
import type { KeepAlive } from "./keep_alive.ts";

const frameSchema = z.object({
  error: z.optional(z.unknown()),
  response: z.nullish(z.string()),
  done: z.nullish(z.boolean()),
  _debug_info: z.nullish(z.object({ rendered_template: z.string() })),
});
type Frame = z.infer<typeof frameSchema>;

interface RawProfile {
  name: string;
  window: number;
  canThink: boolean;
  keepAlive: KeepAlive;
}

/** Ollama's raw mode. Each request has the chat's `num_ctx`, because another one would reload the model. */
export function ollamaRawApi(endpoint: HttpEndpoint, profile: RawProfile): RawApi {
  const { name: model, window: num_ctx, canThink, keepAlive } = profile;
  const send = (path: string, body: object, onFrame: (frame: Frame) => void, signal: AbortSignal): Promise<void> =>
    endpoint.streamFrames(
      path,
      JSON.stringify({ model, keep_alive: keepAlive.value, ...body }),
      frameSchema,
      (frame) => {
        if (frame.error) throw classify({ server: endpoint.name, body: frame.error });
        onFrame(frame);
        return Boolean(frame.done);
      },
      signal,
    );
  return {
    async render(content, signal): Promise<string | undefined> {
      let rendered: string | undefined;
      const body = {
        messages: [{ role: "user", content }],
        think: canThink ? false : undefined,
        // A server that ignores this field writes one token instead.
        _debug_render_only: true,
        options: { num_ctx, num_predict: 1 },
      };
      await send("/api/chat", body, (frame) => rendered ??= frame._debug_info?.rendered_template, signal);
      return rendered;
    },
    generate({ text, temperature, maxTokens }, onToken, signal): Promise<void> {
      const body = {
        prompt: text,
        raw: true,
        truncate: false,
        shift: false,
        options: { num_ctx, num_predict: maxTokens, temperature, repeat_penalty: 1, presence_penalty: 0 },
      };
      return send("/api/generate", body, ({ response }) => {
        if (response) onToken(response);
      }, signal);
    },
  };
}
