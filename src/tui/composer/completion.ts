import type { CommandHelp } from "../../session/client.ts";
import { fuzzy, type Item } from "../list.ts";

export interface Suggestion extends Item {
  /** What takes the place of the word that is being typed. */
  text: string;
  /** It is a whole command, which Enter may run at once. */
  runs?: boolean;
}

export interface Sources {
  commands(): readonly CommandHelp[];
  /** It may be empty at first, while the files are being listed. */
  files(): readonly Item[];
}

/** What could complete the text before the cursor, and where the word starts that it would replace. */
export function suggest(before: string, sources: Sources): { from: number; suggestions: Suggestion[] } {
  const [, name] = /^\/([\p{L}\p{N}_:.-]*)$/u.exec(before) ?? [];
  if (name !== undefined) {
    const commands = sources.commands().map(({ name, usage = "", summary }) => ({
      label: `/${name}`,
      detail: summary,
      text: `/${name} `,
      runs: !usage.startsWith("<"),
    }));
    const starting = commands.filter(({ label }) => label.startsWith(before.toLowerCase()));
    if (name) starting.sort((a, b) => a.label.length - b.label.length);
    return { from: 0, suggestions: [...new Set([...starting, ...fuzzy(name, commands)])] };
  }
  const [, path] = /(?<![^\s(])@([^\s@]*)$/.exec(before.slice(-300)) ?? [];
  if (path === undefined) return { from: 0, suggestions: [] };
  const suggestions = fuzzy(path, sources.files(), 50).map(({ label }) => ({
    label,
    text: /\s/.test(label) ? `@"${label}" ` : `@${label} `,
  }));
  return { from: before.length - path.length - 1, suggestions };
}
