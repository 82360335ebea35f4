import { EFFORTS, matchChoice, MODES, TIERS } from "../protocol/choices.ts";
import { KolkError, usageError } from "../protocol/errors.ts";
import { containsKey, HIDDEN } from "../protocol/key_redaction.ts";
import { modelOn, type SessionOptions } from "../session/options.ts";
import {
  FIRST_GRANTS,
  FLAG_LIST,
  type FlagName,
  type Format,
  FORMATS,
  type ShellName,
  SHELLS,
  spellingsOf,
  type Verb,
  VERB_NAMES,
} from "./flags.ts";

export interface Invocation {
  action: Verb | "version" | "run";
  /** The positional arguments. */
  words: string[];
  prompt: string | undefined;
  /** `-p` was given. */
  oneShot: boolean;
  plain: boolean;
  format: Format;
  outputSchema: string | undefined;
  timeoutSeconds: number | undefined;
  trustProject: boolean;
  session: SessionOptions;
  serve: ServeOptions;
  keepData: boolean;
  completions: ShellName | undefined;
}

export interface ServeOptions {
  wire: "http" | "stdio" | "acp";
  host: string | undefined;
  port: number | undefined;
  allowedHosts: string[];
  pair: typeof FIRST_GRANTS[number];
  lastEventId: number | undefined;
}

export class UnknownFlag extends KolkError {
  /** A flag that kolk does not have. `words` are the positional arguments before it. */
  constructor(readonly flag: string, readonly words: string[]) {
    super(`Unknown option ${flag}. 'kolk help' lists the options.`, { kind: "usage" });
  }
}

export function parseArguments(argv: readonly string[]): Invocation {
  const rest = withoutLonePromptFlag(argv);
  const { given, words } = readTokens([...rest]);
  const last = (name: FlagName): string | undefined => given.get(name)?.at(-1);
  const resumes = given.has("resume") || given.has("continue");
  const oneShot = given.has("prompt") || given.has("output-schema") || rest.length < argv.length;
  if (given.has("prompt") && words.length) {
    const shown = containsKey(`${last("prompt")} ${words.join(" ")}`) ? HIDDEN : words[0];
    throw usageError(`Unexpected argument "${shown}". Put the whole prompt in quotes after -p.`);
  }
  if (resumes && given.has("session")) throw usageError("-r and --session cannot be used together.");

  const choice = <T extends string>(name: FlagName, choices: readonly T[]): T | undefined => {
    const word = last(name);
    const chosen = word === undefined ? undefined : matchChoice(choices, word);
    if (word === undefined || chosen) return chosen;
    throw usageError(`Invalid value "${word}" for --${name}. Use one of: ${choices.join(", ")}.`);
  };
  const amount = (name: FlagName, min: number): number | undefined => {
    const word = last(name);
    if (word === undefined) return undefined;
    if (/^(\d+\.?\d*|\.\d+)$/.test(word) && Number(word) >= min) return Number(word);
    throw usageError(
      `Invalid value "${word}" for --${name}. Expected a number ${min ? "above zero" : "of dollars"}, such as 2.5.`,
    );
  };
  const count = (name: FlagName, max: number, min = 0): number | undefined => {
    const word = last(name);
    if (word === undefined) return undefined;
    if (/^\d+$/.test(word) && Number(word) >= min && Number(word) <= max) return Number(word);
    throw usageError(`Invalid value "${word}" for --${name}. Expected a whole number from ${min} to ${max}.`);
  };
  const id = last("session");
  const action = actionOf(given, oneShot, words);
  const misplaced = FLAG_LIST.find(({ name, verb }) => verb && verb !== action && given.has(name));
  if (misplaced && action !== "help" && action !== "version") {
    throw usageError(`--${misplaced.name} can only be used with 'kolk ${misplaced.verb}'.`);
  }
  if (given.has("stdio") && given.has("acp")) throw usageError("--stdio and --acp cannot be used together.");
  return {
    action,
    words,
    prompt: last("prompt") ?? (words.length ? words.join(" ") : undefined),
    oneShot,
    plain: given.has("plain"),
    format: choice("output-format", FORMATS) ?? "text",
    outputSchema: last("output-schema"),
    timeoutSeconds: amount("timeout", Number.MIN_VALUE),
    trustProject: given.has("trust-project"),
    session: {
      resume: id ? { id } : resumes ? "latest" : undefined,
      model: modelOn(last("base-url"), last("model")),
      baseUrl: last("base-url"),
      mode: choice("mode", MODES),
      effort: choice("effort", EFFORTS),
      tier: choice("permission", TIERS),
      allow: given.get("allow"),
      sandbox: given.has("sandbox"),
      maxCost: amount("max-cost", 0),
      maxRounds: count("max-rounds", 100_000, 1),
      addedDirs: given.get("add-dir"),
      appendedPrompt: given.get("append-system-prompt")?.join("\n\n"),
      debug: given.has("debug"),
    },
    serve: {
      wire: given.has("acp") ? "acp" : given.has("stdio") ? "stdio" : "http",
      host: last("host"),
      port: count("port", 65_535),
      allowedHosts: given.get("allow-host") ?? [],
      pair: choice("pair", FIRST_GRANTS) ?? "watch",
      lastEventId: count("last-event-id", Number.MAX_SAFE_INTEGER),
    },
    keepData: given.has("keep-data"),
    completions: choice("completions", SHELLS),
  };
}

/** `-p` may also stand alone, with the prompt further on or on stdin. */
function withoutLonePromptFlag(argv: readonly string[]): string[] {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const standsAlone = (index: number): boolean => index < end && (index + 1 === end || isFlag(argv[index + 1]));
  return argv.filter((word, index) => !(word === "-p" && standsAlone(index)));
}

function isFlag(word: string | undefined): boolean {
  return FLAG_LIST.some(({ name, short }) => word?.split("=")[0] === `--${name}` || (short && word === `-${short}`));
}

/** Avoids `parseArgs`, because loading `node:util` takes a tenth of a launch. A value may start with a dash. */
function readTokens(args: string[]): { given: Map<string, string[]>; words: string[] } {
  const given = new Map<string, string[]>();
  const words: string[] = [];
  for (let arg = args.shift(); arg !== undefined && arg !== "--"; arg = args.shift()) {
    const [, typed, attached] = /^(--.[^=]*)(?:=(.*))?$/s.exec(arg) ?? /^(-.)(.+)?$/s.exec(arg) ?? [];
    if (!typed) {
      words.push(arg);
      continue;
    }
    const flag = FLAG_LIST.find((one) => spellingsOf(one).includes(typed));
    if (!flag) throw new UnknownFlag(typed, words);
    const value = flag.value ? attached ?? args.shift() : "";
    if (value === undefined || isFlag(value) || (flag.value && !value.trim() && flag.name !== "prompt")) {
      throw usageError(`${typed} needs a value: ${typed} <${flag.value}>.`);
    }
    if (!flag.value && attached !== undefined) {
      if (typed.startsWith("--")) throw usageError(`${typed} does not take a value.`);
      // Short flags may be grouped, as in -rp.
      args.unshift(`-${attached}`);
    }
    given.set(flag.name, [...given.get(flag.name) ?? [], value]);
  }
  return { given, words: [...words, ...args] };
}

function actionOf(given: ReadonlyMap<string, unknown>, oneShot: boolean, words: string[]): Invocation["action"] {
  if (given.has("help")) return "help";
  if (given.has("version")) return "version";
  if (given.has("gateway")) return "serve";
  return oneShot ? "run" : verbOf(words);
}

function verbOf([first, second, third]: readonly string[]): Invocation["action"] {
  const verb = VERB_NAMES.find((candidate) => candidate === first);
  // `kolk help me with this` is a prompt.
  if (!verb || (verb === "help" && third)) return "run";
  if (second && verb !== "help") {
    const hint = verb === "sessions" ? ` To act on one, use the slash command: kolk -p "/sessions <action>".` : "";
    throw usageError(
      `Unexpected argument "${second}" for 'kolk ${verb}'.${hint} To send these words as a prompt, put them in quotes after -p.`,
    );
  }
  return verb;
}
