// The parsed form of a command line. A *word* is one argument after expansion, written as a glob: wildcards that the
// shell will expand are bare, and literal ones are escaped. Text that is only known at run time is marked by Unicode
// noncharacters, which never occur in real text.

export const UNKNOWN = "\uFDD0";
/** Unknown text that comes from the network. */
export const DOWNLOADED = "\uFDD1";
/** As the last name of a path, this stands for anything that `find` reports below that folder. */
export const ANYTHING_BELOW = "\uFDD2";

export function isKnown(text: string): boolean {
  return !/[\uFDD0-\uFDD2]/.test(text);
}

/** One program that the line runs. A wrapper and the command inside it are a step each. */
export interface Step {
  /** The program's name, without its folder. Empty where the step only sets variables. */
  program: string;
  args: readonly string[];
  /** The spellings that a rule may match. Each includes the variables set in front of the program. */
  spellings: readonly string[];
  /** Whether its input comes from a pipe or a here-document. */
  hasInput?: boolean;
  cwd: string;
}

export interface Redirection {
  use: "read" | "write";
  word: string;
  cwd: string;
}

export interface CommandLine {
  steps: Step[];
  redirections: Redirection[];
  /** Dangers that come from how the steps are combined. */
  hazards: Set<"fork bomb" | "runs download">;
  /** Whether the line runs code that is not visible in it, which no rule can allow. */
  hidesCode: boolean;
  /** Why part of the line could not be parsed. */
  problem?: string;
}

/** What the shell knows at one point of the line. */
export interface Scope {
  cwd: string;
  /** Each value is a list of words, to serve arrays and `$@` too. */
  variables: Map<string, readonly string[]>;
  /** Whether variables may have been set by unseen code. Otherwise an unset variable is empty. */
  open: boolean;
}

export function copyOf(scope: Scope): Scope {
  return { ...scope, variables: new Map(scope.variables) };
}

/** Aborts parsing a command line that would take too much work. */
export class TooComplexError extends Error {}
