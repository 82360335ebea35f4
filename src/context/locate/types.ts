import type { Definition } from "../../code/definitions.ts";

/** A range of lines, counted from 1 and inclusive. */
export type LineRange = [first: number, last: number];

/** The request to find code for. */
export interface Query {
  text: string;
  failure?: TestFailure;
  signal: AbortSignal;
}

export interface TestFailure {
  /** The output of the failed check, with paths relative to the working directory. */
  output: string;
  /** The lines that each test executed, if the runner reports them. */
  coverage?: TestCoverage[];
}

export interface TestCoverage {
  test: string;
  passed: boolean;
  /** The keys are paths relative to the working directory. */
  executed: Map<string, LineRange[]>;
  /** The lines that the last step of a failing test executed, if the runner reports them. */
  lastStep?: Map<string, LineRange[]>;
}

/** A definition, or a run of lines outside any definition. */
export interface Region {
  /** The path relative to the working directory, as the model writes it. */
  path: string;
  lines: LineRange;
  definition?: Definition;
  /** The lines that matched best, for a region that is too long to show whole. */
  focus?: number[];
  /** Whether to show the whole file if it fits. */
  wantsFile?: boolean;
  score: number;
  /** Short explanations of the rank, for /locate. */
  reasons: string[];
}

export interface Ranking {
  /** The regions are sorted best first. */
  regions: Region[];
  /** The number of leading regions that are worth showing to a model. */
  worthShowing: number;
  /** Whether the query is clearly about this project's code. Even a greeting has a best match. */
  isStrong: boolean;
  /** Whether embeddings contributed to the ranking. */
  byMeaning?: boolean;
}

export interface Excerpt {
  path: string;
  /** The ranges are sorted and never touch. Undefined means the whole file. */
  ranges?: LineRange[];
}
