// Catches words such as `version` or `stats`, which are meant for kolk and should not be sent to a model.
import { usageError } from "../protocol/errors.ts";
import { containsKey } from "../protocol/key_redaction.ts";
import { COMMAND_ALIASES, COMMAND_SYNONYMS } from "../session/commands/groups.ts";
import { BUILTIN_COMMANDS } from "../session/commands/registry.ts";
import { isTypoOf } from "../util/typos.ts";
import { VERB_NAMES } from "./flags.ts";

const CLI_EQUIVALENTS = new Map([
  ["resume", "--resume"],
  ["gateway", "serve"],
  ["completion", "help --completions bash"],
  ["completions", "help --completions bash"],
]);

/** Commands whose name cannot start a two-word prompt, unlike "update" in `kolk update readme`. */
const NOUNS = [
  "config",
  "dash",
  "devices",
  "effort",
  "key",
  "mcp",
  "mode",
  "model",
  "plans",
  "pmodels",
  "stats",
  "theme",
];

export function rejectMistypedCommand(words: readonly string[]): void {
  const [word = "", second] = words;
  const form = second === undefined ? cliEquivalent(word.toLowerCase()) : undefined;
  const advice = form ? `Did you mean 'kolk ${form}'?` : slashCommandHint(words);
  if (advice) throw usageError(`${advice} To send this as a prompt, put it in quotes after -p.`);
}

/**
 * Points to the slash command that a word names. The words after it may contain a key, so they are not shown. A `flag`
 * is never silently dropped: `update --check` must not become the /update that installs.
 */
export function slashCommandHint(words: readonly string[], flag?: string): string | undefined {
  const [word = "", second, third] = words.map((each) => each.toLowerCase());
  const meant = COMMAND_SYNONYMS.get(word) ?? COMMAND_ALIASES.get(word) ?? word;
  const command = BUILTIN_COMMANDS.find(({ name }) => name === meant);
  if (!command) return undefined;
  const { name, usage = "" } = command;
  const actions: string[] = usage.replace(/<[^>]*>/g, "").match(/[\w-]+/g) ?? [];
  const action = actions.find((known) => known === second);
  const takesThem = action || (third === undefined && NOUNS.includes(name)) || containsKey(words.join(" "));
  if (second !== undefined && !takesThem) return undefined;
  const option = flag && (actions.find((known) => [known, `--${known}`].includes(flag.toLowerCase())) ?? "…");
  const rest = [...new Set([action, words.length > (action ? 2 : 1) && "…", option])].filter(Boolean).join(" ");
  const line = rest && name !== "key" ? `"/${name} ${rest}"` : `/${name}`;
  return `'kolk ${word}' is the slash command /${name}. Type it in a session, or run 'kolk -p ${line}'.`;
}

function cliEquivalent(word: string): string | undefined {
  return CLI_EQUIVALENTS.get(word) ??
    (isTypoOf(word, "version") ? "--version" : VERB_NAMES.find((verb) => isTypoOf(word, verb)));
}
