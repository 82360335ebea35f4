import { KolkError, messageOf } from "../protocol/errors.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { oneLine } from "../util/text.ts";
import { capture } from "./capture.ts";
import { type Environment, minimalEnvironment } from "./environment.ts";
import { statIfExists } from "./files.ts";
import { dirname, join, resolve } from "./paths.ts";
import { findSh } from "./programs.ts";

export interface GitStatus {
  head: string | undefined;
  branch: string | undefined;
  /** Paths that differ from the head or are untracked, relative to the root. */
  dirty: string[];
}

/** What another repository needs to share this one's commits. */
export interface GitHistory {
  head: string;
  tree: string;
  /** The full ref, such as `refs/heads/main`. Undefined if HEAD is detached. */
  branch: string | undefined;
  objectFolder: string;
  shallowFile: string;
}

export interface GitOptions {
  cwd?: string;
  env?: Environment;
  /** The files for standard input and output, which need not be text. */
  from?: string;
  to?: string;
  signal?: AbortSignal;
}

/** A query must not block the user's own git with a lock, or start the program that `core.fsmonitor` names. */
const SAFE_FLAGS = ["--no-optional-locks", "-c", "core.fsmonitor=false"];
const REDIRECT = 'from=$1 to=$2; shift 2; [ -z "$to" ] || exec >"$to"; exec git "$@" <"$from"';

/** Runs git in a repository. The named queries change nothing, and return undefined if git fails. */
export class Git {
  /** git runs programs named in `.git/config`, which a sandboxed command can write, so `run` may sandbox git too. */
  constructor(public root: string, protected readonly env: Environment, private readonly run = capture) {}

  async status(...options: string[]): Promise<GitStatus | undefined> {
    const output = await this.#git(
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

  /** Returns the status with the repository's own filters disabled, for callers that have no sandbox. */
  async statusWithoutFilters(): Promise<GitStatus | undefined> {
    const listing = await this.#git("config", "-z", "--show-scope", "--name-only", "--list");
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

  async stagedFiles(): Promise<Map<string, string> | undefined> {
    const output = await this.#git("ls-files", "-z", "--stage");
    if (output === undefined) return undefined;
    const files = new Map<string, string>();
    for (const entry of output.split("\0")) {
      if (entry.startsWith("100")) files.set(entry.slice(entry.indexOf("\t") + 1), entry.slice(7, 47));
    }
    return files;
  }

  /** Without `from`, returns every path in `to`. */
  async pathsBetween(from: string | undefined, to: string): Promise<string[] | undefined> {
    const [command, ...commits] = from ? ["diff-tree", from, to] as const : ["ls-tree", to] as const;
    return (await this.#git(command, "-r", "--name-only", "-z", ...commits))?.split("\0").filter(Boolean);
  }

  /** Returns the paths changed by each recent commit, newest first. */
  async recentChanges(commits: number): Promise<string[][] | undefined> {
    const format = ["--no-show-signature", "--no-merges", "--no-renames", "--name-only", "-z", "--format=%x01"];
    const output = await this.#git("log", `--max-count=${commits}`, ...format, "--");
    return output?.split("\x01\0").slice(1).map((paths) => paths.replace(/^\n/, "").split("\0").filter(Boolean));
  }

  async globalIgnoreFile(): Promise<string> {
    const { XDG_CONFIG_HOME, HOME = "" } = this.env;
    const configured = (await this.#git("config", "--path", "core.excludesFile"))?.trim();
    return resolve(this.root, configured ?? join(XDG_CONFIG_HOME || join(HOME, ".config"), "git", "ignore"));
  }

  async isRepository(): Promise<boolean> {
    return await this.#git("rev-parse", "--git-dir") !== undefined;
  }

  /** `range` holds the arguments that tell `git diff` what to compare. */
  async changedFiles(range: string[]): Promise<{ status: string; path: string }[] | undefined> {
    const output = await this.#git("diff", "--name-status", "--no-renames", "-z", ...range, "--");
    if (output === undefined) return undefined;
    return [...output.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, status = "", path = ""]) => ({ status, path }));
  }

  diffOf(range: string[], path: string): Promise<string | undefined> {
    return this.#git(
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

  async untrackedFiles(): Promise<string[] | undefined> {
    return (await this.#git("ls-files", "-z", "--others", "--exclude-standard"))?.split("\0").filter(Boolean);
  }

  /** Returns the id of the commit that a name such as `HEAD~2` or `v1.0` stands for. */
  async commitOf(name: string): Promise<string | undefined> {
    return (await this.#git("rev-parse", "--verify", "--end-of-options", `${name}^{commit}`))?.trim();
  }

  /** What a first commit is compared with. Its id depends on the repository's hash function. */
  async emptyTree(): Promise<string> {
    return (await this.#git("hash-object", "-t", "tree", "/dev/null"))?.trim() ?? "";
  }

  async subjects(range: string): Promise<string | undefined> {
    return (await this.#git("log", "--no-show-signature", "--reverse", "--format=- %s", range, "--"))?.trim();
  }

  /** Returns the first name that is a local or remote branch. */
  async firstBranch(names: readonly string[]): Promise<{ ref: string; name: string } | undefined> {
    for (const wanted of names.filter((name) => !name.startsWith("-"))) {
      const ref = (await this.#git("rev-parse", "--verify", "--symbolic-full-name", wanted))?.trim() ?? "";
      const name = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(ref)?.[1];
      if (name) return { ref, name };
    }
    return undefined;
  }

  async history(): Promise<GitHistory | undefined> {
    const paths = ["--git-path", "objects", "--git-path", "shallow"];
    const output = await this.#git(
      "rev-parse",
      ...paths,
      "HEAD",
      "HEAD^{tree}",
      "--symbolic-full-name",
      "HEAD",
      "--",
    );
    const [objects, shallow, head, tree, name] = output?.split("\n") ?? [];
    if (!objects || !shallow || !head || !tree) return undefined;
    const branch = name?.startsWith("refs/heads/") ? name : undefined;
    return { head, tree, branch, objectFolder: resolve(this.root, objects), shallowFile: resolve(this.root, shallow) };
  }

  /** Returns the ignore files other than `.gitignore`, lowest precedence first. */
  async excludeFiles(): Promise<string[]> {
    const dotGit = tryOrUndefined(() => statIfExists(join(this.root, ".git")));
    if (!dotGit) return [];
    const [global, own = ".git/info/exclude"] = await Promise.all([
      this.globalIgnoreFile(),
      dotGit.isDirectory ? undefined : this.#git("rev-parse", "--git-path", "info/exclude"),
    ]);
    return [global, resolve(this.root, own.trim())].filter((file) => tryOrUndefined(() => statIfExists(file))?.isFile);
  }

  async nameSettings(): Promise<string[]> {
    const output = await this.#git(
      "config",
      "--type=bool",
      "--get-regexp",
      "^core\\.(ignorecase|precomposeunicode)$",
    );
    return output?.split("\n").filter(Boolean).map((line) => line.replace(" ", "=")) ?? [];
  }

  async trackedFiles(folder: string): Promise<string[] | undefined> {
    return (await this.#git("-C", `./${folder}`, "ls-files", "-z"))?.split("\0").filter(Boolean);
  }

  async blobsOf(commit: string): Promise<Map<string, string> | undefined> {
    const output = await this.#git("ls-tree", "-r", "-z", commit);
    if (output === undefined) return undefined;
    return new Map([...output.matchAll(/ blob (\w+)\t([^\0]+)\0/g)].map(([, id = "", path = ""]) => [path, id]));
  }

  async mergeBase(one: string, other: string): Promise<string | undefined> {
    return (await this.#git("merge-base", one, other))?.trim();
  }

  /** Runs any git command, and returns undefined if it fails. */
  query(args: string[], { cwd = this.root, env, from, to, signal }: GitOptions = {}): Promise<string | undefined> {
    const options = { cwd, env: { ...this.env, ...env }, signal };
    if (!from && !to) return this.run("git", [...SAFE_FLAGS, ...args], options);
    const redirect = ["-c", REDIRECT, "sh", from ?? "/dev/null", to ?? ""];
    return this.run(findSh(options.env), [...redirect, ...SAFE_FLAGS, ...args], options);
  }

  #git(...args: string[]): Promise<string | undefined> {
    return this.query(args);
  }
}

/** Runs git in a folder of kolk's own, without the user's configuration, a parent repository or the network. */
export class IsolatedGit extends Git {
  constructor(root: string, env: Environment) {
    const isolation = { GIT_CONFIG_NOSYSTEM: "1", GIT_ALLOW_PROTOCOL: "none", GIT_CEILING_DIRECTORIES: dirname(root) };
    super(root, { ...minimalEnvironment(env), ...isolation });
  }

  /** Returns the output. Unlike `query` it has no timeout, and throws an error whose message can follow "because". */
  async exec(args: string[], input?: string): Promise<Uint8Array> {
    const options = { args: [...SAFE_FLAGS, ...args], cwd: this.root, env: this.env, clearEnv: true };
    const pipes = { stdin: input ? "piped" : "null", stdout: "piped", stderr: "piped" } as const;
    let child: Deno.ChildProcess;
    try {
      child = new Deno.Command("git", { ...options, ...pipes }).spawn();
    } catch (error) {
      throw new KolkError(`git cannot be started (${oneLine(messageOf(error), 120)})`);
    }
    if (input) new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
    const { success, stdout, stderr } = await child.output();
    if (!success) throw new KolkError(`git failed (${oneLine(new TextDecoder().decode(stderr), 200)})`);
    return stdout;
  }
}
