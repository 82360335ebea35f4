// What mining made of each commit: one JSON file, named by the task's id.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { fileError } from "../../../src/platform/files.ts";
import { tryOrUndefined } from "../../../src/util/attempt.ts";

export const SKIPS = {
  broken: "the tests fail with the fix too",
  green: "the tests pass without the fix",
  feature: "the tests need a new name",
  slow: "the tests take too long",
  undetected: "no test command was found",
  unreadable: "it cannot be checked out",
} as const;

const fix = z.object({
  commit: z.string(),
  parent: z.string(),
  date: z.string(),
  subject: z.string(),
  language: z.string(),
  source: z.string(),
  /** With their helpers and data. */
  tests: z.array(z.string()),
  /** The true fix. */
  patch: z.string(),
  /** What the agent is given. */
  check: z.string(),
  /** The whole suite, with the tests that fail even with the true fix. Null if it cannot judge a fix. */
  suite: z.nullable(z.object({ command: z.string(), failures: z.array(z.string()) })),
  /** The names of the tests that fail without the fix, if kolk knows the runner's format. */
  failures: z.array(z.string()),
});
const skip = z.object({ skipped: z.enum(Object.keys(SKIPS) as (keyof typeof SKIPS)[]), output: z.string() });
const entry = z.object({ template: z.optional(z.string()), verdict: z.union([fix, skip]) });

export type Fix = z.infer<typeof fix>;
export type Skip = z.infer<typeof skip>;

/** A verdict holds only for the `--check` that it was reached with. */
export function readVerdict(folder: string, id: string, template: string | undefined): Fix | Skip | undefined {
  const { data } = entry.safeParse(tryOrUndefined(() => JSON.parse(Deno.readTextFileSync(join(folder, `${id}.json`)))));
  return data?.template === template ? data?.verdict : undefined;
}

export function saveVerdict(folder: string, id: string, template: string | undefined, verdict: Fix | Skip): void {
  try {
    mkdirSync(folder, { recursive: true });
    Deno.writeTextFileSync(join(folder, `${id}.json`), `${JSON.stringify({ template, verdict }, null, 2)}\n`);
  } catch (error) {
    throw fileError(`write tasks to ${folder}`, error);
  }
}
