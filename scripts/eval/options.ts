import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError, Option } from "commander";
import { type Feature, parseFeatures } from "../../src/config/features.ts";
import { parseCount } from "../bench/options.ts";
import { DEFAULT_LIMIT, type Mining } from "./history/mine.ts";
import { SETS, type TaskSet } from "./tasks.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const DEFAULTS = { window: 16384, timeLimit: 300 };
const AGENTS = ["kolk", "bare", "oracle", "pi", "aider"];

const NEEDS_REPO = ["limit", "maxLines", "check", "cache", "retrySkipped", "list", "locate", "issues"];
const NEEDS_MODEL = ["model", "baseUrl", "local", "agent", "runs", "tries", "report"];

export interface Options extends Mining {
  repo: string[];
  benchmark?: string;
  list?: boolean;
  locate?: boolean;
  issues?: string;
  model?: string;
  baseUrl?: string;
  local?: boolean;
  agent: string[];
  without: Feature[];
  set: TaskSet | "all";
  runs: number;
  tries?: number;
  timeLimit?: number;
  window?: number;
  out: string;
  binary?: string;
  baseline?: string;
  report?: boolean;
}

/** Reads the command line. Bad usage ends the process with code 2. */
export function parseOptions(args: string[]): Options {
  const path = (text: string): string => resolve(text);
  const command = new Command("deno task eval")
    .description(
      "Evaluate a model on real bugs from a repository's history, or on small built-in tasks. Run again to resume.\n\n" +
        "WARNING: the model runs commands as you, without a sandbox or approval. Use a container or a spare account.",
    )
    .option("--repo <paths...>", "create tasks from these repositories' small fix commits", [])
    .addOption(
      new Option("--benchmark <path>", "use the programs in this clone of QuixBugs or octopack (HumanEvalFix)")
        .argParser(path).conflicts(["repo", "set", "tries"]),
    )
    .option(
      "--limit <n>",
      `tasks from each repository, newest first (default: ${DEFAULT_LIMIT}, or all issues)`,
      parseCount,
    )
    .option("--max-lines <n>", "the maximum lines that a fix may add or remove", parseCount, 10)
    .option("--check <command>", "the test command, with {tests} for the changed test files (default: detected)")
    .option("--cache <folder>", "where mined tasks are kept (default: tasks in --out)", path)
    .option("--retry-skipped", "retry the commits that were skipped before")
    .addOption(new Option("--list", "only mine the tasks, and list them").conflicts(["locate", "issues", "report"]))
    .addOption(
      new Option("--locate", "measure, without a model, how often kolk shows the faulty lines").conflicts(NEEDS_MODEL),
    )
    .addOption(
      new Option("--issues <file>", "--locate for issue texts in SWE-bench's format").argParser(path)
        .implies({ locate: true }).conflicts([...NEEDS_MODEL, "check", "maxLines"]),
    )
    .option("--model <name>", "the model; with --local, the best one that is set up by default")
    .option("--base-url <url>", "an OpenAI-compatible server, with KOLK_API_KEY (default: Ollama, at OLLAMA_HOST)")
    .addOption(new Option("--local", "serve the model of `deno task model` with llama-server").conflicts("baseUrl"))
    .option(
      "--agent <names>",
      "any of kolk, bare (kolk with no mechanisms), oracle (kolk told the faulty lines), pi and aider",
      parseAgents,
      ["kolk"],
    )
    .option("--without <mechanisms>", "switch these off in kolk", (list) => parseFeatures(list, "--without"), [])
    .addOption(
      new Option("--set <name>", "which built-in tasks").choices([...SETS, "all"]).default("all").conflicts("repo"),
    )
    .option("--task <ids>", "only these tasks", parseList)
    .option("--runs <n>", "attempts at each task", parseCount, 1)
    .option("--tries <n>", "also run kolk with /tries n, and use only the tasks that have a check", parseCount)
    .option("--time-limit <seconds>", `time limit for one attempt (default: ${DEFAULTS.timeLimit})`, parseCount)
    .option("--window <tokens>", `the context window (default: ${DEFAULTS.window})`, parseCount)
    .option("--out <folder>", "where results and transcripts go", path, join(ROOT, ".local", "eval"))
    .option("--binary <path>", "run this kolk instead of building one", path)
    .option("--baseline <path>", "also run this other build of kolk, as the agent named baseline", path)
    .option("--report", "only print the results in --out")
    .exitOverride(({ exitCode }) => Deno.exit(exitCode === 0 ? 0 : 2));
  const options = command.parse(args, { from: "user" }).opts<Omit<Options, "cache"> & { cache?: string }>();
  if (options.without.length && !options.agent.includes("kolk")) command.error("error: --without needs --agent kolk.");
  if (options.agent.includes("oracle") && !options.repo.length) command.error("error: --agent oracle needs --repo.");
  const stray = command.options.find((option) =>
    NEEDS_REPO.includes(option.attributeName()) && command.getOptionValueSource(option.attributeName()) === "cli"
  );
  if (stray && !options.repo.length) command.error(`error: ${stray.long} needs --repo.`);
  for (const flag of options.report ? [] : ["binary", "baseline"] as const) {
    const file = options[flag];
    if (file && !statSync(file, { throwIfNoEntry: false })?.isFile()) {
      command.error(`error: --${flag} ${file} is not a file.`);
    }
  }
  return { ...options, cache: options.cache ?? join(options.out, "tasks") };
}

function parseList(text: string): string[] {
  const words = text.split(/[\s,]+/).filter(Boolean);
  if (!words.length) throw new InvalidArgumentError("Expected a comma-separated list of names.");
  return [...new Set(words)];
}

function parseAgents(text: string): string[] {
  const names = parseList(text);
  if (names.every((name) => AGENTS.includes(name))) return names;
  throw new InvalidArgumentError(`Expected any of ${AGENTS.join(", ")}.`);
}
