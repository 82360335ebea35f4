import { EFFORTS, MODES, TIERS } from "../protocol/choices.ts";

export const FORMATS = ["text", "json", "stream-json"] as const;
export type Format = typeof FORMATS[number];

export interface Flag {
  short?: string;
  /** What its value is called in the help. A flag with none takes no value. */
  value?: string;
  help: string;
}

/** The one table that both the parser and the help are made from. */
export const FLAGS = {
  "prompt": { short: "p", value: "text", help: "run one turn and exit; piped input is appended, and - waits for it" },
  "resume": { short: "r", help: "resume the latest session of this directory" },
  "session": { short: "s", value: "id", help: "resume that session" },
  "model": { short: "m", value: "name", help: "the model (default: an installed one that can use tools)" },
  "base-url": { value: "url", help: "an OpenAI-compatible server (default: Ollama, at OLLAMA_HOST or its usual port)" },
  "mode": { value: "mode", help: `${MODES.join(", ")} (default: code)` },
  "effort": { short: "e", value: "level", help: `${EFFORTS.join(", ")} (default: medium)` },
  "permission": { short: "P", value: "tier", help: `${TIERS.join(", ")} (default: ask)` },
  "allow": { value: "rule", help: "allow matching calls in this run, such as 'bash(git *)'; can be repeated" },
  "sandbox": { help: "confine commands: they write only to the project, and cannot read credentials" },
  "trust-project": { help: "use all of the project's .kolk/settings.json in this run" },
  "max-cost": { value: "usd", help: "stop once the cost that the server reports reaches this" },
  "timeout": { value: "seconds", help: "stop a one-shot run after this long" },
  "output-format": { value: "format", help: `${FORMATS.join(", ")} (default: text)` },
  "plain": { help: "a session in the terminal's own scrollback, not on the full screen" },
  "debug": { help: "write every event to a log, and say where" },
  "gateway": { help: "the same as serve" },
  "version": { help: "print the version" },
  "help": { short: "h", help: "print this help" },
} as const satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;

export const FLAG_LIST: readonly (Flag & { name: string })[] = Object.entries(FLAGS).map(([name, flag]) => ({
  name,
  ...flag,
}));
