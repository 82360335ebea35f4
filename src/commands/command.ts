import type { Effort, Mode, Tier } from "../protocol/choices.ts";
import type { View } from "../protocol/views.ts";
import type { Store } from "../store/store.ts";
import type { Shell } from "../tools/shell/shell.ts";

/** What the user can turn while a session is open. */
export interface Dials {
  mode: Mode;
  effort: Effort;
  tier: Tier;
  /** The model that was named; with none, kolk picks. */
  model?: string;
}

/** What a command may touch of its session. */
export interface CommandContext {
  session: { id: string; project: string };
  store: Store;
  shell: Shell;
  commands: readonly SlashCommand[];
  dials(): Dials;
  turn(dials: Partial<Dials>): void;
  /** The names on the session's server, and the one in use. */
  models(): Promise<{ names: string[]; current: string | undefined }>;
}

/** A command returns data and never draws. It fails by throwing a `KolkError`. */
export interface SlashCommand {
  name: string;
  /** How its arguments are written in the help. */
  usage?: string;
  summary: string;
  run(args: string, context: CommandContext): View | Promise<View>;
}

export function text(message: string): View {
  return { kind: "text", text: message };
}

/** Splits off the first word, in lower case. */
export function firstWord(args: string): [word: string, rest: string] {
  const [, word = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(args) ?? [];
  return [word.toLowerCase(), rest];
}
