import type { Environment } from "../../platform/environment.ts";

export interface Problem {
  line: number | undefined;
  message: string;
}

/** A file to check. Its text has no BOM, and its lines end in LF. */
export interface Source {
  path: string;
  text: string;
  env: Environment;
  signal: AbortSignal;
}

export type Checker = (source: Source) => Promise<Problem | undefined>;
