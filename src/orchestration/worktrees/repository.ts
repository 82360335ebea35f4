import type { GitHistory, IgnoreSetup } from "../../platform/git.ts";
import { dirname, join } from "../../platform/paths.ts";
import { probe } from "../../platform/probe.ts";
import { BYTES_AS_THEY_ARE, type Vault } from "../../store/snapshots/vault.ts";
import type { ProjectState } from "./seed.ts";

/** What the repositories of all the worktrees of one seed have in common. */
export interface Template {
  head: string;
  history: GitHistory | undefined;
  /** Holds the objects that the user's repository lacks. A sandbox hides the vault. */
  packFolder: string;
  /** Those with a saved file below them. */
  folders: string[];
}

const SHA1_LENGTH = 40;

/** Uncommitted work becomes a commit, so `git diff` shows the task's own, and `git checkout .` cannot drop the user's. */
export async function makeTemplate(seed: ProjectState, vault: Vault, packFolder: string): Promise<Template> {
  const { id } = seed.tree;
  const history = seed.history?.head.length === SHA1_LENGTH ? seed.history : undefined;
  const head = history?.tree === id ? history.head : vault.objects.put(commitOf(id, history?.head), "commit");
  const index = join(packFolder, "index");
  const pack = async (): Promise<void> => {
    const run = { index, borrowed: history?.objectFolder };
    const lacking = await vault.git([
      "rev-list",
      "--objects",
      "--no-object-names",
      id,
      ...history ? [`^${history.tree}`] : [],
    ], run);
    await vault.git(["pack-objects", "-q", "--window=0", join(packFolder, "pack")], {
      index,
      input: `${head}\n${lacking}`,
    });
  };
  const [folders] = await Promise.all([
    vault.git(["ls-tree", "-r", "-d", "-z", "--name-only", id], { index }),
    head === history?.head ? undefined : pack(),
  ]);
  return { head, history, packFolder, folders: folders.split("\0").filter(Boolean) };
}

/** Writes a worktree's own `.git`, all but its index. It reads the user's objects, and writes only its own. */
export async function writeRepository(
  dotGit: string,
  { head, history, packFolder }: Template,
  { excludeFiles, settings }: IgnoreSetup,
  unlisted: readonly string[],
): Promise<void> {
  const textOf = (file: string): string | undefined => probe(() => Deno.readTextFileSync(file));
  const core = ["repositoryformatversion=0", ...settings.map((setting) => setting.replace("core.", ""))];
  const files: Record<string, string | undefined> = {
    "HEAD": "ref: refs/heads/kolk-task\n",
    "config": `[core]\n${core.join("\n")}\n[gc]\nauto=0\n`,
    "info/attributes": BYTES_AS_THEY_ARE,
    "info/exclude": [...excludeFiles.map(textOf), ...unlisted.map(patternOf), ""].join("\n"),
    "objects/info/alternates": history && `${history.objectFolder}\n`,
    "shallow": history && textOf(history.shallowFile),
    "packed-refs": history?.branch && `${history.head} ${history.branch}\n`,
    "refs/heads/kolk-task": `${head}\n`,
  };
  for (const [name, text] of Object.entries(files)) {
    if (text === undefined) continue;
    Deno.mkdirSync(dirname(join(dotGit, name)), { recursive: true });
    Deno.writeTextFileSync(join(dotGit, name), text);
  }
  const packs = join(dotGit, "objects", "pack");
  Deno.mkdirSync(packs, { recursive: true });
  for (const { name } of [...Deno.readDirSync(packFolder)]) {
    await Deno.copyFile(join(packFolder, name), join(packs, name));
  }
}

function commitOf(tree: string, parent: string | undefined): Uint8Array {
  const who = `kolk <kolk@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
  const headers = [`tree ${tree}`, ...parent ? [`parent ${parent}`] : [], `author ${who}`, `committer ${who}`];
  return new TextEncoder().encode(`${headers.join("\n")}\n\nUncommitted work from before this task\n`);
}

function patternOf(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;
}
