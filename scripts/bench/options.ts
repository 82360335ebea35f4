import { resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { BENCHMARKS } from "./registry.ts";

export interface Options {
  benchmarks: string[];
  runs: number;
  alone?: boolean;
  binary?: string;
  code?: string[];
}

/** Reads the command line. Bad usage ends the process with code 2, since 1 means a missed target. */
export function parseOptions(args: string[]): Options {
  const known = [...BENCHMARKS.keys()];
  const command = new Command("deno task bench")
    .description("Measures the built kolk against a scripted model, beside pi and Codex. Exits 1 on a missed target.")
    .option("--runs <n>", "runs that count, after one warm-up", parseCount, 9)
    .option("--alone", "measure kolk only, and judge no target")
    .option("--binary <path>", "measure this file instead of building", (path) => resolve(path))
    .option(
      "--code <folder>",
      "source code for merges to draw from, in place of kolk's own; may be repeated",
      (path, paths: string[] = []) => [...paths, resolve(path)],
    )
    .exitOverride(({ exitCode }) => Deno.exit(exitCode === 0 ? 0 : 2));
  command.addArgument(command.createArgument("[benchmark...]", "which to run; all if none").choices(known));
  command.parse(args, { from: "user" });
  return { ...command.opts<Omit<Options, "benchmarks">>(), benchmarks: command.args.length ? command.args : known };
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1.");
  return Number(text);
}
