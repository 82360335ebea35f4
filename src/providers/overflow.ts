// Every server has its own words for a prompt that is too long. All of them name what was measured, and an excess.

/** The limit itself. */
const WINDOW =
  /context[ _-]?(?:length|window|size|limit)|n_ctx|max[ _]?(?:model|seq(?:uence)?)[ _]len|sequence length/i;
const INPUT = /prompt|input|message|conversation|history|context|request|payload/i;
const MEASURE = /token|length|too (?:long|large|big)|too_(?:long|large)/i;
const EXCESS =
  /too[ _](?:long|large|big|many)|exceed|overflow|(?:greater|longer|larger|more|bigger) than|(?:not|n't) fit|\bmaximum\b|\b(?:over|beyond|above|reached) the|\bis (?:only|full)\b|(?:must|should) (?:be|have) (?:[<[]|less|at most|no more)|\b(?:reduce|shorten)\b|\d+ ?> ?\d+/i;
const TOKEN_LIMIT = /too many (?:\w+ )?tokens|token limit|tokens_limit/i;
/** Other things that can be too large. */
const OTHER =
  /max_(?:completion_|output_|new_)?tokens|(?:output|completion) tokens|\b(?:tools?|images?|array|schema|name|id)\b|\.id\b/i;
const RATE = /per[ _-]?(?:min|hour|day)|rate.?limit|throttl|quota|credit|balance|please wait/i;
const TIME = /deadline|timed? ?out/i;

/** Whether an error says that the prompt is too long, so that a shorter one would succeed. */
export function isOverflow(status: number, said: string): boolean {
  // Groq sends this for a request that is over the account's tokens per minute, however long one waits.
  if (status === 413) return true;
  if ([401, 402, 403, 404, 429].includes(status) || RATE.test(said)) return false;
  if (WINDOW.test(said) && EXCESS.test(said)) return true;
  const isTooMuch = TOKEN_LIMIT.test(said) || (INPUT.test(message(said)) && MEASURE.test(said) && EXCESS.test(said));
  return isTooMuch && !TIME.test(said) && (!OTHER.test(said) || /\b(?:input|prompt)s?\b.*\btokens\b/i.test(said));
}

/** The kind of nearly every error is `invalid_request_error`, which does not say that the request was measured. */
function message(said: string): string {
  return said.replace(/invalid_request\w*|BadRequest\w*/g, "");
}

/** Reads the real window from an overflow error, if it states one. */
export function statedWindow(said: string): number | undefined {
  const [, digits] =
    /(?:context (?:length|size|window)(?: is| of)?(?: only)?|n_ctx|tokens >|window has|fills all|tokens allowed|prompt length is|\blimit(?: of)?)[ :=(]+(\d[\d,]{2,})/i
      .exec(said) ?? [];
  const window = Number(digits?.replaceAll(",", ""));
  return window >= 512 && !/\bbytes\b/.test(said) ? window : undefined;
}
