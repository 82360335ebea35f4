import { hasType } from "../../platform/file_stat.ts";
import type { Git, IsolatedGit } from "../../platform/git.ts";
import { dirname, join } from "../../platform/paths.ts";
import type { Entry } from "../../store/snapshots/tree.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { ProjectState } from "./seed.ts";

const SHA1_LENGTH = 40;
const BRANCH = "refs/heads/kolk-task";

/**
 * Creates a worktree's own `.git`, which reads the user's objects but never writes to them. Uncommitted work becomes a
 * commit, so that `git diff` shows only the task's changes and `git checkout .` cannot drop the user's. Returns that
 * commit, if one was needed.
 */
export async function makeRepository(
  worktree: IsolatedGit,
  seed: ProjectState,
  project: Git,
): Promise<string | undefined> {
  const { root } = worktree;
  const history = seed.history?.head.length === SHA1_LENGTH ? seed.history : undefined;
  const [committed, excludeFiles, settings] = await Promise.all([
    history && project.blobsOf(history.head),
    project.excludeFiles(),
    project.nameSettings(),
  ]);
  const textOf = (file: string): string | undefined => tryOrUndefined(() => Deno.readTextFileSync(file));
  const write = (files: Record<string, string | undefined>): void => {
    for (const [name, text] of Object.entries(files)) {
      if (text === undefined) continue;
      Deno.mkdirSync(dirname(join(root, ".git", name)), { recursive: true });
      Deno.writeTextFileSync(join(root, ".git", name), text);
    }
  };
  const core = ["repositoryformatversion=0", ...settings.map((setting) => setting.replace("core.", ""))];
  write({
    "HEAD": `ref: ${BRANCH}\n`,
    "config": `[core]\n${core.join("\n")}\n[gc]\nauto=0\n`,
    "info/attributes": "* -text -filter -ident -working-tree-encoding\n",
    "info/exclude": [...excludeFiles.map(textOf), ...seed.linked.map(patternOf), ""].join("\n"),
  });
  for (const folder of ["objects", "refs"]) Deno.mkdirSync(join(root, ".git", folder));

  // The alternates file is written last, because git would touch each of the user's objects that it finds there.
  const git = async (args: string[], input?: string): Promise<string> =>
    new TextDecoder().decode(await worktree.exec(args, input)).trim();
  const files = [...seed.copied].filter(([path, { children }]) => !children && !seed.ignored.has(path));
  const known = new Set(committed?.values());
  const { indexed = [], added = [] } = Object.groupBy(files, ([, { id }]) => known.has(id) ? "indexed" : "added");
  const lines = indexed.map(([path, entry]) => `${gitMode(entry)} ${entry.id}\t${path}\0`);
  await git(["update-index", "-z", "--index-info"], lines.join(""));
  if (added.length) await git(["update-index", "--add", "-z", "--stdin"], added.map(([path]) => `${path}\0`).join(""));
  const tree = await git(["write-tree", "--missing-ok"]);
  const start = history?.tree === tree
    ? undefined
    : await git(["hash-object", "-w", "-t", "commit", "--stdin"], commitOf(tree, history?.head));
  write({
    "objects/info/alternates": history && `${history.objectFolder}\n`,
    "shallow": history && textOf(history.shallowFile),
    "packed-refs": history?.branch && `${history.head} ${history.branch}\n`,
    [BRANCH]: `${start ?? history?.head}\n`,
  });
  return start;
}

function gitMode(entry: Entry): string {
  return hasType(entry, "link") ? "120000" : entry.mode & 0o100 ? "100755" : "100644";
}

function commitOf(tree: string, parent: string | undefined): string {
  const who = `kolk <kolk@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
  const headers = [`tree ${tree}`, ...parent ? [`parent ${parent}`] : [], `author ${who}`, `committer ${who}`];
  return `${headers.join("\n")}\n\nUncommitted work from before this task\n`;
}

function patternOf(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;
}
