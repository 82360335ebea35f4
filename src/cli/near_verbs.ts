import { diffChars } from "diff";
import { usageError } from "../protocol/errors.ts";
import { isBuiltinCommand } from "../session/help.ts";
import { VERBS } from "./arguments.ts";

/** A lone word such as `version` is meant for kolk, and a model would only guess at it. */
export function refuseNearVerb(word: string): void {
  const form = intendedForm(word.toLowerCase());
  if (form) throw usageError(`Did you mean 'kolk ${form}'? To send the word as a prompt, use: kolk -p ${word}`);
}

function intendedForm(word: string): string | undefined {
  if (isNearly(word, "version")) return "--version";
  if (word === "resume") return "--resume";
  const verb = VERBS.find((candidate) => isNearly(word, candidate));
  if (verb) return verb;
  return isBuiltinCommand(word) ? `-p /${word}` : undefined;
}

/** At most one letter is missing, extra, wrong or misplaced. */
function isNearly(word: string, target: string): boolean {
  const shared = diffChars(word, target).filter(({ added, removed }) => !added && !removed);
  return Math.max(word.length, target.length) - shared.reduce((sum, { count }) => sum + count, 0) <= 1;
}
