import { EFFORTS, GRANTS, MODES, TIERS } from "../protocol/choices.ts";

export const FORMATS = ["text", "json", "stream-json"] as const;
export type Format = typeof FORMATS[number];

export const FIRST_GRANTS = [...GRANTS, "none"] as const;

export const SHELLS = ["bash", "zsh", "fish"] as const;
export type ShellName = typeof SHELLS[number];

/** The commands outside a session, and what each does. */
export const VERBS = {
  sessions: "list sessions with their state and cost",
  serve: "start a server for scripts, editors, browsers and phones",
  uninstall: "remove kolk and its data, after confirmation",
  help: "print help; 'kolk help all' and 'kolk help undo' say more",
} as const;
export type Verb = keyof typeof VERBS;

export const VERB_NAMES = Object.keys(VERBS) as Verb[];

export interface Flag {
  short?: string;
  /** The name of its value in the help. A flag without one takes no value. */
  value?: string;
  choices?: readonly string[];
  help: string;
  /** The only command that takes it. */
  verb?: Verb;
}

/** The one table that the parser, the help and the completions are made from. */
const FLAGS = {
  "prompt": { short: "p", value: "text", help: "run one turn and exit; piped input is appended, and - waits for it" },
  "resume": { short: "r", help: "resume the latest session in this directory" },
  "continue": { short: "c", help: "alias for --resume" },
  "session": { short: "s", value: "id", help: "resume the session with this id" },
  "model": { short: "m", value: "name", help: "model to use (default: an installed model that supports tools)" },
  "base-url": {
    value: "url",
    help: "URL of an OpenAI-compatible server (default: a local Ollama, llama-server or LM Studio)",
  },
  "mode": { value: "mode", choices: MODES, help: "working mode (default: code)" },
  "effort": { short: "e", value: "level", choices: EFFORTS, help: "effort level (default: medium)" },
  "permission": { short: "P", value: "tier", choices: TIERS, help: "permission tier (default: ask)" },
  "allow": { value: "rule", help: "allow matching tool calls in this run, such as 'bash(git *)'; can be repeated" },
  "add-dir": { value: "path", help: "treat another directory like the project; can be repeated" },
  "sandbox": { help: "run commands in a sandbox that limits writes to the project and hides credentials" },
  "trust-project": { help: "trust the project's .kolk/settings.json for this run" },
  "max-cost": { value: "usd", help: "stop when the cost reaches this amount" },
  "max-rounds": { value: "number", help: "stop a turn after this many rounds of tool calls" },
  "timeout": { value: "seconds", help: "stop a one-shot run after this many seconds" },
  "output-format": { value: "format", choices: FORMATS, help: "format of stdout (default: text)" },
  "output-schema": { value: "file", help: "run one turn, and answer with JSON that conforms to this JSON Schema" },
  "append-system-prompt": { value: "text", help: "add this text to the system prompt for this run" },
  "plain": { help: "use the line-based interface instead of the full screen" },
  "debug": { help: "log every event to a file, and print its path" },
  "host": {
    verb: "serve",
    value: "address",
    help: "address to listen on (default: 127.0.0.1); a non-loopback address needs KOLK_TOKEN",
  },
  "port": { verb: "serve", value: "number", help: "port to listen on (default: 18800; 0 picks a free port)" },
  "allow-host": { verb: "serve", value: "name", help: "also accept requests for this host name; can be repeated" },
  "pair": {
    verb: "serve",
    value: "grant",
    choices: FIRST_GRANTS,
    help: "access granted by the first pairing code (default: watch)",
  },
  "stdio": { verb: "serve", help: "serve one session as JSON lines: commands on stdin, events on stdout" },
  "last-event-id": {
    verb: "serve",
    value: "seq",
    help: "with --stdio and -s or -r, first replay the events after this one",
  },
  "acp": { verb: "serve", help: "serve an editor over the Agent Client Protocol" },
  "keep-data": { verb: "uninstall", help: "keep keys, settings and sessions" },
  "completions": { verb: "help", value: "shell", choices: SHELLS, help: "print a shell completion script" },
  "gateway": { help: "alias for 'kolk serve'" },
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
