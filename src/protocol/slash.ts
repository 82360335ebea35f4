export interface SlashLine {
  name: string;
  args: string;
}

/**
 * Splits `/name args`. A prompt that merely starts with a path, such as `/etc/hosts is wrong`, is not a command. A name
 * with a dot or an accent could also be a file name, so it counts only if `isKnown` accepts it.
 */
export function parseSlash(prompt: string, isKnown?: (name: string) => boolean): SlashLine | undefined {
  // Most prompts return here, which avoids compiling the slow Unicode pattern below.
  if (!prompt.trimStart().startsWith("/")) return undefined;
  const [whole, typed] = /^\s*\/([\p{L}\p{M}\p{N}_:.-]+)(?:\s+|$)/u.exec(prompt) ?? [];
  const name = typed?.normalize().toLowerCase();
  if (!whole || !name || !(/^[\w:-]+$/.test(name) || isKnown?.(name))) return undefined;
  return { name, args: prompt.slice(whole.length).trim() };
}

/** Code blocks and spans are matched first, so that `/saga` inside them is ignored. */
const FENCED = /^ {0,3}(?<fence>`{3,}|~{3,})[^`\n]*$[^]*?(?:^ {0,3}\k<fence>|(?![^]))/;
const SPAN = /(?<!`)(?<ticks>`+)(?!`)(?:(?!\n\s*\n)[^])*?(?<!`)\k<ticks>(?!`)/;
const WORD = /(?<word>(?<!\S)\/saga[.,;:!?]*(?!\S)[ \t]*|\(\/saga\)[ \t]*)/;
const CODE_OR_WORD = new RegExp([FENCED, SPAN, WORD].map(({ source }) => source).join("|"), "gim");

/** Removes a standalone `/saga` from a request. Returns undefined if there is none outside code. */
export function withoutSagaWord(request: string): string | undefined {
  if (!/\/saga/i.test(request)) return undefined;
  const rest = request.replace(CODE_OR_WORD, (match, _fence, _ticks, word) => word ? "" : match);
  return rest === request ? undefined : rest.trim();
}
