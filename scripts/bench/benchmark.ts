import type { Agent } from "./agents.ts";

export interface Setup {
  /** kolk, and its peers unless it is measured alone. */
  agents: Agent[];
  /** How many runs count, after the warm-up. */
  runs: number;
  /** An empty folder, removed afterwards. */
  scratch: string;
  /** The folder with the archives of the packages that retrieval is asked about. */
  packages: string;
  /** The folders of source code that merging draws its definitions from. */
  code: string[];
}

/** A ratio of kolk's figure to a peer's, which may be at most `limit`. */
export interface Target {
  label: string;
  ratio: number;
  limit: number;
}

export interface Result {
  title: string;
  /** The first row is the heading. */
  table: string[][];
  targets: Target[];
}

export type Benchmark = (setup: Setup) => Promise<Result>;
