export interface SlashLine {
  name: string;
  args: string;
}

/**
 * Splits `/name args`. A prompt that merely starts with a path, such as `/etc/hosts is wrong`, is no command.
 * A name with a dot or an accent could be a file's too, so it counts only if it `isKnown`.
 */
export function parseSlash(prompt: string, isKnown?: (name: string) => boolean): SlashLine | undefined {
  if (!prompt.trimStart().startsWith("/")) return undefined;
  // Spares most prompts the making of the pattern below, which is slow.
  if (!prompt.trimStart().startsWith("/")) return undefined;
  const [whole, typed] = /^\s*\/([\p{L}\p{M}\p{N}_:.-]+)(?:\s+|$)/u.exec(prompt) ?? [];
  const name = typed?.normalize().toLowerCase();
  if (!whole || !name || !(/^[\w:-]+$/.test(name) || isKnown?.(name))) return undefined;
  return { name, args: prompt.slice(whole.length).trim() };
}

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
