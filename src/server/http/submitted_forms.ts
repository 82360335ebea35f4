import type { Context, Next } from "hono";
import { hashOf } from "../access/tokens.ts";
import { readBody } from "./request_body.ts";

const MAX_FORMS = 1000;

/**
 * Carries out each form once, however often a browser sends it. A form's URL has a random `once` parameter, and a
 * repeat with the same content gets the first response again.
 */
export class SubmittedForms {
  /** Maps a form's URL to the responses for each content, oldest form first. */
  readonly #forms = new Map<string, Map<string, Promise<Response>>>();

  /** Whether the form with this request's URL has been submitted. */
  has(c: Context): boolean {
    return Boolean(this.#forms.get(formOf(c))?.size);
  }

  async handle(c: Context, next: Next, maxBytes: number): Promise<Response | void> {
    if (c.req.method !== "POST" || !c.req.query("once")) return await next();
    const content = hashOf(await readBody(c.req.raw, maxBytes));
    const responses = this.#responsesTo(formOf(c));
    const earlier = responses.get(content);
    if (earlier) return (await earlier).clone();
    const response = next().then(() => c.res.clone());
    responses.set(content, response);
    // A form that could not be carried out may be sent again.
    if ((await response).status >= 409) responses.delete(content);
  }

  #responsesTo(form: string): Map<string, Promise<Response>> {
    const responses = this.#forms.get(form) ?? new Map<string, Promise<Response>>();
    this.#forms.set(form, responses);
    const [oldest = ""] = this.#forms.keys();
    if (this.#forms.size > MAX_FORMS) this.#forms.delete(oldest);
    return responses;
  }
}

function formOf({ req }: Context): string {
  return hashOf(`${req.path}?${req.query("once")}`);
}
