import { join } from "node:path";
import type { Task } from "./tasks.ts";
import { replaceFolder, type Workspace } from "./workspace.ts";

export interface Grade {
  pass: boolean;
  diff: string;
  output: string;
  /** For a real fix that was missed: whether the project was left changed, and with a failure that it did not have. */
  leftChanged?: boolean;
  leftWorse?: boolean;
}

/** Enough for any answer, and well within what an environment variable holds. */
const ANSWER_CHARS = 20_000;

/** Judges what is on disk and the agent's last words. Graders write into the project, so this works only once. */
export async function grade(task: Task, answer: string, workspace: Workspace): Promise<Grade> {
  const diff = await workspace.diff();
  if (task.kind === "answer" && diff) return { pass: false, diff, output: "files were changed for a question" };

  const original = join(workspace.root, "original");
  replaceFolder(original, task.files);
  const env = { ORIGINAL: original, ANSWER: answer.replaceAll("\0", "").slice(0, ANSWER_CHARS) };
  const { code, output } = await workspace.shell(task.grade, env);
  replaceFolder(original, {});
  return { pass: code === 0, diff, output: code === undefined ? `${output}\nthe grader ran out of time` : output };
}
