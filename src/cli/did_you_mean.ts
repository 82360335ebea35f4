// Words such as `version` or `stats` are meant for kolk, and a model would only guess at them.
import { diffChars } from "diff";
import { usageError } from "../protocol/errors.ts";
import { containsKey } from "../protocol/key_redaction.ts";
import { SLASH_COMMANDS } from "../session/help.ts";
import { VERB_NAMES } from "./flags.ts";

const OUTER_FORMS = new Map([
  ["resume", "--resume"],
  ["gateway", "serve"],
  ["completion", "help --completions bash"],
  ["completions", "help --completions bash"],
]);

const OTHER_NAMES = new Map(Object.entries({
  dashboard: "dash",
  keys: "key",
  login: "plogin",
  models: "model",
  upgrade: "update",
}));

/** Commands whose name starts no request of two words, as that of /update does in `kolk update readme`. */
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

export function refuseNearVerb(words: readonly string[]): void {
  const [word = "", second] = words;
  const form = second === undefined ? outerForm(word.toLowerCase()) : undefined;
  const advice = form ? `Did you mean 'kolk ${form}'?` : movedVerb(words);
  if (advice) throw usageError(`${advice} To send this as a prompt, put it in quotes after -p.`);
}

/**
 * Says where a verb went that is a slash command. The words after it may hold a key, so they are not shown.
 * A `flag` after them is never just dropped: `update --check` must not become the /update that installs.
 */
export function movedVerb(words: readonly string[], flag?: string): string | undefined {
  const [word = "", second, third] = words.map((each) => each.toLowerCase());
  const command = SLASH_COMMANDS.find(({ name }) => name === (OTHER_NAMES.get(word) ?? word));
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

function outerForm(word: string): string | undefined {
  return OUTER_FORMS.get(word) ??
    (isNearly(word, "version") ? "--version" : VERB_NAMES.find((verb) => isNearly(word, verb)));
}

/** At most one letter is missing, extra, wrong or misplaced. */
function isNearly(word: string, target: string): boolean {
  const shared = diffChars(word, target).filter(({ added, removed }) => !added && !removed);
  return Math.max(word.length, target.length) - shared.reduce((sum, { count }) => sum + count, 0) <= 1;
}
