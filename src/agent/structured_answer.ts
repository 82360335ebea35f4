// Makes a turn's answer JSON that conforms to a schema, for --output-schema.
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
import type { Message } from "../protocol/messages.ts";
import { ProviderError } from "../providers/errors.ts";
import type { ChatRequest } from "../providers/model.ts";
import { parseJsonExactly } from "../util/exact_json.ts";
import { oneLine } from "../util/text.ts";
import { parseJson, type Validated } from "../util/validate.ts";
import { promptAfter } from "./history.ts";
import type { AgentServices } from "./services.ts";
import { retrying, sideRequest } from "./side_request.ts";
import { FROM_KOLK } from "./stalls.ts";
import type { Turn, TurnMiddleware } from "./turn.ts";

export type JsonSchema = Record<string, unknown>;
type ReadAnswer = (answer: string) => Validated<string>;

const ATTEMPTS = 3;
const MAX_ANSWER_BYTES = 200_000;

/** Returns a function that finds the JSON in an answer and validates it. Throws if the schema itself is invalid. */
export function answerReader(schema: JsonSchema): ReadAnswer {
  const validate = new AjvJsonSchemaValidator().getValidator(schema);
  return (answer) => {
    const blocks = [...answer.matchAll(/^```\w*\n([^]*?)\n```/gm)].map(([, code = ""]) => code);
    const json = [answer, ...blocks.length === 1 ? blocks : []].find((text) => parseJson(text) !== undefined);
    if (json === undefined) return { problem: "it is not JSON" };
    const { valid, errorMessage = "" } = validate(parseJson(json));
    return valid ? { value: JSON.stringify(parseJsonExactly(json)) } : { problem: oneLine(errorMessage, 500) };
  };
}

export function withStructuredAnswer(schema: JsonSchema, services: AgentServices): TurnMiddleware {
  const read = answerReader(schema);
  const wanted = `only JSON that conforms to this JSON Schema:\n${JSON.stringify(schema)}`;
  return async (turn, next) => {
    // A guided model's reply is read as edits, so it is asked for the JSON only afterwards.
    const isGuided = await turn.model().then(({ guided }) => guided, () => false);
    const hint = { kind: "file", text: `[When the work is done, your final answer must be ${wanted}]` } as const;
    const end = await next({ ...turn, context: isGuided ? turn.context : [...turn.context, hint] });
    if (end.status !== "ok" && end.status !== "needs_approval") return end;
    const own = read(end.result);
    const answer = own.problem === undefined ? own : await askAgain(turn, services, { schema, read, wanted });
    if (answer.problem === undefined) return { ...end, result: answer.value };
    const reason = `The answer does not conform to --output-schema: ${answer.problem}.`;
    return { status: "failed", result: "", reason, advice: "Simplify the schema, or use a stronger model." };
  };
}

/** Asks outside the history, and has the server enforce the schema unless it rejects that. */
async function askAgain(
  turn: Turn,
  { prompts, clock }: AgentServices,
  { schema, read, wanted }: { schema: JsonSchema; read: ReadAnswer; wanted: string },
): Promise<Validated<string>> {
  const { history, effort, mode, emit } = turn;
  const model = await turn.model();
  const messages: Message[] = [
    ...history.messages,
    ...promptAfter(history.messages.at(-1), `${FROM_KOLK}\nCall no tool. Give your answer again, as ${wanted}`),
  ];
  const ask = (more: Partial<ChatRequest>): Promise<{ text: string }> => {
    const request = { ...prompts.prefix(mode), messages, effort, wordsOnly: true, ...more };
    return retrying(turn, clock.sleep, () => sideRequest(turn, model, request, MAX_ANSWER_BYTES));
  };
  let answer: Validated<string> = { problem: "--max-cost was reached" };
  for (let attempt = 0; attempt < ATTEMPTS && !turn.overBudget(); attempt++) {
    const { text } = await ask({ schema }).catch((error) =>
      error instanceof ProviderError && error.fault === "rejected" ? ask({}) : Promise.reject(error)
    );
    answer = read(text);
    if (answer.problem === undefined) {
      emit("message.delta", { text: answer.value });
      emit("message.completed", { text: answer.value, calls: 0 });
      break;
    }
    const correction = `That does not conform, because ${answer.problem}. Send only the corrected JSON.`;
    messages.push({ role: "assistant", text: text || "…", calls: [] }, { role: "user", text: correction });
  }
  return answer;
}
