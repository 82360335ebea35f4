import type { Environment } from "../../../platform/environment.ts";

/** What the scripts in a traced run are told. They find it in `plan.json`. */
export interface Plan {
  root: string;
  /** The names of the failing tests, as the runner prints them. */
  failures: string[];
  /** The failing part of the output. A test file that it names has a failing test. */
  report: string;
  /** The lines of JavaScript test files at which a new step of a failing test may begin. */
  breakpoints: { file: string; line: number }[];
  /** Whether there is time for the tests of other files. */
  isQuick: boolean;
  /** The earlier steps of a test are recorded as one. */
  maxSteps: number;
  maxFailing: number;
  maxPassing: number;
  passingSeconds: number;
}

/** How to make the tests of one language record what they execute. */
export interface Tracer {
  recognises(command: string, output: string): boolean;
  /** Files to write to `folder`, and variables that make the command load them. */
  setUp(run: { command: string; folder: string; env: Environment; plan: Plan }): {
    files: Record<string, string>;
    variables: Record<string, string>;
  };
}

/** A list in a variable, without the parts that are not set. */
export function joinSet(separator: string, ...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}
