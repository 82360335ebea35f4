// What the code index costs in time and memory, in trees of real code, with the embedding model taken out.
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { sleep } from "../../src/util/time.ts";
import { Failure } from "../build/failure.ts";
import { attempt } from "../build/programs.ts";
import type { Result, Setup } from "./benchmark.ts";
import { QUESTION_SETS, readSet, unpack } from "./corpus.ts";
import type { Figures, Step } from "./index_step.ts";
import { commitAll } from "./indexed.ts";

const SIZES = [5000, 50_000] as const;
const LIMITS = { queryMs: 100, timesGitStatus: 5 };
const LINES_IN_A_FILE = [30, 60, 100, 160, 400];
/** git reads a file whole while it is no older than the index, which it measures in seconds. */
const SETTLE_MS = 1100;

export async function indexSpeed({ runs, scratch, packages }: Setup): Promise<Result> {
  const home = Deno.realPathSync(scratch);
  const lines = await realLines(packages, join(home, "packages"));
  const all: Record<Step["what"], Figures>[] = [];
  for (const files of SIZES) {
    const root = join(home, String(files));
    await plant(root, files, lines);
    const take = (what: Step["what"]): Promise<Figures> => inProcess({ what, root, home, files, runs });
    all.push({ build: await take("build"), query: await take("query"), reindex: await take("reindex") });
  }
  const row = (
    label: string,
    what: Step["what"],
    figure: string,
    unit = 1,
  ): string[] => [label, ...all.map((steps) => ((steps[what][figure] ?? NaN) / unit).toFixed(0))];
  const { query: { slow = NaN } = {}, reindex: { ms = NaN, status = NaN } = {} } = all[0] ?? {};
  return {
    title: "The code index, without the embedding model's time",
    table: [
      ["files", ...SIZES.map(String)],
      row("chunks", "build", "chunks"),
      row("on disk, MB", "build", "bytes", 1e6),
      row("first build, s", "build", "ms", 1000),
      row("  peak memory, MB", "build", "peak"),
      row("a query, median ms", "query", "ms"),
      row("  95th percentile, ms", "query", "slow"),
      row("  the first in a process, ms", "query", "first"),
      row("  peak memory, MB", "query", "peak"),
      row("indexing it unchanged, ms", "reindex", "ms"),
      row("  git status, ms", "reindex", "status"),
      row("  peak memory, MB", "reindex", "peak"),
    ],
    targets: [
      { label: `${SIZES[0]} files, a slow query / ${LIMITS.queryMs} ms`, ratio: slow / LIMITS.queryMs, limit: 1 },
      { label: `${SIZES[0]} files, unchanged / git status`, ratio: ms / status, limit: LIMITS.timesGitStatus },
    ],
  };
}

async function realLines(packages: string, folder: string): Promise<string[]> {
  for (const name of QUESTION_SETS) await unpack(readSet(name), packages, join(folder, name));
  return globSync("*/lib/**/*.js", { cwd: folder }).sort()
    .flatMap((path) => Deno.readTextFileSync(join(folder, path)).split("\n")).filter((line) => line.length < 200);
}

async function plant(root: string, files: number, lines: string[]): Promise<void> {
  for (let file = 0, from = 0; file < files; file++) {
    const path = join(root, `part${Math.floor(file / 1000)}`, `dir${Math.floor(file / 25)}`, `${file}.js`);
    const length = LINES_IN_A_FILE[file % LINES_IN_A_FILE.length] ?? 0;
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeTextFileSync(path, `${lines.slice(from, from + length).join("\n")}\n`);
    from = (from + length) % (lines.length - Math.max(...LINES_IN_A_FILE));
  }
  await sleep(SETTLE_MS);
  await commitAll(root, { PATH: Deno.env.get("PATH") ?? "", HOME: dirname(root) });
}

async function inProcess(step: Step): Promise<Figures> {
  const [config, script] = ["../../deno.json", "index_step.ts"].map((path) =>
    fileURLToPath(new URL(path, import.meta.url))
  );
  const args = ["run", "-A", "-q", "--frozen", `--config=${config}`, `${script}`, JSON.stringify(step)];
  const { success, stdout, stderr } = await attempt(Deno.execPath(), args);
  if (!success) throw new Failure(`The step "${step.what}" failed:\n${stderr.trim()}`);
  return JSON.parse(stdout);
}
