import { EFFORTS, GRANTS, MODES, TIERS } from "../protocol/choices.ts";

export const FORMATS = ["text", "json", "stream-json"] as const;
export type Format = typeof FORMATS[number];

export const FIRST_GRANTS = [...GRANTS, "none"] as const;

export const SHELLS = ["bash", "zsh", "fish"] as const;
export type ShellName = typeof SHELLS[number];

/** The commands outside a session, and what each does. */
export const VERBS = {
  sessions: "list the sessions: which are live, which wait, and what each cost",
  serve: "open kolk to scripts, editors, browsers and phones",
  uninstall: "remove kolk and all that it made, after asking",
  help: "print this help, or that of one command, as in 'kolk help undo'",
} as const;
export type Verb = keyof typeof VERBS;

export const VERB_NAMES = Object.keys(VERBS) as Verb[];

export interface Flag {
  short?: string;
  /** What its value is called in the help. A flag with none takes no value. */
  value?: string;
  choices?: readonly string[];
  help: string;
  /** The only command that takes it. */
  verb?: Verb;
}

/** The one table that the parser, the help and the completions are made from. */
const FLAGS = {
  "prompt": { short: "p", value: "text", help: "run one turn and exit; piped input is appended, and - waits for it" },
  "resume": { short: "r", help: "resume the latest session of this directory" },
  "session": { short: "s", value: "id", help: "resume that session" },
  "model": { short: "m", value: "name", help: "the model (default: an installed one that can use tools)" },
  "base-url": { value: "url", help: "an OpenAI-compatible server (default: Ollama, at OLLAMA_HOST or its usual port)" },
  "mode": { value: "mode", choices: MODES, help: "how to work (default: code)" },
  "effort": { short: "e", value: "level", choices: EFFORTS, help: "how hard to try (default: medium)" },
  "permission": { short: "P", value: "tier", choices: TIERS, help: "what needs approval (default: ask)" },
  "allow": { value: "rule", help: "allow matching calls in this run, such as 'bash(git *)'; can be repeated" },
  "sandbox": { help: "confine commands: they write only to the project, and cannot read credentials" },
  "trust-project": { help: "use all of the project's .kolk/settings.json in this run" },
  "max-cost": { value: "usd", help: "stop once the cost that the server reports reaches this" },
  "timeout": { value: "seconds", help: "stop a one-shot run after this long" },
  "output-format": { value: "format", choices: FORMATS, help: "what stdout carries (default: text)" },
  "plain": { help: "a session in the terminal's own scrollback, not on the full screen" },
  "debug": { help: "write every event to a log, and say where" },
  "host": { verb: "serve", value: "address", help: "listen there (default: 127.0.0.1); beyond it, set KOLK_TOKEN" },
  "port": { verb: "serve", value: "number", help: "listen on that port (default: 18800; 0 takes a free one)" },
  "allow-host": { verb: "serve", value: "name", help: "also answer under this host name; can be repeated" },
  "pair": { verb: "serve", value: "grant", choices: FIRST_GRANTS, help: "what the first code grants (default: watch)" },
  "stdio": { verb: "serve", help: "one session: commands on stdin, events on stdout, one a line" },
  "last-event-id": { verb: "serve", value: "seq", help: "with --stdio and -s or -r, first replay the events after it" },
  "acp": { verb: "serve", help: "speak the Agent Client Protocol to an editor" },
  "keep-data": { verb: "uninstall", help: "spare keys, settings and sessions" },
  "completions": { verb: "help", value: "shell", choices: SHELLS, help: "print the script for Tab completion" },
  "gateway": { help: "the same as 'kolk serve'" },
  "version": { help: "print the version" },
  "help": { short: "h", help: "print this help" },
} as const satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;

export const FLAG_LIST: readonly (Flag & { name: string })[] = Object.entries(FLAGS).map(([name, flag]) => ({
  name,
  ...flag,
}));

export function spellingsOf({ name, short }: Flag & { name: string }): string[] {
  return short ? [`-${short}`, `--${name}`] : [`--${name}`];
}
