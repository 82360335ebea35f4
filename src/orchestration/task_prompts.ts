// Builds a task's prompt, and the run's report to the planner.
import { clip, sizeOf } from "../tools/output.ts";
import { listed } from "../util/text.ts";
import type { Task, TaskResult } from "./task.ts";

const MIN_RESULT_BYTES = 400;

export interface TaskPromptOptions {
  task: Task;
  inputs: ReadonlyMap<string, TaskResult>;
  request: string;
  constraints: string[];
  /** The budget for the request and the inputs together. */
  bytes: number;
  cwd: string;
}

/** The task comes last, where a small model is most likely to follow it. */
export function taskPrompt({ task, inputs, request, constraints, bytes, cwd }: TaskPromptOptions): string {
  const share = Math.max(MIN_RESULT_BYTES, Math.floor(bytes / (inputs.size + 1)));
  const results = [...inputs].map(([id, { result, changed }]) =>
    `Result of the task ${id}${changed.length ? `, which changed ${listed(changed)}` : ""}:\n${clip(result, share)}`
  );
  const text = [
    `Others do the rest of this request:\n${clip(request, share)}`,
    ...results,
    [...constraints, "Ask no questions. End with a short report of what you found or did."].join(" "),
    `Your task:\n${task.prompt}`,
  ].join("\n\n");
  return withRelativePaths(text, cwd);
}

/** An absolute project path would lead out of a worktree. For a project in `/app`, `src/app/` must not match. */
function withRelativePaths(text: string, cwd: string): string {
  return text.replace(new RegExp(`(?<=^|[\\s"'\`“‘([{<>=,;@])${RegExp.escape(cwd)}/`, "g"), "");
}

/** All statuses come before the results, so that truncation never hides a failure. */
export function runReport(results: ReadonlyMap<string, TaskResult>, remarks: readonly string[], limit: number): string {
  const states = [...results].map(([id, { status, changed, note }]) =>
    [`${id}: ${status}.`, changed.length ? `Changed ${listed(changed)}.` : "", note].filter(Boolean).join(" ")
  );
  const head = [...states, ...remarks].join("\n");
  const answered = [...results].filter(([, { result }]) => result.trim());
  const share = Math.max(MIN_RESULT_BYTES, Math.floor((limit - sizeOf(head)) / answered.length) - 100);
  return [head, ...answered.map(([id, { result }]) => `Result of ${id}:\n${clip(result.trim(), share)}`)].join("\n\n");
}
