import { stripVTControlCharacters } from "node:util";
import type { Environment } from "../../src/platform/environment.ts";
import { ProcessGroups } from "../../src/platform/process_groups.ts";

/** Runs a program to its end, or to ours. Gives the cause if it fails, and undefined if it succeeds. */
export async function failureOf(argv: string[], cwd: string, env: Environment): Promise<string | undefined> {
  const groups = new ProcessGroups();
  try {
    const { output, exited } = await groups.start(argv, { cwd, env });
    const [text, code] = await Promise.all([new Response(output).text(), exited]);
    return code === 0 ? undefined : causeIn(text) ?? `exit code ${code}`;
  } finally {
    await groups.close();
  }
}

/** The line of a failed program's output that best says why: its last error, or else its last words. */
export function causeIn(output: string): string | undefined {
  const lines = stripVTControlCharacters(output).split(/[\r\n]/).map((line) => line.trim()).filter(Boolean);
  return (lines.findLast((line) => /error/i.test(line)) ?? lines.at(-1))?.replace(/\.$/, "");
}
