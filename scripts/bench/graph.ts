// A plan of writing tasks against a model with a fixed delay, from the plan's arrival to its report.
import { join } from "node:path";
import { Failure } from "../build/failure.ts";
import { attempt } from "../build/programs.ts";
import type { Benchmark } from "./benchmark.ts";
import { startModel } from "./model_server.ts";
import { median } from "./sampling.ts";
import { environment, prepareFolder } from "./turn.ts";
import type { Reply } from "./wires.ts";

const REPLY_MS = 500;
const REPLIES_A_TASK = 3;
const FILES = 500;
/** By id, what each comes after. Its longest chain has three tasks, and it is never wider than three. */
const PLAN: Record<string, string[]> = { a: [], b: [], c: [], d: ["a"], e: ["a", "b"], f: ["c"], g: ["d", "e", "f"] };
const IDEAL_MS = 3 * REPLIES_A_TASK * REPLY_MS;
const MAX_RUNS = 5;

export const graph: Benchmark = async ({ agents, runs, scratch }) => {
  const kolk = agents.find(({ name }) => name === "kolk");
  const files = Array.from(
    { length: FILES },
    (_, index) => [`src/${index % 20}/${index}.txt`, `line ${index}\n`.repeat(200)],
  );
  const times: number[] = [];
  for (let run = 0; kolk && run < Math.min(runs, MAX_RUNS); run++) {
    const folder = join(scratch, `graph-${run}`);
    await prepareFolder(folder, Object.fromEntries(files));
    await using model = startModel(replyTo);
    const { command: [program = "", ...args], env } = kolk.launch({
      home: join(folder, "home"),
      baseUrl: model.baseUrl,
      prompt: "Go",
    });
    const cwd = join(folder, "project");
    const place = { cwd, clearEnv: true, env: { ...environment(folder), ...env } };
    await attempt(program, ["--mode", "agent", "-e", "max", "-P", "full-auto", ...args], place);
    const { stdout } = await attempt("git", ["status", "--porcelain"], place);
    if (stdout.trim().split("\n").length !== Object.keys(PLAN).length) {
      throw new Failure(`Not every task landed:\n${stdout}`);
    }
    // The critic's request is the first after the last landing.
    const [planned, landed] = [model.requests[0], model.requests.at(-2)];
    times.push((landed?.arrivedAt ?? NaN) - (planned?.arrivedAt ?? NaN) - REPLY_MS);
  }
  return {
    title:
      `Seven writing tasks in worktrees of ${FILES} files, from the plan to the last landing: median of ${times.length}`,
    table: [["", "ms"], ["ideal", `${IDEAL_MS}`], ["kolk", median(times).toFixed(0)]],
    targets: [{ label: "graph / its ideal time", ratio: median(times) / IDEAL_MS, limit: 1.15 }],
  };
};

async function replyTo(body: string, index: number): Promise<Reply> {
  const tasks = Object.entries(PLAN).map(([id, after]) => ({ id, after, prompt: `job-${id}` }));
  const id = /Your task:\\njob-(\w)/.exec(body)?.[1];
  await new Promise((resolve) => setTimeout(resolve, REPLY_MS));
  if (!id) return index ? { text: "OK" } : { tool: "subagent", args: { tasks } };
  const steps = [{ tool: "read", args: { path: "src/0/0.txt" } }, {
    tool: "write",
    args: { path: `${id}.txt`, content: id },
  }];
  return steps[body.split('"role":"tool"').length - 1] ?? { text: "Done." };
}
