import { promptAfter, withoutOpenRound } from "../../agent/history.ts";
import { retrying, sideRequest } from "../../agent/side_request.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import { type CommandContext, text, type TextAnswer } from "./command.ts";

type Context = CommandContext<"clock" | "history" | "logs" | "models" | "prompts" | "scrub" | "state">;

const ANSWER_BYTES = 8000;
const ASIDE = "This is a side question. Call no tool, and answer briefly from what you already know:";

/** The request extends the conversation, so that the server's cache is used, but nothing is added to the history. */
export async function askAside(question: string, context: Context): Promise<TextAnswer> {
  const { signal, emit, services: { clock, history, logs, models, prompts, scrub, state } } = context;
  if (!question) throw usageError("Missing question. Example: /btw what does that regex match?");
  const model = await models.model(signal);
  const { mode, effort } = state.settings;
  const before = withoutOpenRound(history.messages);
  const messages = [...before, ...promptAfter(before.at(-1), `${ASIDE}\n${scrub(question)}`)];
  const request = { ...prompts.prefix(mode), messages, effort, wordsOnly: true };
  const aside = { signal, emit, log: logs.forTurn("") };
  const reply = await retrying(aside, clock.sleep, () => sideRequest(aside, model, request, ANSWER_BYTES));
  if (!reply.text.trim()) throw new KolkError(`${model.name} needs tools to answer that. Send it as a prompt.`);
  return text(scrub(reply.text.trim()));
}
