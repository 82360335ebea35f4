import { fullText, imagesOf } from "../../protocol/messages.ts";
import { noUsage } from "../../protocol/outcome.ts";
import type { Model, Reply } from "../model.ts";
import { transcriptOf } from "./transcript.ts";
import type { Listener, Vendor, VendorOptions } from "./vendor.ts";

const CHARS_PER_TOKEN = 3;

/** A vendor's model for requests apart from turns. Each is a run of its own in `cwd`, without tools. */
export function bareModel(vendor: Vendor, { name, window }: Pick<Model, "name" | "window">, cwd: string): Model {
  return {
    name,
    window,
    async chat({ system, messages, effort }, onDelta, signal): Promise<Reply> {
      const [earlier, last] = [messages.slice(0, -1), messages.at(-1)];
      const text = [system, transcriptOf(earlier, window * CHARS_PER_TOKEN), last && fullText(last)]
        .filter(Boolean).join("\n\n");
      const { level } = await vendor.levelFor(effort, signal);
      const terms: VendorOptions = { cwd, tier: "ask", tools: "none", network: false, level, once: true };
      let usage = noUsage();
      const ignore = (): void => {};
      const listener: Listener = {
        thread: ignore,
        call: ignore,
        result: ignore,
        notice: ignore,
        delta: ignore,
        text: (text) => onDelta("text", text),
        permit: () => Promise.resolve("No tool can be used here. Answer in words."),
        mask: () => "",
        usage: (given) => void (usage = given),
      };
      const channel = vendor.open();
      try {
        const ask = { text, images: last ? imagesOf(last) : [], terms, thread: undefined };
        return { text: await channel.exchange(ask, listener, signal), reasoning: "", calls: [], cutOff: false, usage };
      } finally {
        await channel.close();
      }
    },
  };
}
