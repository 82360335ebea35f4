import { rm } from "node:fs/promises";
import { delimiter, join, resolve } from "node:path";
import { statIfExists } from "../../src/platform/files.ts";
import { tryOrUndefined } from "../../src/util/attempt.ts";
import { KolkError } from "../../src/protocol/errors.ts";
import type { Context } from "./context.ts";
import { exclusively } from "./exclusive.ts";
import { failureOf } from "./run.ts";

export interface Program {
  command: string;
  /** The version that the templates are tested with, in conda-forge's CPU build. */
  condaSpec: string;
  diskSize: string;
  installStep: string;
}

export const OLLAMA: Program = {
  command: "ollama",
  condaSpec: "ollama=0.24.0=cpu*",
  diskSize: "80 MB",
  installStep: Deno.build.os === "linux"
    ? "`curl -fsSL https://ollama.com/install.sh | sh`"
    : "the app from https://ollama.com/download",
};

export const LLAMA_SERVER: Program = {
  command: "llama-server",
  condaSpec: "llama.cpp=9222=cpu*",
  diskSize: "950 MB",
  installStep: "`brew install llama.cpp` or a release of llama.cpp",
};

/** Written last, so that an interrupted install does not count as one. */
const INSTALLED_MARK = ".installed";

/** Where a program is, or what can install it. With neither, it throws the program's own install step. */
export function locate(program: Program, context: Context): { path: string } | { installer: string } {
  const onPath = findOnPath(program.command, context);
  if (onPath) return { path: onPath };
  const prefix = prefixOf(program, context);
  if (statIfExists(join(prefix, INSTALLED_MARK))) return { path: join(prefix, "bin", program.command) };
  const installer = findOnPath("micromamba", context) ?? findOnPath("conda", context);
  if (installer) return { installer };
  throw new KolkError(`${program.command} is not installed. Install it with ${program.installStep}, and run it again.`);
}

/** The path of a program, which is installed first if need be. */
export async function provide(program: Program, context: Context): Promise<string> {
  const found = locate(program, context);
  if ("path" in found) return found.path;
  return await exclusively(program.command, context, async () => {
    // Whoever held the lock may have installed it.
    const foundNow = locate(program, context);
    return "path" in foundNow ? foundNow.path : await install(program, foundNow.installer, context);
  });
}

async function install(program: Program, installer: string, context: Context): Promise<string> {
  const { env, folders, log } = context;
  const prefix = prefixOf(program, context);
  const cache = `${prefix}.cache`;
  const settings = env.HOME && join(env.HOME, ".condarc");
  log(`Installing ${program.command} from conda-forge (${program.diskSize}).`);
  await rm(prefix, { recursive: true, force: true });
  await Deno.mkdir(folders.home, { recursive: true });
  const failure = await failureOf(
    [installer, "create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", program.condaSpec],
    folders.root,
    {
      // The user's proxy and mirror settings still count, but nothing is written to their home.
      ...(settings && statIfExists(settings) ? { CONDARC: settings } : {}),
      ...env,
      HOME: folders.home,
      MAMBA_ROOT_PREFIX: cache,
      CONDA_PKGS_DIRS: join(cache, "pkgs"),
    },
  );
  await rm(cache, { recursive: true, force: true });
  if (failure) {
    throw new KolkError(
      `Cannot install ${program.command} from conda-forge (${failure}). ` +
        `Install it with ${program.installStep}, and run it again.`,
    );
  }
  await Deno.writeTextFile(join(prefix, INSTALLED_MARK), "");
  return join(prefix, "bin", program.command);
}

function prefixOf({ command }: Program, { folders }: Context): string {
  return join(folders.programs, command);
}

function findOnPath(command: string, { env }: Context): string | undefined {
  return (env.PATH ?? "").split(delimiter).filter(Boolean).map((folder) => resolve(folder, command)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  const info = tryOrUndefined(() => Deno.statSync(path));
  return info !== undefined && info.isFile && ((info.mode ?? 0) & 0o111) !== 0;
}
