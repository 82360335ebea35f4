import { join, relative } from "../../platform/paths.ts";
import type { Workspace } from "../../platform/workspace.ts";
import { quoteWord } from "../../util/text.ts";

export interface ProjectCheck {
  /** Relative to the project. */
  directory: string;
  command: string;
  /** kolk detected the command, as opposed to reading it from the settings. */
  detected: boolean;
}

/** The checks for changes to these paths, which are relative to the project. `configured` is the `check` setting. */
export async function findChecks(
  configured: string | false | undefined,
  { root }: Workspace,
  changed: readonly string[],
): Promise<ProjectCheck[]> {
  if (configured === false) return [];
  if (configured) return [{ directory: ".", command: configured, detected: false }];
  return (await import("./detect.ts")).detectChecks(root, changed).map((found) => ({ ...found, detected: true }));
}

/** The check for the working directory, before it is known what will change. */
export async function checkHere(
  configured: string | false | undefined,
  workspace: Workspace,
): Promise<ProjectCheck | undefined> {
  // A check is found for files, so a made-up one stands for the folder.
  const here = relative(workspace.root, join(workspace.cwd, "any"));
  return (await findChecks(configured, workspace, [here]))[0];
}

/** The check as a command that starts in `from`. */
export function commandLine({ directory, command }: ProjectCheck, root: string, from: string): string {
  const way = relative(from, join(root, directory));
  return way ? `cd ${quoteWord(/^[-~]/.test(way) ? `./${way}` : way)} && ${command}` : command;
}

/** Whether two command lines run the same tests, and end with their exit code. */
export function sameCommand(one: string, other: string): boolean {
  const plain = (line: string): string =>
    line.trim().replace(/\s+2>&1$/, "").replace(/[ \t]+/g, " ").replace(/^cd \.\/? && /, "")
      .replace(/\b(npm|pnpm|yarn) run test\b/, "$1 test").replace(/\bpython3?(?: -B)? /, "python ")
      .replace(/ -p no:cacheprovider\b| -[qv]\b/g, "").replace("python -m pytest", "pytest");
  return plain(one) === plain(other);
}
