import * as z from "zod/mini";
import { KolkError } from "../protocol/errors.ts";
import { oneLine } from "../util/text.ts";
import { parseJson } from "../util/validate.ts";

const LIMIT_MS = 20_000;

/** Sends a request to a search backend, and describes each result. */
export async function search(url: URL, { headers, body }: RequestInit, signal: AbortSignal): Promise<string[]> {
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(LIMIT_MS)]);
  // A redirect would take the key elsewhere.
  const { response, text } = await fetch(url, {
    method: body ? "POST" : "GET",
    headers,
    body,
    redirect: "manual",
    signal: deadline,
  })
    .then(async (response) => ({ response, text: await response.text() }))
    .catch(() => {
      signal.throwIfAborted();
      throw unavailable(`${url.origin} does not respond`);
    });
  const hint = response.status === 403 && url.searchParams.has("format") ? ", so add json to its search.formats" : "";
  if (!response.ok) throw unavailable(`${url.origin} returned ${response.status}${hint}`);
  const field = z.nullish(z.string());
  const results = z.optional(z.array(z.object({ url: z.string(), title: field, content: field, description: field })));
  const found = z.object({ results, web: z.optional(z.object({ results })) }).safeParse(parseJson(text)).data;
  if (!found) throw unavailable(`${url.origin} did not return search results`);
  return (found.results ?? found.web?.results ?? []).map(({ url, title, content, description }) =>
    `${oneLine(title ?? "", 200)}\n${oneLine(url, 500)}\n${oneLine(content ?? description ?? "", 500)}\n`
  );
}

function unavailable(cause: string): KolkError {
  return new KolkError(
    `The search failed: ${cause}. Continue without it, and tell the user to check webSearch in the settings.`,
  );
}
