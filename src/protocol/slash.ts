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
