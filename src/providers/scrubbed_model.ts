import { type Scrub, scrubStrings } from "../safety/scrubber.ts";
import type { Model } from "./model.ts";

/** Masks secrets in every request just before it is sent. Only the model's own messages are left unchanged. */
export function scrubbedModel(model: Model, scrub: Scrub): Model {
  // Reusing the previous result is faster, and keeps the server's prompt cache valid.
  let sent = new Map<string, string>();
  return {
    name: model.name,
    vision: model.vision,
    remote: model.remote,
    get window(): number {
      return model.window;
    },
    narrow: model.narrow?.bind(model),
    chat(request, onDelta, signal): ReturnType<Model["chat"]> {
      const before = sent;
      sent = new Map();
      const clean = (text: string): string => {
        const masked = before.get(text) ?? scrub(text);
        sent.set(text, masked);
        return masked;
      };
      const messages = request.messages.map((one) => one.role === "assistant" ? one : scrubStrings(one, clean));
      return model.chat({ ...request, system: clean(request.system), messages }, onDelta, signal);
    },
  };
}
