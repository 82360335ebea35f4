// Reads changes from git for the commands that show them to a model.
import { allocateBudget } from "../../context/budget.ts";
import type { capture } from "../../platform/capture.ts";
import { Git } from "../../platform/git.ts";
import { join } from "../../platform/paths.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import { isSecretFile } from "../../safety/secrets/secret_files.ts";
import { isGeneratedFile } from "../../tools/files/file_info.ts";
import { clip, sizeOf } from "../../tools/output.ts";
import type { CommandContext } from "./command.ts";

export type GitUses = "files" | "isHidden" | "scrub" | "shell" | "workspace";
type Context = CommandContext<GitUses>;

export interface Changes {
  /** The arguments that tell `git diff` what to compare. */
  range: string[];
  files: { status: string; path: string }[];
}

export interface Excerpts {
  /** Every file, with git's letter for how it changed. */
  list: string;
  diffs: { path: string; text: string }[];
}

const UNTRACKED = "?";
const MAX_SHOWN = 200;
/** A shorter excerpt of a diff says no more than the file's name. */
const MIN_BYTES = 400;

export async function openRepository({ services: { shell, workspace } }: Context, run?: typeof capture): Promise<Git> {
  run ??= shell.sandbox.isOn() ? shell.capture : (await import("../../platform/simple_git.ts")).runWithSimpleGit;
  const git = new Git(workspace.root, shell.env, run);
  if (!await git.isRepository()) {
    throw usageError("Not a git repository, or git is not installed. Run this command inside a repository.");
  }
  return git;
}

export async function changesIn(git: Git, range: string[]): Promise<Changes> {
  const files = await git.changedFiles(range);
  if (!files) throw new KolkError("git cannot list the changes. Check the repository with 'git status'.");
  return { range, files };
}

/** Compares the working tree, with its untracked files, to a commit. */
export async function changesSince(git: Git, commit = "HEAD"): Promise<Changes> {
  const [{ range, files }, untracked = []] = await Promise.all([
    git.commitOf(commit).then(async (id) => changesIn(git, [id ?? await git.emptyTree()])),
    git.untrackedFiles(),
  ]);
  return { range, files: [...files, ...untracked.map((path) => ({ status: UNTRACKED, path }))] };
}

/** Returns as much of each diff as fits in `bytes`. Generated, secret and denied files are only named. */
export async function excerptsOf(git: Git, changes: Changes, bytes: number, context: Context): Promise<Excerpts> {
  const { isHidden, scrub, workspace: { root }, files: openFiles } = context.services;
  const { range, files } = changes;
  const project = await openFiles();
  const diffOf = async ({ status, path }: Changes["files"][number]): Promise<string> =>
    status === UNTRACKED
      ? `new file ${path}\n${project.text(join(root, path))?.trimEnd().replace(/^/gm, "+") ?? "(not text)"}`
      : scrub(await git.diffOf(range, path) ?? "");
  const shown = files.filter(({ path }) => !isGeneratedFile(path) && !isSecretFile(path) && !isHidden(join(root, path)))
    .slice(0, Math.min(MAX_SHOWN, Math.floor(bytes / MIN_BYTES)));
  const texts: string[] = [];
  for (const file of shown) {
    context.signal.throwIfAborted();
    texts.push(await diffOf(file));
  }
  const list = clip(files.map(({ status, path }) => `${status} ${path}`).join("\n"), bytes / 5);
  const shares = allocateBudget(texts.map(sizeOf), bytes - list.length);
  return { list, diffs: shown.map(({ path }, index) => ({ path, text: clip(texts[index]!, shares[index] ?? 0) })) };
}
