/** The part of a red run that a model needs. */
export function failingPart(output: string, limit: number): string {
  return output.slice(-limit);
}

/** Stable names of what failed, so that two runs can be compared. */
export function failureNames(output: string): string[] {
  return [...output.matchAll(/^not ok \d+ - (.+)$/gm)].map((match) => match[1] ?? "");
}

/** Whether the runner is not installed or found no tests. */
export function isMissingRunner(output: string): boolean {
  return /command not found|No module named pytest|no tests ran/.test(output);
}
