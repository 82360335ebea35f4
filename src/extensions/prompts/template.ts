import { dirname } from "../../platform/paths.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { splitWords } from "../../util/text.ts";
import type { PromptFile } from "./prompt_file.ts";

const COMMAND = /^```![ \t]*\n([^]*?)\n```[ \t]*$|(?<!\S)!`([^`\n]+)`/gm;
const PLACEHOLDER = /(\\?)\$(?:ARGUMENTS\[(\d+)\]|(ARGUMENTS\b|\{ARGUMENTS\})|(\d+)\b(?![.,]\d| ?\})|\{(\w+)\})/g;
const EITHER = new RegExp(`${COMMAND.source}|${PLACEHOLDER.source}`, "gm");

export type Variables = Record<string, string>;

export function variablesFor({ path }: PromptFile, session: { id: string; project: string }): Variables {
  const values = { SKILL_DIR: dirname(path), SESSION_ID: session.id, PROJECT_DIR: session.project };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => [[`KOLK_${name}`, value], [`CLAUDE_${name}`, value]]),
  );
}

/**
 * Returns the arguments indexed from 0. A file is assumed to use the older numbering from 1 if it uses `$1`, never uses
 * `$0`, and refers past the last argument.
 */
export function numbered(body: string, args: string): (string | undefined)[] {
  const words = splitWords(args);
  const used = [...body.matchAll(PLACEHOLDER)].flatMap(([, escape, , , digits]) =>
    digits && !escape ? Number(digits) : []
  );
  const isOlder = used.includes(1) && !used.includes(0) && !/\$\{?ARGUMENTS/.test(body) &&
    Math.max(...used) >= words.length;
  return isOlder ? [undefined, ...words] : words;
}

/** Lists the shell commands whose output the template includes. */
export function commandsIn(body: string): string[] {
  return [...new Set([...body.matchAll(COMMAND)].map(([, block, inline]) => block ?? inline ?? ""))];
}

/**
 * Fills in a template in one pass, so that arguments and command output can never become placeholders or commands. A
 * command that is missing from `outputs` is left for the model to run.
 */
export function fill(
  { body, kind, path }: PromptFile,
  args: string,
  variables: Variables,
  outputs: ReadonlyMap<string, string> = new Map(),
): string {
  const words = numbered(body, args);
  let isPlaced = false;
  const text = body.replace(
    EITHER,
    (whole, ...[block, inline, escape, index, all, digits, name]: (string | undefined)[]) => {
      const command = block ?? inline;
      if (command !== undefined) return outputs.get(command) ?? `(run \`${command}\` to see this)`;
      if (name && !Object.hasOwn(variables, name)) return whole;
      if (escape) return whole.slice(1);
      if (name) return variables[name] ?? "";
      const value = all ? args : words[Number(index ?? digits)];
      // Unless the first argument is used, all the arguments are appended so that none is lost.
      isPlaced ||= value !== undefined && (all !== undefined || words.findIndex(Boolean) === Number(index ?? digits));
      return value ?? whole;
    },
  );
  const folder = kind === "skill" && path && hasOtherFiles(path) &&
    `(This skill's other files are in ${dirname(path)})`;
  return [text, folder, !isPlaced && args].filter(Boolean).join("\n\n");
}

function hasOtherFiles(path: string): boolean {
  return (tryOrUndefined(() => Deno.readDirSync(dirname(path)).take(2).toArray())?.length ?? 0) > 1;
}
