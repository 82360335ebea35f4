import { createHash } from "node:crypto";
import { bareEnvironment, type Environment } from "../../platform/environment.ts";
import { fileError, statIfThere, writeAtomically } from "../../platform/files.ts";
import { gitOutput } from "../../platform/git.ts";
import { type Lock, lockShared, tryLock } from "../../platform/lock.ts";
import { join, relative } from "../../platform/paths.ts";
import { Objects } from "./objects.ts";

export const BYTES_AS_THEY_ARE = "* -text -filter -ident -working-tree-encoding\n";

/** With these git takes the folder for a repository, and saves bytes as they are, whatever a project's attributes say. */
const SKELETON = {
  "config": "[core]\nrepositoryformatversion = 0\ncompression = 1\nprotectNTFS = false\n",
  "info/attributes": BYTES_AS_THEY_ARE,
  "HEAD": "ref: refs/heads/none\n",
};

export interface GitRun {
  index: string;
  tree?: string;
  input?: string;
  /** Another folder of objects to read. Only for a command that writes none, since git would touch those it finds. */
  borrowed?: string;
  signal?: AbortSignal;
  /** Out of reach of the terminal's Ctrl+C. It costs a few milliseconds. */
  detached?: boolean;
}

/** The folder that holds the snapshots of all the sessions of one database. */
export class Vault {
  readonly folder: string;
  readonly objects: Objects;
  /** The newest index of each working tree, to start the next session from. */
  readonly trees: string;
  /** The indexes of open sessions, each beside a lock. */
  readonly live: string;
  /** The time of the last pruning, and then a line of bytes for each addition. */
  readonly ledger: string;
  /** Where a restore leaves copies for the user. */
  readonly rescued: string;

  constructor(kolkHome: string, database: string, private readonly env: Environment) {
    this.folder = join(kolkHome, "snapshots", shortHash(relative(kolkHome, database)));
    this.objects = new Objects(join(this.folder, "objects"));
    this.trees = join(this.folder, "trees");
    this.live = join(this.folder, "live");
    this.rescued = join(kolkHome, "rescued");
    this.ledger = join(this.folder, "growth");
  }

  /** Keeps pruning away while `work` holds contents that no record names yet. */
  async using<T>(work: () => T | Promise<T>): Promise<T> {
    const lock = await this.hold();
    try {
      return await work();
    } finally {
      lock.release();
    }
  }

  /** Keeps pruning away until the lock is released. */
  async hold(): Promise<Lock> {
    try {
      this.#create();
      return await lockShared(join(this.folder, "lock"));
    } catch (error) {
      throw fileError(`use the snapshots in ${this.folder}`, error);
    }
  }

  /** Undefined while any session is using it. */
  tryAlone(): Lock | undefined {
    return tryLock(join(this.folder, "lock"));
  }

  /** Runs git on an index of kolk's own. Neither the user's repository nor their git settings take part. */
  git(args: string[], { index, tree = this.folder, borrowed, ...run }: GitRun): Promise<string> {
    const own = { GIT_DIR: this.folder, GIT_WORK_TREE: tree, GIT_INDEX_FILE: index, GIT_CONFIG_NOSYSTEM: "1" };
    const alternates = { GIT_ALTERNATE_OBJECT_DIRECTORIES: borrowed ? JSON.stringify(borrowed) : "" };
    return gitOutput(args, { cwd: tree, env: { ...bareEnvironment(this.env), ...own, ...alternates }, ...run });
  }

  #create(): void {
    if (statIfThere(join(this.folder, "HEAD"))) return;
    for (const folder of [this.objects.folder, this.trees, this.live, join(this.folder, "refs")]) {
      Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    }
    writeAtomically(this.ledger, `${Date.now()}\n`);
    for (const [name, text] of Object.entries(SKELETON)) writeAtomically(join(this.folder, name), text);
  }
}

export function shortHash(text: string): string {
  return createHash("sha1").update(text).digest("hex").slice(0, 16);
}
