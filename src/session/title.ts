import { oneLine } from "../util/text.ts";
import { TITLE_LENGTH } from "../store/sessions.ts";

const COURTESY =
  /^(?:(?:hi|hello|hey|ok(?:ay)?|so|now|please|(?:can|could|would) you|i (?:want|need|would like)(?: you)? to|let's|help me)\b[\s,.!]*)+/i;

/** A name for a session, from the first of its prompts that says something. Asking the model would evict its cache. */
export function titleFrom(prompts: readonly string[]): string | undefined {
  for (const prompt of prompts) {
    const prose = prompt.slice(0, 2000).replace(/```[^]*?(?:```|$)/g, " ").trim().replace(COURTESY, "");
    const sentence = prose.split(/(?<=[.?!])\s+|\n/)[0]?.replace(/(?:,? please)?[.?!:\s]*$/i, "") ?? "";
    if (sentence.length < 12 && !/\P{Script=Latin}{4}/u.test(sentence)) continue;
    const clipped = sentence.length > TITLE_LENGTH
      ? `${sentence.slice(0, TITLE_LENGTH - 1).replace(/\s+\S*$/, "")}…`
      : sentence;
    return oneLine(clipped.replace(/^\p{Ll}(?=\p{Ll}*\s)/u, (letter) => letter.toUpperCase()), TITLE_LENGTH);
  }
  return undefined;
}
