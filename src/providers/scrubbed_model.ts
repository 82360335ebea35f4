import { type Scrub, scrubStrings } from "../safety/scrubber.ts";
import type { Model } from "./model.ts";

/** The last step before any request leaves. Only the model's own messages pass as they are. */
export function scrubbedModel(model: Model, scrub: Scrub): Model {
  // A text is sent as it was the last time: that is faster, and keeps the server's cache of the prompt valid.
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
