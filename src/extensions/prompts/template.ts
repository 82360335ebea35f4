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
 * The arguments by their numbers, which start at 0. Older files count from 1: those use `$1`, never `$0`, and
 * reach past the last argument.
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

/** The shell commands whose output is to stand in the text. */
export function commandsIn(body: string): string[] {
  return [...new Set([...body.matchAll(COMMAND)].map(([, block, inline]) => block ?? inline ?? ""))];
}

/**
 * The text for the model. It is filled in one pass, so that neither arguments nor output can become a placeholder
 * or a command. A command without an output is left for the model to run.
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
      // No word is lost where the text passes over the first.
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
