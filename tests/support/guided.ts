// A scripted model that kolk guides.
import type { Scratch } from "./scratch.ts";
import { MODEL, type Reply, say } from "./scripted_model.ts";

export const block = (code: string, title = "", language = "") => `${title}\n\`\`\`${language}\n${code}\n\`\`\``;

const choicesOf = (body: { response_format?: { json_schema: { schema: { enum?: string[] } } } }) =>
  body.response_format?.json_schema.schema.enum;

/**
 * Serves a model of two billion parameters. It gives the `replies` in turn, and answers a multiple choice with the
 * first of the `choices` that is on offer, or else with words that are no choice.
 */
export function serveGuided(s: Scratch, replies: (string | Reply)[], choices = ["change", "action"], window = 32768) {
  const routes = { "/v1/models": { data: [{ id: MODEL, max_model_len: window, meta: { n_params: 2e9 } }] } };
  const waiting = [...replies];
  const server = s.serve(({ body }) => {
    const offered = choicesOf(body);
    const reply = offered ? choices.find((choice) => offered.includes(choice)) : waiting.shift();
    return typeof reply === "object" ? reply : say(reply ?? "Done.");
  }, { routes });
  const main = () => server.requests.filter(({ body }) => !choicesOf(body));
  return {
    server,
    /** The requests that are no multiple choice. */
    main,
    /** The last message of one of those. */
    told: (request = -1): string => main().at(request)!.body.messages.at(-1).content,
    questions: () => server.requests.flatMap(({ body }) => choicesOf(body)?.join("|") ?? []),
  };
}
