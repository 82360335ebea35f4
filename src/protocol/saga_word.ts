/** Code is matched too, and first, so that the word is passed over inside it. */
const FENCED = /^ {0,3}(?<fence>`{3,}|~{3,})[^`\n]*$[^]*?(?:^ {0,3}\k<fence>|(?![^]))/;
const SPAN = /(?<!`)(?<ticks>`+)(?!`)(?:(?!\n\s*\n)[^])*?(?<!`)\k<ticks>(?!`)/;
const WORD = /(?<word>(?<!\S)\/saga[.,;:!?]*(?!\S)[ \t]*|\(\/saga\)[ \t]*)/;
const CODE_OR_WORD = new RegExp([FENCED, SPAN, WORD].map(({ source }) => source).join("|"), "gim");

/** The rest of a request that has `/saga` as a word of its own, outside code. Undefined for any other request. */
export function withoutSagaWord(request: string): string | undefined {
  if (!/\/saga/i.test(request)) return undefined;
  const rest = request.replace(CODE_OR_WORD, (match, _fence, _ticks, word) => word ? "" : match);
  return rest === request ? undefined : rest.trim();
}
