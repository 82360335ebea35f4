import { captureWithInput } from "../../platform/capture.ts";
import { minimalEnvironment } from "../../platform/environment.ts";
import { delimiter, dirname, isWithin, join, realPath, resolve, rootOf } from "../../platform/paths.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { foldersOnPath, programAt } from "../../platform/programs.ts";
import type { Source } from "./checker.ts";

const APPLE_TOOLS = "/Library/Developer/CommandLineTools/usr/bin";

/**
 * Feeds the text to an installed program. It starts in `/` with almost no environment, so that neither it nor
 * a version manager's shim finds the project's settings, and no variable names a start-up file.
 */
export function feed(name: string, args: string[], source: Source) {
  const folders = trustedFolders(source);
  const program = locate(name, folders);
  if (!program) return Promise.resolve(undefined);
  const env = {
    ...minimalEnvironment(source.env),
    PATH: folders.join(delimiter),
    HOME: source.env.HOME ?? "/",
    LC_ALL: "C",
  };
  return captureWithInput(program, args, { input: source.text, cwd: "/", env, signal: source.signal });
}

/** The folders of PATH that hold nothing of the project's. */
function trustedFolders({ path, env }: Source): string[] {
  const project = projectOf(realPath(resolve(path)));
  const holdsEverything = project === rootOf(project) || isWithin(project, realPath(env.HOME ?? "/"));
  return foldersOnPath(env).filter((folder) =>
    !folder.includes("/node_modules/") && !exists(join(folder, "../pyvenv.cfg")) &&
    (holdsEverything || !isWithin(project, realPath(folder)))
  );
}

function projectOf(file: string): string {
  for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder)) {
    if (exists(join(folder, ".git"))) return folder;
  }
  const cwd = resolve();
  return isWithin(cwd, file) ? cwd : dirname(file);
}

function locate(name: string, folders: string[]): string | undefined {
  const found = folders
    // Without Apple's developer tools, this one is a stub that opens an installer.
    .map((folder) =>
      Deno.build.os === "darwin" && name === "python3" && join(folder, name) === "/usr/bin/python3"
        ? APPLE_TOOLS
        : folder
    )
    .flatMap((folder) => programAt(join(folder, name)) ?? []);
  // A shim takes many times as long as the program behind it.
  return found.find((program) => !program.includes("/shims/")) ?? found[0];
}

function exists(path: string): boolean {
  return tryOrUndefined(() => Deno.statSync(path)) !== undefined;
}
