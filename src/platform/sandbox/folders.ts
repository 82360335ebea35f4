import { tryOrUndefined } from "../../util/attempt.ts";
import { capture } from "../capture.ts";
import type { Environment } from "../environment.ts";
import { fileError, removeTree } from "../files.ts";
import { basename, existingPath, isAbsolute, join, realPath } from "../paths.ts";

/** Creates a private temporary folder, which a sandboxed command could not do, and returns its real path. */
export function makePrivateTemp({ TMPDIR = "" }: Environment, purpose = "sandbox"): string {
  const dir = isAbsolute(TMPDIR) ? TMPDIR : "/tmp";
  try {
    const folder = existingPath(Deno.makeTempDirSync({ dir, prefix: `kolk-${purpose}-` }));
    Deno.chmodSync(folder, 0o700);
    return folder;
  } catch (error) {
    throw fileError(`create the ${purpose}'s temp folder in ${dir} (TMPDIR)`, error);
  }
}

export interface SandboxFolders {
  temp: string;
  /** All the folders, including `temp`. They are writable, and are removed with the sandbox. */
  all: string[];
  /** The variables that lead programs there. */
  variables: Environment;
}

/**
 * On macOS, `mktemp`, Java and Apple's frameworks ignore TMPDIR, and ask the system for the user's temporary and cache
 * folders. DIRHELPER_USER_DIR_SUFFIX makes it answer with a subfolder of each.
 */
export async function makeSandboxFolders(
  env: Environment,
  os: string,
  getconf = (name: string) => capture("/usr/bin/getconf", [name], { env: {} }),
): Promise<SandboxFolders> {
  const names = os === "darwin" ? ["DARWIN_USER_TEMP_DIR", "DARWIN_USER_CACHE_DIR"] : [];
  const [userTemp, userCache] = await Promise.all(names.map(async (name) => (await getconf(name))?.trim()));
  const temp = makePrivateTemp(userTemp ? { TMPDIR: userTemp } : env);
  const caches = userTemp && userCache ? [realPath(join(userCache, basename(temp)))] : [];
  makeCaches(caches);
  // zsh writes here-documents to TMPPREFIX.
  const variables = { TMPDIR: temp, TMP: temp, TEMP: temp, TMPPREFIX: join(temp, "zsh") };
  return {
    temp,
    all: [temp, ...caches],
    variables: userTemp ? { ...variables, DIRHELPER_USER_DIR_SUFFIX: basename(temp) } : variables,
  };
}

export function removeTemp(folder: string): Promise<void> {
  return removeTree(folder).catch(() => {});
}

export function makeCaches(folders: readonly string[]): void {
  for (const folder of folders) tryOrUndefined(() => Deno.mkdirSync(folder, { recursive: true }));
}
