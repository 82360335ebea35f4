// A task is one text file: `key: value` lines, then parts that each start with `-- name --`.
// The parts are the project's files, and two shell scripts: @grade, and @solve, the reference solution.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import * as z from "zod/mini";
import { usageError } from "../../src/protocol/errors.ts";

export const SETS = ["tuning", "frozen"] as const;
export type TaskSet = typeof SETS[number];

const FOLDER = fileURLToPath(new URL("tasks", import.meta.url));

const heading = z.object({
  level: z.enum(["easy", "medium", "hard"]),
  kind: z.enum(["fix-test", "fix-bug", "add-function", "config", "create-file", "rename", "answer"]),
  language: z.string(),
  /** The programs that the project and its grader use. */
  needs: z.pipe(z.string(), z.transform((list) => list.split(" "))),
  prompt: z.string(),
});

export interface Task extends z.infer<typeof heading> {
  id: string;
  set: TaskSet;
  files: Record<string, string>;
  grade: string;
  /** What it prints is the answer. */
  solve: string;
}

/** Every task, by set and then from easy to hard. */
export function loadTasks(): Task[] {
  const rank = ({ level }: Task): number => heading.shape.level.options.indexOf(level);
  return SETS.flatMap((set) =>
    readdirSync(join(FOLDER, set)).filter((name) => name.endsWith(".txt")).sort()
      .map((name) => readTask(set, name)).sort((a, b) => rank(a) - rank(b))
  );
}

export function selectTasks(set: TaskSet | "all", ids?: string[]): Task[] {
  const tasks = loadTasks().filter((task) => set === "all" || task.set === set);
  const unknown = ids?.find((id) => !tasks.some((task) => task.id === id));
  if (unknown) throw usageError(`--set ${set} has no task "${unknown}". The tasks are the files in ${FOLDER}.`);
  return tasks.filter(({ id }) => !ids || ids.includes(id));
}

function readTask(set: TaskSet, name: string): Task {
  const [head = "", ...rest] = Deno.readTextFileSync(join(FOLDER, set, name)).split(/^-- (\S+) --\n/m);
  const fields = Object.fromEntries([...head.matchAll(/^(\w+): (.*)$/gm)].map(([, key, value]) => [key, value]));
  const parts: Record<string, string> = {};
  for (let at = 0; at < rest.length; at += 2) parts[rest[at]!] = rest[at + 1]!;
  const { "@grade": grade, "@solve": solve, ...files } = parts;
  if (!grade || !solve) throw new Error(`${name} needs a @grade and a @solve part.`);
  const prelude = Deno.readTextFileSync(join(FOLDER, "prelude.sh"));
  return {
    ...heading.parse(fields),
    id: basename(name, ".txt"),
    set,
    files,
    grade: prelude + grade,
    solve: prelude + solve,
  };
}
