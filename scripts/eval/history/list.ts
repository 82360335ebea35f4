// `--list`: mines the tasks and runs no agent.
import { inScratchFolder } from "../../build/scratch.ts";
import type { Options } from "../options.ts";
import { Workspace } from "../workspace.ts";
import { mineTasks } from "./mine.ts";
import { openRepositories } from "./repository.ts";

export async function listTasks(options: Options): Promise<string> {
  const repositories = await openRepositories(options.repo);
  const tasks = await inScratchFolder(
    "eval-",
    async (scratch) => mineTasks(repositories, options, await Workspace.in(scratch)),
  );
  return tasks.map(({ id, date, source, subject }) => [id, date, source, subject].join("  ")).join("\n");
}
