// What a task is told, and what its planner hears back.
import { listed } from "../util/text.ts";
import { clip, sizeOf } from "../tools/output.ts";
import type { Task, TaskResult } from "./task.ts";

const MIN_RESULT_BYTES = 400;

export interface TaskPromptOptions {
  task: Task;
  inputs: ReadonlyMap<string, TaskResult>;
  /** The user's, where the task is only a part of it. */
  request: string;
  /** Sentences on what it may do. */
  constraints: string[];
  /** For the request and the inputs together. */
  bytes: number;
  /** The working directory in the user's own tree. */
  cwd: string;
}

/** The task stands last, where a small model heeds it most. */
export function taskPrompt({ task, inputs, request, constraints, bytes, cwd }: TaskPromptOptions): string {
  const share = Math.max(MIN_RESULT_BYTES, Math.floor(bytes / (inputs.size + 1)));
  const results = [...inputs].map(([id, { result, changed }]) =>
    `Result of the task ${id}${changed.length ? `, which changed ${listed(changed)}` : ""}:\n${clip(result, share)}`
  );
  const text = [
    `Others do the rest of this request:\n${clip(request, share)}`,
    ...results,
    [...constraints, "Nobody can be asked. End with a short report of what you found or did."].join(" "),
    `Your task:\n${task.prompt}`,
  ].join("\n\n");
  return withRelativePaths(text, cwd);
}

/** In a worktree, the project's own path would lead out of it. To a project in `/app`, `src/app/` is no such path. */
function withRelativePaths(text: string, cwd: string): string {
  return text.replace(new RegExp(`(?<=^|[\\s"'\`“‘([{<>=,;@])${RegExp.escape(cwd)}/`, "g"), "");
}

/** Each task's state comes before any result, so that a cut never hides a failure. */
export function runReport(results: ReadonlyMap<string, TaskResult>, remarks: readonly string[], limit: number): string {
  const states = [...results].map(([id, { status, changed, note }]) =>
    [`${id}: ${status}.`, changed.length ? `Changed ${listed(changed)}.` : "", note].filter(Boolean).join(" ")
  );
  const head = [...states, ...remarks].join("\n");
  const answered = [...results].filter(([, { result }]) => result.trim());
  const share = Math.max(MIN_RESULT_BYTES, Math.floor((limit - sizeOf(head)) / answered.length) - 100);
  return [head, ...answered.map(([id, { result }]) => `Result of ${id}:\n${clip(result.trim(), share)}`)].join("\n\n");
}
