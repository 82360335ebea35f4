// Installs the agents that kolk is compared with, apart from the project's own dependencies.
import { existsSync, globSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { Failure } from "../build/failure.ts";
import { attempt, run } from "../build/programs.ts";

export const CODEX_PACKAGE = "@openai/codex@0.177.3";
export const PEER_PACKAGES = ["@earendil-works/pi-coding-agent@1.10.0", CODEX_PACKAGE];

export interface InstalledPeers {
  node: string;
  piScript: string;
  /** The native program: timing its Node wrapper would flatter kolk. */
  codexBinary: string;
}

export async function installPeers(folder: string): Promise<InstalledPeers> {
  await Deno.mkdir(folder, { recursive: true });
  const node = await nodeForPi("node") ?? await privateNode(join(folder, "node"));
  await installPackages(folder, node);
  return {
    node,
    piScript: locate(folder, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js"),
    codexBinary: locate(folder, "node_modules/@openai/codex-*/vendor/*/bin/codex"),
  };
}

/** The real path of `program`, if it is Node 22.19 or later. Deno's stand-in for a missing `node` does not count. */
async function nodeForPi(program: string): Promise<string | undefined> {
  const probe = "process.versions.deno ? '' : process.versions.node + '\\n' + process.execPath";
  const [version = "", path] = (await attempt(program, ["-p", probe])).stdout.split("\n");
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 19) ? path : undefined;
}

async function privateNode(prefix: string): Promise<string> {
  const program = join(prefix, "bin", "node");
  if (!existsSync(program)) await installNode(prefix);
  const node = await nodeForPi(program);
  if (!node) throw new Failure(`${program} does not run pi. Delete ${prefix} and try again.`);
  return node;
}

async function installNode(prefix: string): Promise<void> {
  for (const installer of ["micromamba", "conda"]) {
    if (!(await attempt(installer, ["--version"])).success) continue;
    console.error(`Installing Node for pi into ${prefix} (once).`);
    return run(installer, [
      "create",
      "-y",
      "-q",
      "-p",
      prefix,
      "--override-channels",
      "-c",
      "conda-forge",
      "nodejs=24",
    ]);
  }
  throw new Failure("pi needs Node 22.19 or later. Put that, micromamba or conda on PATH, or pass --alone.");
}

async function installPackages(folder: string, node: string): Promise<void> {
  // Written last, so that an interrupted install is done again.
  const receipt = join(folder, "installed.txt");
  const wanted = PEER_PACKAGES.join(" ");
  if (existsSync(receipt) && await Deno.readTextFile(receipt) === wanted) return;

  console.error(`Installing ${wanted} into ${folder} (once).`);
  const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  const env = { PATH: `${dirname(node)}${delimiter}${Deno.env.get("PATH")}` };
  await run("npm", ["install", ...flags, ...PEER_PACKAGES], { cwd: folder, env });
  await Deno.writeTextFile(receipt, wanted);
}

function locate(folder: string, pattern: string): string {
  const [match] = globSync(pattern, { cwd: folder });
  if (!match) throw new Failure(`${pattern} is missing from ${folder}. Delete that folder and try again.`);
  return join(folder, match);
}
