import type { GitStatus } from "../../platform/git.ts";
import type { Clues } from "./clues.ts";
import type { Spread } from "./matcher.ts";
import type { Query } from "./ranking.ts";

/** What the code index knows about a request. Its paths start from the project's root. */
export interface IndexFindings {
  spread: Spread;
  /** How well each file's best chunk matches, up to 1. */
  files: Map<string, number>;
  /** The files that may differ from what it holds. Undefined where any may, or it lacks some. */
  changed: string[] | undefined;
  /** Undefined without embeddings. */
  meaning?: {
    /** Of the nearest chunk: 0 is as near as an average one, and 1 is the same. */
    nearest: number;
    /** Up to 1, which the nearest has. Undefined for lines that were not compared. */
    of(path: string, lines: readonly string[]): number | undefined;
  };
}

/** Gives undefined where the project has no index that can be used. */
export type AskIndex = (
  query: Query,
  clues: Clues,
  status: GitStatus | undefined,
) => Promise<IndexFindings | undefined>;
