// The user's repository. Nothing here writes to it.
import { basename } from "node:path";
import { KolkError, usageError } from "../../../src/protocol/errors.ts";
import { attempt, type Outcome } from "../../build/programs.ts";

export interface Repository {
  /** Its work tree, or the repository itself if it is bare. */
  path: string;
  name: string;
  isBare: boolean;
}

export interface Commit {
  commit: string;
  parent: string;
  date: string;
  subject: string;
  /** `status` is git's letter: A, M, D or T. */
  files: { status: string; path: string }[];
}

/** In a partial clone, even a read would otherwise download missing objects into the repository. */
export const READ_ONLY = { GIT_NO_LAZY_FETCH: "1", GIT_OPTIONAL_LOCKS: "0" };

/** A repository that is named twice is taken once. */
export async function openRepositories(paths: string[]): Promise<Repository[]> {
  const repositories = await Promise.all(paths.map(openRepository));
  return [...new Map(repositories.map((repository) => [repository.path, repository])).values()];
}

export async function openRepository(given: string): Promise<Repository> {
  const bare = await ask(given, ["rev-parse", "--is-bare-repository"]);
  if (!bare.success) throw usageError(`--repo ${given} is not a git repository: ${bare.stderr.trim().split("\n")[0]}`);
  const top = await ask(given, ["rev-parse", "--show-toplevel"]);
  const path = (top.success ? top : await ask(given, ["rev-parse", "--absolute-git-dir"])).stdout.trimEnd();
  const name = basename(path.replace(/\/?\.git$/, "")).replace(/[^\w.-]+/g, "-");
  const repository = { path, name, isBare: !top.success };
  if (!await hasCommit(repository, "HEAD")) throw usageError(`--repo ${given} has no commits.`);
  return repository;
}

export async function hasCommit({ path }: Repository, commit: string): Promise<boolean> {
  return (await ask(path, ["cat-file", "-e", `${commit}^{commit}`])).success;
}

export async function read({ path }: Repository, ...args: string[]): Promise<string> {
  const { success, stdout, stderr } = await ask(path, args);
  if (!success) throw new KolkError(`git ${args[0]} failed in ${path}: ${stderr.trim()}`);
  return stdout;
}

/** The commits that have exactly one parent, newest first. */
export async function commitsOf(repository: Repository): Promise<Commit[]> {
  const flags = ["--min-parents=1", "--no-merges", "--no-renames", "--no-show-signature", "--name-status", "-z"];
  const log = await read(repository, "log", ...flags, "--format=%x00%x01%H %P %as %s", "HEAD", "--");
  return log.split("\0\x01").slice(1).map((entry) => {
    const [heading = "", ...fields] = entry.split("\0");
    const [commit = "", parent = "", date = "", ...words] = heading.split(" ");
    const files = fields.flatMap((path, at) => at % 2 ? [{ status: fields[at - 1]!.trim(), path }] : []);
    return { commit, parent, date, subject: words.join(" "), files };
  });
}

/** A commit's changes to these files. As plumbing, `diff-tree` ignores the user's settings for diffs. */
export function patchOf(repository: Repository, { parent, commit }: Commit, paths: string[]): Promise<string> {
  return read(repository, "diff-tree", "-p", "--no-renames", parent, commit, "--", ...paths);
}

function ask(folder: string, args: string[]): Promise<Outcome> {
  return attempt("git", ["-C", folder, "--literal-pathspecs", ...args], { env: READ_ONLY });
}
