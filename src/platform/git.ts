import { KolkError, messageOf } from "../protocol/errors.ts";
import { oneLine } from "../util/text.ts";
import { capture } from "./capture.ts";
import type { Environment } from "./environment.ts";
import { statIfExists } from "./files.ts";
import { join, resolve } from "./paths.ts";
import { tryOrUndefined } from "../util/attempt.ts";

export interface GitStatus {
  /** Undefined before the first commit. */
  head: string | undefined;
  /** Undefined where the head is detached. */
  branch: string | undefined;
  /** Paths that differ from the head or are untracked, relative to the root. */
  dirty: string[];
}

/** What another repository needs to borrow this one's commits. */
export interface GitHistory {
  head: string;
  tree: string;
  /** In full, as `refs/heads/main`. Undefined where the head is detached. */
  branch: string | undefined;
  objectFolder: string;
  /** Only a shallow clone has it. */
  shallowFile: string;
}

/** Questions to git that leave the repository untouched. Each gives undefined where git cannot tell. */
export class Git {
  /** git runs what a repository's settings name, and a confined command can write those. So `run` may confine it too. */
  constructor(public root: string, private readonly env: Environment, private readonly run = capture) {}

  async status(...options: string[]): Promise<GitStatus | undefined> {
    const output = await this.#ask(
      "status",
      "--porcelain=v2",
      "--branch",
      "--no-ahead-behind",
      "-z",
      "-uall",
      "--no-renames",
      ...options,
    );
    if (output === undefined) return undefined;
    const entries = output.split("\0");
    return {
      head: /^# branch\.oid ([0-9a-f]+)/.exec(output)?.[1],
      branch: /\0# branch\.head (?!\(detached\))([^\0]+)/.exec(output)?.[1],
      dirty: entries.flatMap((entry) => /^(?:\? |1 (?:\S+ ){7}|u (?:\S+ ){9})(.+)$/s.exec(entry)?.[1] ?? []),
    };
  }

  /** The status for an onlooker, who has no sandbox to put git in: none of the repository's own filters runs. */
  async statusWithoutFilters(): Promise<GitStatus | undefined> {
    const listing = await this.#ask("config", "-z", "--show-scope", "--name-only", "--list");
    if (listing === undefined) return undefined;
    const own = [...listing.matchAll(/(?:^|\0)(?:local|worktree)\0(filter\.[^\0]+)/g)].map(([, key]) => key);
    const blanks = own.flatMap((key, n) => [[`GIT_CONFIG_KEY_${n}`, key], [`GIT_CONFIG_VALUE_${n}`, ""]]);
    const env = {
      ...this.env,
      ...Object.fromEntries(blanks),
      GIT_CONFIG_COUNT: `${own.length}`,
      GIT_NO_LAZY_FETCH: "1",
    };
    return await new Git(this.root, env, this.run).status("--ignore-submodules=dirty");
  }

  /** Each plain file in git's index, with the id of its staged content. */
  async stagedFiles(): Promise<Map<string, string> | undefined> {
    const output = await this.#ask("ls-files", "-z", "--stage");
    if (output === undefined) return undefined;
    const files = new Map<string, string>();
    for (const entry of output.split("\0")) {
      if (entry.startsWith("100")) files.set(entry.slice(entry.indexOf("\t") + 1), entry.slice(7, 47));
    }
    return files;
  }

  /** With no `from`, all the paths of `to`. */
  async pathsBetween(from: string | undefined, to: string): Promise<string[] | undefined> {
    const [command, ...commits] = from ? ["diff-tree", from, to] as const : ["ls-tree", to] as const;
    return (await this.#ask(command, "-r", "--name-only", "-z", ...commits))?.split("\0").filter(Boolean);
  }

  /** The paths that each of the latest commits changed, the newest first. */
  async recentChanges(commits: number): Promise<string[][] | undefined> {
    const format = ["--no-show-signature", "--no-merges", "--no-renames", "--name-only", "-z", "--format=%x01"];
    const output = await this.#ask("log", `--max-count=${commits}`, ...format, "--");
    return output?.split("\x01\0").slice(1).map((paths) => paths.replace(/^\n/, "").split("\0").filter(Boolean));
  }

  async globalIgnoreFile(): Promise<string> {
    const { XDG_CONFIG_HOME, HOME = "" } = this.env;
    const configured = (await this.#ask("config", "--path", "core.excludesFile"))?.trim();
    return resolve(this.root, configured ?? join(XDG_CONFIG_HOME || join(HOME, ".config"), "git", "ignore"));
  }

  async isRepository(): Promise<boolean> {
    return await this.#ask("rev-parse", "--git-dir") !== undefined;
  }

  /** `range` is what `git diff` takes to say what it compares. */
  async changedFiles(range: string[]): Promise<{ status: string; path: string }[] | undefined> {
    const output = await this.#ask("diff", "--name-status", "--no-renames", "-z", ...range, "--");
    if (output === undefined) return undefined;
    return [...output.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, status = "", path = ""]) => ({ status, path }));
  }

  diffOf(range: string[], path: string): Promise<string | undefined> {
    return this.#ask(
      "--literal-pathspecs",
      "diff",
      "--no-color",
      "--no-ext-diff",
      "--no-textconv",
      ...range,
      "--",
      path,
    );
  }

  /** Of the commits in a range, the oldest first. */
  async subjects(range: string): Promise<string | undefined> {
    return (await this.#ask("log", "--no-show-signature", "--reverse", "--format=- %s", range, "--"))?.trim();
  }

  /** The first of these that is a branch, here or on a remote. */
  async firstBranch(names: readonly string[]): Promise<{ ref: string; name: string } | undefined> {
    for (const wanted of names.filter((name) => !name.startsWith("-"))) {
      const ref = (await this.#ask("rev-parse", "--verify", "--symbolic-full-name", wanted))?.trim() ?? "";
      const name = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(ref)?.[1];
      if (name) return { ref, name };
    }
    return undefined;
  }

  /** Undefined before the first commit. */
  async history(): Promise<GitHistory | undefined> {
    const paths = ["--git-path", "objects", "--git-path", "shallow"];
    const output = await this.#ask("rev-parse", ...paths, "HEAD", "HEAD^{tree}", "--symbolic-full-name", "HEAD", "--");
    const [objects, shallow, head, tree, name] = output?.split("\n") ?? [];
    if (!objects || !shallow || !head || !tree) return undefined;
    const branch = name?.startsWith("refs/heads/") ? name : undefined;
    return { head, tree, branch, objectFolder: resolve(this.root, objects), shallowFile: resolve(this.root, shallow) };
  }

  /** The files beside `.gitignore` that say what is ignored, the weakest first. */
  async excludeFiles(): Promise<string[]> {
    const dotGit = tryOrUndefined(() => statIfExists(join(this.root, ".git")));
    if (!dotGit) return [];
    const [global, own = ".git/info/exclude"] = await Promise.all([
      this.globalIgnoreFile(),
      dotGit.isDirectory ? undefined : this.#ask("rev-parse", "--git-path", "info/exclude"),
    ]);
    return [global, resolve(this.root, own.trim())].filter((file) => tryOrUndefined(() => statIfExists(file))?.isFile);
  }

  /** The settings about file names, as `name=value`. */
  async nameSettings(): Promise<string[]> {
    const output = await this.#ask("config", "--type=bool", "--get-regexp", "^core\\.(ignorecase|precomposeunicode)$");
    return output?.split("\n").filter(Boolean).map((line) => line.replace(" ", "=")) ?? [];
  }

  /** Those of the repository in a folder, which is relative to the root. */
  async trackedFiles(folder: string): Promise<string[] | undefined> {
    return (await this.#ask("-C", `./${folder}`, "ls-files", "-z"))?.split("\0").filter(Boolean);
  }

  /** The id of each file and link of a commit, by path. */
  async blobsOf(commit: string): Promise<Map<string, string> | undefined> {
    const output = await this.#ask("ls-tree", "-r", "-z", commit);
    if (output === undefined) return undefined;
    return new Map([...output.matchAll(/ blob (\w+)\t([^\0]+)\0/g)].map(([, id = "", path = ""]) => [path, id]));
  }

  async mergeBase(one: string, other: string): Promise<string | undefined> {
    return (await this.#ask("merge-base", one, other))?.trim();
  }

  /** For a question that has no method here. It must change nothing. */
  query(args: string[]): Promise<string | undefined> {
    return this.#ask(...args);
  }

  #ask(...args: string[]): Promise<string | undefined> {
    // A repository's fsmonitor setting names a program, and looking must not run one.
    return this.run("git", ["--no-optional-locks", "-c", "core.fsmonitor=false", ...args], {
      cwd: this.root,
      env: this.env,
    });
  }
}

interface GitRun {
  cwd: string;
  env: Environment;
  input?: string;
  signal?: AbortSignal;
}

export async function gitOutput(args: string[], run: GitRun): Promise<string> {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(await gitBytes(args, run));
}

/** Runs git with exactly this environment. A failure is thrown, in words that fit after "because". */
export async function gitBytes(args: string[], { input, ...options }: GitRun): Promise<Uint8Array> {
  options.signal?.throwIfAborted();
  const pipes = { stdin: input ? "piped" : "null", stdout: "piped", stderr: "piped" } as const;
  let child: Deno.ChildProcess;
  try {
    child = new Deno.Command("git", { args, ...options, clearEnv: true, ...pipes }).spawn();
  } catch (error) {
    throw new KolkError(`git cannot be started (${oneLine(messageOf(error), 120)})`);
  }
  if (input) new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const { success, stdout, stderr } = await child.output();
  if (!success) throw new KolkError(`git failed (${oneLine(new TextDecoder().decode(stderr), 200)})`);
  return stdout;
}
