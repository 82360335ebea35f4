import { availableParallelism, cpus, loadavg, totalmem } from "node:os";
import type { Result, Target } from "./benchmark.ts";

export function isMet({ ratio, limit }: Target): boolean {
  return ratio <= limit;
}

export function formatResult({ title, table, targets }: Result): string {
  const verdicts = targets.map((target) => [
    target.label,
    target.ratio.toFixed(3),
    `at most ${target.limit.toFixed(3)}`,
    isMet(target) ? "pass" : "MISS",
  ]);
  return [title, formatTable(table), formatTable(verdicts)].filter(Boolean).join("\n\n");
}

export function describeMachine(): string {
  return [
    `${Deno.build.os} ${Deno.osRelease()} ${Deno.build.arch}`,
    `${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown processor"}`,
    `${Math.round(totalmem() / 2 ** 30)} GB`,
    `load ${loadavg()[0]?.toFixed(1)}`,
    `Deno ${Deno.version.deno}`,
  ].join(", ");
}

function formatTable(rows: string[][]): string {
  function pad(cell: string, column: number): string {
    const width = Math.max(...rows.map((row) => row[column]?.length ?? 0));
    return column === 0 ? cell.padEnd(width) : cell.padStart(width);
  }
  return rows.map((row) => row.map(pad).join("   ")).join("\n");
}
