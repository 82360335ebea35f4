// A warm snapshot of the working tree, beside `git status` in the same tree.
import { dirname, join } from "node:path";
import { Git, gitOutput } from "../../src/platform/git.ts";
import { sleep } from "../../src/platform/time.ts";
import { Vault } from "../../src/store/snapshots/vault.ts";
import { WorkingTree } from "../../src/store/snapshots/working_tree.ts";
import { Failure } from "../build/failure.ts";
import type { Result, Setup } from "./benchmark.ts";
import { commitAll } from "./indexed.ts";
import { median, sampleInterleaved } from "./sampling.ts";

const SIZES = [5000, 50_000];
const LIMIT = 2;
/** git reads a file whole while it is no older than the index, which it measures in seconds. */
const SETTLE_MS = 1100;

interface Figures {
  files: number;
  first: number;
  status: number;
  before: number;
  after: number;
}

export async function snapshots({ runs, scratch }: Setup): Promise<Result> {
  const all: Figures[] = [];
  for (const files of SIZES) all.push(await measure(files, join(Deno.realPathSync(scratch), String(files)), runs));
  return {
    title: `Snapshots with one file changed each time, ms: median of ${runs} after a warm-up`,
    table: [
      ["files", "git status", "before a command", "after it", "the first of all"],
      ...all.map(({ files, status, before, after, first }) =>
        [files, status, before, after, first].map((ms) => ms.toFixed(0))
      ),
    ],
    targets: all.flatMap((figures) =>
      (["before", "after"] as const).map((when) => ({
        label: `${figures.files} files, ${when} / git status`,
        ratio: figures[when] / figures.status,
        limit: LIMIT,
      }))
    ),
  };
}

async function measure(files: number, folder: string, runs: number): Promise<Figures> {
  const root = join(folder, "project");
  const env = { PATH: Deno.env.get("PATH") ?? "", HOME: folder };
  const git = (...args: string[]): Promise<string> => gitOutput(args, { cwd: root, env });
  const pathOf = (file: number): string =>
    join(root, `part${Math.floor(file / 1000)}`, `dir${Math.floor(file / 25)}`, `${file}.ts`);
  for (let file = 0; file < files; file++) {
    Deno.mkdirSync(dirname(pathOf(file)), { recursive: true });
    Deno.writeTextFileSync(pathOf(file), `export const value = ${file};\n`.repeat(20));
  }
  await sleep(SETTLE_MS);
  await commitAll(root, env);

  const vault = new Vault(folder, join(folder, "kolk.db"), env);
  const setup = await new Git(root, env).ignoreSetup();
  const tree = await vault.using(() => new WorkingTree(vault, root, setup));
  const started = performance.now();
  let baseline = await tree.snapshot();
  const first = performance.now() - started;

  const steps = {
    status: () => git("status", "--porcelain"),
    before: async () => baseline = await tree.snapshot(),
    async after(): Promise<void> {
      const { changes } = await tree.since(baseline);
      if (changes.length !== 1) throw new Failure(`The snapshot found ${changes.length} changes, not one.`);
    },
  };
  const samples = await sampleInterleaved(Object.values(steps), runs, async (step) => {
    Deno.writeTextFileSync(pathOf(0), "changed\n", { append: true });
    const from = performance.now();
    await step();
    return performance.now() - from;
  });
  await tree.close();
  const [status = NaN, before = NaN, after = NaN] = [...samples.values()].map(median);
  return { files, first, status, before, after };
}
