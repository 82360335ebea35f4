import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, InvalidArgumentError, Option } from "commander";
import { type Mechanism, parseMechanisms } from "../../src/config/mechanisms.ts";
import { parseCount } from "../bench/options.ts";
import { SETS, type TaskSet } from "./tasks.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const DEFAULTS = { window: 16384, timeLimit: 300 };
const AGENTS = ["kolk", "bare", "pi"];

export interface Options {
  model?: string;
  baseUrl?: string;
  local?: boolean;
  agent: string[];
  without: Mechanism[];
  set: TaskSet | "all";
  task?: string[];
  runs: number;
  tries?: number;
  timeLimit?: number;
  window?: number;
  out: string;
  binary?: string;
  report?: boolean;
}

/** Reads the command line. Bad usage ends the process with code 2. */
export function parseOptions(args: string[]): Options {
  const path = (text: string): string => resolve(text);
  const command = new Command("deno task eval")
    .description(
      "Has a model do small graded tasks. Run it again to resume.\n\n" +
        "WARNING: the model runs commands as you, unconfined and unasked. Use a container or a spare account.",
    )
    .option("--model <name>", "the model; with --local, the best one that is set up by default")
    .option("--base-url <url>", "an OpenAI-compatible server, with KOLK_API_KEY (default: Ollama, at OLLAMA_HOST)")
    .addOption(new Option("--local", "serve the model of `deno task model` with llama-server").conflicts("baseUrl"))
    .option("--agent <names>", "some of kolk, bare (kolk with no mechanisms) and pi", parseAgents, ["kolk"])
    .option("--without <mechanisms>", "switch these off in kolk", (list) => parseMechanisms(list, "--without"), [])
    .addOption(new Option("--set <name>", "which tasks").choices([...SETS, "all"]).default("all"))
    .option("--task <ids>", "only these tasks", parseList)
    .option("--runs <n>", "attempts at each task", parseCount, 1)
    .option("--tries <n>", "also run kolk with /tries n, and take only the tasks that have a check", parseCount)
    .option("--time-limit <seconds>", `for one attempt (default: ${DEFAULTS.timeLimit})`, parseCount)
    .option("--window <tokens>", `the context window (default: ${DEFAULTS.window})`, parseCount)
    .option("--out <folder>", "where results and transcripts go", path, join(ROOT, ".local", "eval"))
    .option("--binary <path>", "run this kolk instead of building one", path)
    .option("--report", "only print the results in --out")
    .exitOverride(({ exitCode }) => Deno.exit(exitCode === 0 ? 0 : 2));
  const options = command.parse(args, { from: "user" }).opts<Options>();
  if (options.without.length && !options.agent.includes("kolk")) command.error("error: --without needs --agent kolk.");
  return options;
}

function parseList(text: string): string[] {
  const words = text.split(/[\s,]+/).filter(Boolean);
  if (!words.length) throw new InvalidArgumentError("Give names with commas between them.");
  return [...new Set(words)];
}

function parseAgents(text: string): string[] {
  const names = parseList(text);
  if (names.every((name) => AGENTS.includes(name))) return names;
  throw new InvalidArgumentError(`Give some of ${AGENTS.join(", ")}.`);
}
