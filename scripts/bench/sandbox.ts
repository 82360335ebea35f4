// What the sandbox adds to a command: the shell's shortest one, confined and not, in turns.
import { join } from "node:path";
import { realPath } from "../../src/platform/paths.ts";
import type { PolicyPaths } from "../../src/safety/policy.ts";
import { Sandbox } from "../../src/tools/shell/sandbox.ts";
import { Shell } from "../../src/tools/shell/shell.ts";
import { Failure } from "../build/failure.ts";
import type { Benchmark } from "./benchmark.ts";
import { median, sampleInterleaved } from "./sampling.ts";

const COMMANDS_A_RUN = 30;
const LIMIT_MS = 2;

export const sandbox: Benchmark = async ({ runs, scratch }) => {
  const places = placesIn(realPath(scratch));
  const subjects = ([undefined, "allow", "deny"] as const).map((network) => ({
    label: network ? `confined, network ${network}` : "unconfined",
    shell: new Shell(places, places.env, new Sandbox(() => network !== undefined, { network }, places)),
  }));
  try {
    for (const { shell } of subjects) await checkConfinement(shell);
    const samples = await sampleInterleaved(subjects, runs * COMMANDS_A_RUN, ({ shell }) => timeCommand(shell));
    const medians = [...samples].map(([{ label }, taken]) => ({ label, ms: median(taken) }));
    const added = (ms: number): number => ms - (medians[0]?.ms ?? NaN);
    return {
      title: `One command, from its start to its exit code and output: median of ${runs * COMMANDS_A_RUN}`,
      table: [["", "ms", "added, ms"], ...medians.map(({ label, ms }) => [label, ms.toFixed(2), added(ms).toFixed(2)])],
      targets: medians.slice(1).map(({ label, ms }) => ({
        label: `${label}: added time / ${LIMIT_MS} ms`,
        ratio: added(ms) / LIMIT_MS,
        limit: 1,
      })),
    };
  } finally {
    await Promise.all(subjects.map(({ shell }) => shell.close()));
  }
};

/** The home has the folders that hold credentials, since each is looked at before every command. */
function placesIn(scratch: string): PolicyPaths {
  const [home, root] = [join(scratch, "home"), join(scratch, "project")];
  const inHome = [".ssh", ".kolk", ".cargo", ".docker", ".kube", ".config/gh", ".config/git", ".local/share"];
  for (const folder of [root, ...inHome.map((name) => join(home, name))]) Deno.mkdirSync(folder, { recursive: true });
  const env = { HOME: home, PATH: Deno.env.get("PATH") ?? "" };
  return { home, kolkHome: join(home, ".kolk"), ownFiles: [], root, cwd: root, env, realPath };
}

/** A sandbox that does nothing must not look fast. */
async function checkConfinement(shell: Shell): Promise<void> {
  const job = await shell.start(': > "$HOME/.ssh/probe"');
  await job.finished;
  if ((job.exitCode !== 0) !== shell.sandbox.isOn()) throw new Failure("The sandbox is not what decides on a write.");
}

async function timeCommand(shell: Shell): Promise<number> {
  const start = performance.now();
  const job = await shell.start("echo done");
  await job.finished;
  const elapsed = performance.now() - start;
  const output = job.takeOutput(1000, (text) => text);
  if (output !== "done") throw new Failure(`A command did not run: ${output}`);
  return elapsed;
}
