import { mayExist } from "../../platform/files.ts";
import { Git, type GitOptions } from "../../platform/git.ts";
import { isWithin, join } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { PolicyPaths } from "../../safety/policy.ts";
import type { Shell } from "../../tools/shell/shell.ts";

export interface Blob {
  mode: string;
  id: string;
}

interface RunOptions extends Pick<GitOptions, "from" | "to"> {
  index?: string;
  workTree?: string;
}

const UNFINISHED: Readonly<Record<string, string>> = {
  "MERGE_HEAD": "merge",
  "CHERRY_PICK_HEAD": "cherry-pick",
  "REVERT_HEAD": "revert",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
};
/** Storing a large file or checking out a large project can be slow. */
const LIMIT_MS = 300_000;

/** Runs a saga's git commands. They are sandboxed like any command, because git runs the repository's filters. */
export class SagaRepository {
  #folder: string | undefined;

  constructor(private readonly shell: Shell, private readonly places: Pick<PolicyPaths, "root" | "home">) {}

  get root(): string {
    return this.places.root;
  }

  /** Returns the reason why kolk should not commit here, with the fix. */
  async obstacle(): Promise<string | undefined> {
    const { root, home } = this.places;
    const folder = mayExist(join(root, ".git")) ? await this.#git(["rev-parse", "--absolute-git-dir"]) : undefined;
    if (!folder) return "Not a git repository, or git is not installed. Run 'git init' and make a first commit.";
    if (isWithin(root, home)) {
      return "This repository contains your whole home folder, which kolk cannot roll back. Run 'git init' in the project.";
    }
    const [, work] = Object.entries(UNFINISHED).find(([name]) => mayExist(join(folder.trimEnd(), name))) ?? [];
    if (work) return `A ${work} is in progress. Finish it, or cancel it with 'git ${work} --abort'.`;
    const [head, branch, author, committer, unmerged] = await Promise.all([
      this.#git(["rev-parse", "--verify", "HEAD"]),
      this.#git(["symbolic-ref", "HEAD"]),
      this.#git(["var", "GIT_AUTHOR_IDENT"]),
      this.#git(["var", "GIT_COMMITTER_IDENT"]),
      this.#git(["ls-files", "--unmerged"]),
    ]);
    if (!head) return "This branch has no commits yet, so every file counts as your own work. Make a first commit.";
    if (!branch) return "HEAD is detached, so commits could be lost. Create a branch with 'git switch -c <name>'.";
    if (unmerged) return "Some files have unresolved conflicts. Resolve them first; 'git status' lists them.";
    return author && committer
      ? undefined
      : "No git identity is configured. Set user.name and user.email with 'git config'.";
  }

  async head(): Promise<string> {
    return (await this.run(["rev-parse", "--verify", "HEAD"])).trim();
  }

  async folder(): Promise<string> {
    return this.#folder ??= (await this.run(["rev-parse", "--absolute-git-dir"])).trimEnd();
  }

  /** Returns each commit's short id and subject, oldest first. */
  async commitsSince(commit: string): Promise<string[]> {
    const log = await this.#git([
      "log",
      "--no-show-signature",
      "--reverse",
      "--format=%h %s",
      `${commit}..HEAD`,
      "--",
    ]);
    return log?.split("\n").filter(Boolean) ?? [];
  }

  async childOf(parent: string): Promise<{ id: string; tree: string; message: string } | undefined> {
    const line = await this.#git(["rev-list", "--first-parent", "--parents", "--reverse", `${parent}..HEAD`, "--"]);
    const [id, first] = line?.split(/\s/) ?? [];
    if (!id || first !== parent) return undefined;
    const text = await this.run(["cat-file", "commit", id]);
    return { id, tree: /^tree (\w+)/.exec(text)?.[1] ?? "", message: text.slice(text.indexOf("\n\n")) };
  }

  changedBy(commit: string): Promise<string[]> {
    return this.#paths(["diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit]);
  }

  /** Removes the newest commit from the branch without touching files. Returns false if another commit follows it. */
  async retract(commit: string, parent: string): Promise<boolean> {
    return await this.#git(["update-ref", "-m", "saga: retract", "HEAD", parent, commit]) !== undefined;
  }

  async filesOf(commit: string): Promise<Map<string, Blob>> {
    return blobsIn(await this.run(["ls-tree", "-r", "-z", commit]), /^(\d+) \w+ (\w+)\t(.+)$/s);
  }

  async staged(index?: string): Promise<Map<string, Blob>> {
    return blobsIn(await this.run(["ls-files", "-z", "--stage"], { index }), /^(\d+) (\w+) \d\t(.+)$/s);
  }

  async untracked(index?: string): Promise<Set<string>> {
    return new Set(await this.#paths(["ls-files", "-z", "--others", "--exclude-standard"], index));
  }

  /** A fully ignored folder is listed once, without its contents. */
  async ignored(index: string): Promise<string[]> {
    const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    const paths = await this.#paths(args, index);
    // git lists a folder that holds only ignored files, and then lists those files too.
    return paths.filter((path, at) => !(path.endsWith("/") && paths[at + 1]?.startsWith(path)))
      .map((path) => path.replace(/\/$/, ""));
  }

  /** Lists the paths where the working tree differs from an index, except ignored files. */
  async differingFrom(index: string): Promise<string[]> {
    const changed = await this.#paths(["diff", "--name-only", "-z", "--ignore-submodules"], index);
    return [...changed, ...await this.untracked(index)].map((path) => path.replace(/\/$/, ""));
  }

  async uncommitted(): Promise<Set<string>> {
    const [changed, untracked] = await Promise.all([
      this.run(["diff", "--name-only", "-z", "--no-renames", "HEAD", "--"]),
      this.untracked(),
    ]);
    return new Set([...changed.split("\0"), ...untracked]);
  }

  async run(args: string[], options: RunOptions = {}): Promise<string> {
    const output = await this.#git(args, options);
    if (output !== undefined) return output;
    throw new KolkError(`'git ${args[0]}' failed or timed out. Check that 'git status' works.`);
  }

  async #paths(args: string[], index?: string): Promise<string[]> {
    return (await this.run(args, { index })).split("\0").filter(Boolean);
  }

  async #git(args: string[], { index, workTree, from, to }: RunOptions = {}): Promise<string | undefined> {
    const env = {
      ...index && { GIT_INDEX_FILE: index },
      ...workTree && { GIT_DIR: await this.folder(), GIT_WORK_TREE: workTree },
    };
    const options = { cwd: workTree, env, from, to, signal: AbortSignal.timeout(LIMIT_MS) };
    const git = new Git(this.root, this.shell.env, this.shell.capture);
    return await git.query(
      ["--literal-pathspecs", ...args],
      options,
    );
  }
}

export function isSameBlob(one: Blob | undefined, other: Blob | undefined): boolean {
  return one?.id === other?.id && one?.mode === other?.mode;
}

function blobsIn(listing: string, form: RegExp): Map<string, Blob> {
  return new Map(
    listing.split("\0").flatMap((line) => {
      const [, mode, id, path] = form.exec(line) ?? [];
      return mode && id && path ? [[path, { mode, id }] as const] : [];
    }),
  );
}
