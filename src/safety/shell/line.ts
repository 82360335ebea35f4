// What a command line is taken apart into. A *word* is one argument after expansion, written as a glob:
// wildcards that the shell will expand are bare, and literal ones are escaped.
// What only running the line would tell is marked by Unicode noncharacters, which never occur in real text.

/** Text that is not known. */
export const UNKNOWN = "\uFDD0";
/** Text that is not known, and comes from the network. */
export const DOWNLOADED = "\uFDD1";
/** As the last name of a path: anything below that folder, as `find` reports it. */
export const ANYTHING_BELOW = "\uFDD2";

export function isKnown(text: string): boolean {
  return !/[\uFDD0-\uFDD2]/.test(text);
}

/** One program that the line runs. A wrapper and the command inside it are a step each. */
export interface Step {
  /** The program's name, without its folder. Empty where the step only sets variables. */
  program: string;
  /** The words after the program. */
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

export interface Line {
  steps: Step[];
  redirections: Redirection[];
  /** Dangers that lie in how the steps are joined, and not in any one of them. */
  hazards: Set<"fork bomb" | "runs download">;
  /** Whether it runs code that cannot be seen from here, which no rule can vouch for. */
  hidesCode: boolean;
  /** Why a part of it could not be read. */
  problem?: string;
}

/** What the shell knows at one point of the line. */
export interface Scope {
  cwd: string;
  /** Each value is a list of words, to serve arrays and `$@` too. */
  variables: Map<string, readonly string[]>;
  /** Whether variables may have been set unseen. Until then, one that was never set is empty. */
  open: boolean;
}

export function copyOf(scope: Scope): Scope {
  return { ...scope, variables: new Map(scope.variables) };
}

/** Ends the reading of a line that would take too much work. */
export class TooComplex extends Error {}
