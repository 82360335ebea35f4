import type { Result } from "./results.ts";
import { SETS } from "./tasks.ts";

const COLUMNS = ["agent", "run", "passed", "timed out", "calls made", "calls that ran", "wall time, s"];

export function formatAttempt({ agent, run, task, pass, seconds, timedOut, callsMade, callsRan }: Result): string {
  const time = `${seconds} s${timedOut ? ", timed out" : ""}`;
  return `${pass ? "pass" : "FAIL"}  ${agent}  run ${run}  ${task}  ${time}, ${callsRan} of ${callsMade} calls ran`;
}

/** Markdown: a table for each set of tasks, with a row for each agent and run. */
export function formatReport(results: Result[]): string {
  if (!results[0]) return "There are no results in this folder.";
  const { model, window, timeLimit } = results[0];
  const tables = SETS.flatMap((set) => {
    const groups = Map.groupBy(results.filter((result) => result.set === set), ({ agent, run }) => `${agent} | ${run}`);
    const rows = [...groups].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
      .map(([label, group]) => [label, ...totals(group)]);
    const lines = [COLUMNS, COLUMNS.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
    return rows.length ? [`### ${set} tasks\n\n${lines.join("\n")}`] : [];
  });
  return [`\n${model}, a window of ${window} tokens, ${timeLimit} s for each task.`, ...tables].join("\n\n");
}

function totals(group: Result[]): (string | number)[] {
  const sum = (key: keyof Result): number => Math.round(group.reduce((total, row) => total + Number(row[key]), 0));
  return [`${sum("pass")} of ${group.length}`, sum("timedOut"), sum("callsMade"), sum("callsRan"), sum("seconds")];
}
