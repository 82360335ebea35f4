import type { Sleep } from "../platform/time.ts";
import type { ChatRequest, Model } from "../providers/model.ts";
import { retryNotice, withRetries } from "../providers/retry.ts";
import { askAside, type Asker } from "./ask_aside.ts";

/** One word is enough, but a model that cannot be stopped from thinking gets several times this for its thoughts. */
const ANSWER_BYTES = 1500;

/** Asks a multiple choice under a schema, outside the history. Undefined is an answer that was none of the choices. */
export async function askChoice(
  asker: Asker,
  { model, sleep }: { model: Model; sleep: Sleep },
  question: Pick<ChatRequest, "system" | "tools" | "messages">,
  choices: readonly string[],
): Promise<string | undefined> {
  const request: ChatRequest = {
    ...question,
    effort: "low",
    temperature: 0,
    schema: { type: "string", enum: choices },
  };
  const { text } = await withRetries(() => askAside(asker, model, request, ANSWER_BYTES), {
    signal: asker.signal,
    sleep,
    onRetry: (...retry) => asker.emit("warning", { message: retryNotice(...retry) }),
  });
  return choiceIn(text, choices);
}

/** Where the server ignores the schema, the choice comes in a sentence. */
export function choiceIn(reply: string, choices: readonly string[]): string | undefined {
  const words = reply.includes("```") ? [] : reply.toLowerCase().split(/[\s"'`*,:;!?()]+|\.(?!\S)/);
  const [only, another] = choices.filter((choice) =>
    words.includes(choice.toLowerCase()) || reply.trim() === JSON.stringify(choice)
  );
  return another ? undefined : only;
}
