// A warm snapshot of the working tree, beside `git status` in the same tree.
import { dirname, join } from "node:path";
import { ProjectSnapshots } from "../../src/agent/undo/project_snapshots.ts";
import { realPath } from "../../src/platform/paths.ts";
import { Git } from "../../src/platform/git.ts";
import { sleep } from "../../src/util/time.ts";
import { SnapshotStore } from "../../src/store/snapshots/snapshot_store.ts";
import { run } from "../build/programs.ts";
import { Failure } from "../build/failure.ts";
import type { Result, Setup } from "./benchmark.ts";
import { commitAll } from "./indexed.ts";
import { median, sampleInterleaved } from "./sampling.ts";

const TREES = [{ files: 5000, dependencies: 0 }, { files: 5000, dependencies: 50_000 }, {
  files: 50_000,
  dependencies: 0,
}];
const LIMIT = 2;
/** git reads a file whole while it is no older than the index, which it measures in seconds. */
const SETTLE_MS = 1100;

interface Figures {
  files: number;
  dependencies: number;
  first: number;
  /** The first of a later session, which loads the tree from the store. */
  resumed: number;
  status: number;
  before: number;
  after: number;
}

export async function snapshots({ runs, scratch }: Setup): Promise<Result> {
  const all: Figures[] = [];
  for (const [index, { files, dependencies }] of TREES.entries()) {
    all.push(await measure(files, dependencies, join(Deno.realPathSync(scratch), `tree${index}`), runs));
  }
  return {
    title: `Snapshots with one file changed each time, ms: median of ${runs} after a warm-up`,
    table: [
      [
        "files",
        "in node_modules",
        "git status",
        "before a command",
        "after it",
        "a session's first",
        "the first of all",
      ],
      ...all.map(({ files, dependencies, status, before, after, resumed, first }) =>
        [files, dependencies, status, before, after, resumed, first].map((ms) => ms.toFixed(0))
      ),
    ],
    targets: all.flatMap((figures) =>
      (["before", "after"] as const).map((when) => ({
        label: `${figures.files} + ${figures.dependencies} files, ${when} / git status`,
        ratio: figures[when] / figures.status,
        limit: LIMIT,
      }))
    ),
  };
}

async function measure(files: number, dependencies: number, folder: string, runs: number): Promise<Figures> {
  const root = join(folder, "project");
  const env = { PATH: Deno.env.get("PATH") ?? "", HOME: folder };
  const git = (...args: string[]): Promise<void> => run("git", args, { cwd: root, env, clearEnv: true });
  const pathOf = (file: number): string =>
    join(root, `part${Math.floor(file / 1000)}`, `dir${Math.floor(file / 25)}`, `${file}.ts`);
  for (let file = 0; file < files; file++) {
    Deno.mkdirSync(dirname(pathOf(file)), { recursive: true });
    Deno.writeTextFileSync(pathOf(file), `export const value = ${file};\n`.repeat(20));
  }
  for (let file = 0; file < dependencies; file++) {
    const path = join(root, "node_modules", `package${Math.floor(file / 50)}`, `${file}.js`);
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeTextFileSync(path, `exports.value = ${file};\n`);
  }
  Deno.writeTextFileSync(join(root, ".gitignore"), "node_modules/\n*.log\n");
  await sleep(SETTLE_MS);
  await commitAll(root, env);

  const kolkHome = join(folder, ".kolk");
  const places = { home: folder, kolkHome, ownFiles: [], root, cwd: root, env, realPath };
  const store = new SnapshotStore(kolkHome, join(kolkHome, "kolk.db"));
  const open = (): ProjectSnapshots => new ProjectSnapshots(store, places, new Git(root, env));
  const tree = open();
  const started = performance.now();
  let baseline = await tree.take();
  const first = performance.now() - started;

  const steps = {
    status: () => git("status", "--porcelain"),
    before: async () => baseline = await tree.take(),
    async after(): Promise<void> {
      const { changes } = await tree.compare(baseline.root, (await tree.take({ like: baseline.root })).root);
      if (changes.length !== 1) throw new Failure(`The snapshot found ${changes.length} changes, not one.`);
    },
    async resumed(): Promise<void> {
      const later = open();
      await later.take();
      await later.close();
    },
  };
  const samples = await sampleInterleaved(Object.values(steps), runs, async (step) => {
    Deno.writeTextFileSync(pathOf(0), "changed\n", { append: true });
    const from = performance.now();
    await step();
    return performance.now() - from;
  });
  await tree.close();
  store.close();
  const [status = NaN, before = NaN, after = NaN, resumed = NaN] = [...samples.values()].map(median);
  return { files, dependencies, resumed, first, status, before, after };
}
