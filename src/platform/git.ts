import { capture } from "./capture.ts";
import type { Environment } from "./environment.ts";

export interface GitStatus {
  /** Undefined before the first commit. */
  head: string | undefined;
  /** Paths that differ from the head or are untracked, relative to the root. */
  dirty: string[];
}

/** Questions to git that leave the repository untouched. Each gives undefined where git cannot tell. */
export class Git {
  constructor(private readonly root: string, private readonly env: Environment) {}

  async status(): Promise<GitStatus | undefined> {
    const output = await this.#ask(
      "status",
      "--porcelain=v2",
      "--branch",
      "--no-ahead-behind",
      "-z",
      "-uall",
      "--no-renames",
    );
    if (output === undefined) return undefined;
    const entries = output.split("\0");
    return {
      head: /^# branch\.oid ([0-9a-f]+)/.exec(output)?.[1],
      dirty: entries.flatMap((entry) => /^(?:\? |1 (?:\S+ ){7}|u (?:\S+ ){9})(.+)$/s.exec(entry)?.[1] ?? []),
    };
  }

  /** With no `from`, all the paths of `to`. */
  async pathsBetween(from: string | undefined, to: string): Promise<string[] | undefined> {
    const [command, ...commits] = from ? ["diff-tree", from, to] as const : ["ls-tree", to] as const;
    return (await this.#ask(command, "-r", "--name-only", "-z", ...commits))?.split("\0").filter(Boolean);
  }

  async globalIgnoreFile(): Promise<string | undefined> {
    return (await this.#ask("config", "--path", "core.excludesFile"))?.trim();
  }

  #ask(...args: string[]): Promise<string | undefined> {
    // A repository's fsmonitor setting names a program, and looking must not run one.
    return capture("git", ["--no-optional-locks", "-c", "core.fsmonitor=false", ...args], {
      cwd: this.root,
      env: this.env,
    });
  }
}
