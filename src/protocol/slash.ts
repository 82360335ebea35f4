export interface SlashLine {
  name: string;
  args: string;
}

/** Splits `/name args`. A prompt that merely starts with a path, such as `/etc/hosts is wrong`, is no command. */
export function parseSlash(prompt: string): SlashLine | undefined {
  const match = /^\s*\/([\w:-]+)(?:\s+|$)/.exec(prompt);
  return match?.[1] ? { name: match[1].toLowerCase(), args: prompt.slice(match[0].length).trim() } : undefined;
}
