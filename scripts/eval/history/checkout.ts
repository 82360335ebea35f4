// A project that is a repository as it was before a fix.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Workspace } from "../workspace.ts";
import { read, type Repository } from "./repository.ts";

/** Enough history to tell what changed lately. */
const DEPTH = 100;

export interface Origin {
  repository: Repository;
  /** The commit before the fix. */
  parent: string;
}

/** A fetch brings only what `parent` can reach, so neither the fix nor the repository's path is in the result. */
export async function checkOut({ repository, parent }: Origin, workspace: Workspace): Promise<void> {
  await workspace.clear();
  const flags = ["-q", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--update-shallow", `--depth=${DEPTH}`];
  await workspace.git("-c", "protocol.version=2", "fetch", ...flags, pathToFileURL(repository.path).href, parent);
  await workspace.git("reset", "-q", "--hard", parent);
}

/** The checkout with the fix's tests as its latest commit, and with the dependencies that they need. */
export async function checkOutWithTests(
  task: Origin & { commit: string; tests: string[] },
  workspace: Workspace,
): Promise<void> {
  await checkOut(task, workspace);
  await applyFrom(task, task.tests, workspace);
  await workspace.commit("Update the tests");
  const folders = await workspace.dependencies.install(task.repository);
  const info = join(workspace.project, ".git", "info");
  mkdirSync(info, { recursive: true });
  Deno.writeTextFileSync(join(info, "exclude"), folders.map((folder) => `/${folder}\n`).join(""));
}

/** Gives these files the content that they have in the fix. */
export async function applyFrom(
  { repository, parent, commit }: Origin & { commit: string },
  paths: string[],
  workspace: Workspace,
): Promise<void> {
  // Through a file, since tests of encodings have text that is not UTF-8.
  const patch = join(workspace.root, "change.patch");
  await read(repository, "diff-tree", "-p", "--binary", `--output=${patch}`, parent, commit, "--", ...paths);
  await workspace.git("apply", "--index", "--whitespace=nowarn", patch);
  Deno.removeSync(patch);
}
