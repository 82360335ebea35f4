import type { Sleep } from "../util/time.ts";
import type { ChatRequest, Model } from "../providers/model.ts";
import { retryNotice, withRetries } from "../providers/retry.ts";
import { type RequestContext, sideRequest } from "./side_request.ts";

/** One word is enough, but a model that cannot be stopped from thinking gets several times this for its thoughts. */
const ANSWER_BYTES = 1500;

/** Asks a multiple choice under a schema, outside the history. Undefined is an answer that was none of the choices. */
export async function askChoice(
  asker: RequestContext,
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
  const { text } = await withRetries(() => sideRequest(asker, model, request, ANSWER_BYTES), {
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
