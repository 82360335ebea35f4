// The code bases that the retrieval benchmarks ask about, and the questions.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { run } from "../build/programs.ts";

export const QUESTION_SETS = ["tuning", "frozen"] as const;
export type SetName = typeof QUESTION_SETS[number];

const setSchema = z.object({
  package: z.string(),
  questions: z.array(z.object({
    question: z.string(),
    identifier: z.boolean(),
    answers: z.array(z.object({ path: z.string(), lines: z.tuple([z.int(), z.int()]) })),
  })),
});

export type QuestionSet = z.infer<typeof setSchema>;

export function readSet(name: SetName): QuestionSet {
  return setSchema.parse(JSON.parse(Deno.readTextFileSync(new URL(`questions/${name}.json`, import.meta.url))));
}

/** Fetches each set's package from npm into `folder`, unless it is there. None of its code is run. */
export async function fetchPackages(folder: string): Promise<void> {
  await Deno.mkdir(folder, { recursive: true });
  for (const set of QUESTION_SETS.map(readSet)) {
    if (!existsSync(archiveOf(set, folder))) {
      await run("npm", ["pack", "--loglevel=error", set.package], { cwd: folder });
    }
  }
}

export async function unpack(set: QuestionSet, folder: string, into: string): Promise<void> {
  await Deno.mkdir(into, { recursive: true });
  await run("tar", ["xzf", archiveOf(set, folder), "--strip-components=1", "-C", into]);
}

function archiveOf(set: QuestionSet, folder: string): string {
  return join(folder, `${set.package.replace("@", "-")}.tgz`);
}
