import type { Definition } from "../../code/definitions.ts";

/** Lines of a file, counted from 1, both included. */
export type LineRange = [first: number, last: number];

/** What a request is located by. */
export interface Query {
  text: string;
  failure?: TestFailure;
  signal: AbortSignal;
}

export interface TestFailure {
  /** The output of the red check, with paths from the working directory. */
  output: string;
  /** What the tests executed, where the runner can tell. */
  coverage?: TestCoverage[];
}

export interface TestCoverage {
  test: string;
  passed: boolean;
  /** By path from the working directory. */
  executed: Map<string, LineRange[]>;
  /** The part of that which the last step of a failing test executed, where the runner can tell. */
  lastStep?: Map<string, LineRange[]>;
}

/** A definition, or some lines of a file that belong to none. */
export interface Region {
  /** From the working directory, as the model writes it. */
  path: string;
  lines: LineRange;
  definition?: Definition;
  /** The lines that matched best, for a region that is too long to show whole. */
  focus?: number[];
  /** Whether all of its file is to be shown, if that fits. */
  wantsFile?: boolean;
  score: number;
  /** Why it ranks here, in a few words each. */
  reasons: string[];
}

export interface Ranking {
  /** The best first. */
  regions: Region[];
  /** How many of them are worth a model's reading time. */
  worthShowing: number;
  /** Whether the query is plainly about this project's code. A greeting has a best match too. */
  isStrong: boolean;
  /** Whether embeddings had a say. */
  byMeaning?: boolean;
}

/** What to show of one file. */
export interface Excerpt {
  path: string;
  /** In order, and never touching. Undefined for the whole file. */
  ranges?: LineRange[];
}
