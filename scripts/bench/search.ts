// kolk's searches in a large repository, with ripgrep on PATH and without, beside ripgrep itself.
import { dirname, join } from "node:path";
import type { Environment } from "../../src/platform/environment.ts";
import { realPath } from "../../src/platform/paths.ts";
import { findProgram } from "../../src/platform/programs.ts";
import { findWorkspace } from "../../src/platform/workspace.ts";
import type { Arguments } from "../../src/protocol/messages.ts";
import { parseRule } from "../../src/safety/rules.ts";
import { scrubberFor } from "../../src/safety/scrubber.ts";
import { globTool, grepTool } from "../../src/tools/builtin/search_tools.ts";
import { readTool } from "../../src/tools/builtin/file_tools.ts";
import { ProjectFiles } from "../../src/tools/files/project_files.ts";
import { pathResolverFor } from "../../src/tools/path_resolver.ts";
import { ToolPipeline } from "../../src/tools/pipeline/pipeline.ts";
import { Toolbox } from "../../src/tools/toolbox.ts";
import { Failure } from "../build/failure.ts";
import { attempt } from "../build/programs.ts";
import type { Result, Setup } from "./benchmark.ts";
import { commitAll } from "./indexed.ts";
import { median, sampleInterleaved } from "./sampling.ts";

const FILES = 50_000;
const LIMIT = 2;
const RULES = ["deny read(secrets/**)", "deny read(**/*.pem)"];

/** A call, what its result must hold, and ripgrep's arguments for the same job. */
const CASES: [label: string, tool: string, args: Arguments, expected: string, ripgrep: string[]][] = [
  ["glob", "glob", { pattern: "**/*9999.ts" }, "/49999.ts", ["--files", "--glob=*9999.ts"]],
  ["wrong path", "read", { path: "src/49999.ts" }, "/49999.ts", ["--files", "--glob=49999.ts"]],
  ["grep, rare", "grep", { pattern: "rareNeedle" }, "/49999.ts:", ["-n", "rareNeedle"]],
  ["grep, rare regex", "grep", { pattern: "\\w+Needle\\s*= \\d" }, "/49999.ts:", ["-n", "\\w+Needle\\s*= \\d"]],
  ["grep, common", "grep", { pattern: "return" }, "More lines match", ["-n", "return"]],
  ["grep, no match", "grep", { pattern: "(?i)no_such_word" }, "No lines match", ["-n", "(?i)no_such_word"]],
];

export async function search({ runs, scratch }: Setup): Promise<Result> {
  const home = Deno.realPathSync(scratch);
  const root = join(home, "project");
  const env = { PATH: Deno.env.get("PATH") ?? "", HOME: home };
  const [ripgrep, git] = ["rg", "git"].map((name) => findProgram(name, env));
  if (!ripgrep || !git) throw new Failure("This benchmark needs git and ripgrep on PATH. Install them and try again.");
  Deno.mkdirSync(join(home, "bin"));
  Deno.symlinkSync(git, join(home, "bin", "git"));
  plant(root);
  await commitAll(root, env);

  const callers = [env, { ...env, PATH: join(home, "bin") }].map((one) => callerFor(root, one));
  const table = [["", "ripgrep", "kolk", "kolk without ripgrep"]];
  const targets = [];
  for (const [label, tool, args, expected, flags] of CASES) {
    const subjects = [
      () => attempt(ripgrep, ["--no-config", ...flags, "."], { cwd: root }),
      ...callers.map((call) => async (): Promise<void> => {
        const text = await call(tool, args);
        if (!text.includes(expected)) throw new Failure(`The result of "${label}" lacks "${expected}":\n${text}`);
      }),
    ];
    const samples = await sampleInterleaved(subjects, runs, async (subject) => {
      const from = performance.now();
      await subject();
      return performance.now() - from;
    });
    const [own = NaN, withIt = NaN, without = NaN] = [...samples.values()].map(median);
    table.push([label, ...[own, withIt, without].map((ms) => ms.toFixed(0))]);
    targets.push(
      { label: `${label} / ripgrep`, ratio: withIt / own, limit: LIMIT },
      { label: `${label}, without ripgrep / ripgrep`, ratio: without / own, limit: LIMIT },
    );
  }
  return { title: `Searching ${FILES} files, ms: median of ${runs} after a warm-up`, table, targets };
}

function plant(root: string): void {
  for (let file = 0; file < FILES; file++) {
    const path = join(root, `part${Math.floor(file / 1000)}`, `dir${Math.floor(file / 25)}`, `${file}.ts`);
    const body = `export function step${file}(input: string): number {\n  return parse(input).length + ${file};\n}\n\n`;
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeTextFileSync(
      path,
      body.repeat(10 + file % 60) + (file % 10_000 === 9999 ? "const rareNeedle = 1;\n" : ""),
    );
  }
  Deno.writeTextFileSync(join(root, ".gitignore"), "dist/\n*.log\n.env\ncoverage/\n");
}

/** Makes calls through the pipeline, as a model's are made. */
function callerFor(root: string, env: Environment): (name: string, args: Arguments) => Promise<string> {
  const workspace = findWorkspace(root);
  const home = dirname(root);
  const places = { ...workspace, home, kolkHome: join(home, ".kolk"), ownFiles: [], env, realPath };
  const policy = { tier: "ask" as const, rules: RULES.map((rule) => parseRule(rule, "user")), places };
  const resolver = pathResolverFor(workspace, () => policy, join(home, "kolk.db"));
  const scrub = scrubberFor({});
  const toolbox = new Toolbox();
  toolbox.offer(readTool(), globTool(env), grepTool(env));
  const pipeline = new ToolPipeline({
    toolbox,
    resolver,
    scrub,
    policy: () => policy,
    paths: (signal, wanted) => new ProjectFiles(resolver, env, scrub).paths(signal, wanted),
  });
  const { signal } = new AbortController();
  const setting = {
    iteration: 1,
    outputLimit: 48_000,
    shellSeconds: 1,
    user: undefined,
    signal,
    emit(): void {},
    log(): void {},
  };
  return async (name, args) =>
    (await pipeline.run({ ...pipeline.internalCall(name, args), internal: false }, setting)).message.text;
}
