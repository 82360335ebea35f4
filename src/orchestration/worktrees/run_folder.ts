import { removeTree } from "../../platform/files.ts";
import { isLocked, type Lock, tryLock } from "../../platform/lock.ts";
import { existingPath, join } from "../../platform/paths.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { randomId } from "../../util/ids.ts";

/** This applies to worktrees that the user was told about. */
export const KEPT_DAYS = 30;
/** This applies to folders left by a killed kolk, counted from when a later run finds them. */
export const ABANDONED_DAYS = 7;

const DAY_MS = 24 * 3600 * 1000;
const RUN_NAME = /^run-\w{8}$/;
const LOCK = ".lock";
const EXPIRY = ".expires";

/** Manages the folder that holds one run's worktrees, and locks it during the run. */
export class RunFolder {
  readonly #path: string;
  readonly #lock: Lock | undefined;
  readonly #made = new Set<string>();
  readonly #kept = new Set<string>();

  constructor(parent: string) {
    const path = join(parent, `run-${randomId(8)}`);
    Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
    this.#path = existingPath(path);
    this.#lock = tryLock(join(path, LOCK));
    // If a worktree loses its `.git`, this stops git from finding a parent repository, such as one of dotfiles.
    Deno.writeTextFileSync(join(path, ".git"), "gitdir: none\n");
  }

  make(name: string): string {
    const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
    const path = join(this.#path, [...words.join("-").slice(0, 24).split("-"), randomId(4)].filter(Boolean).join("-"));
    Deno.mkdirSync(path);
    this.#made.add(path);
    return path;
  }

  keep(folder: string): void {
    this.#kept.add(folder);
    // If the disk is full, the next sweep sets the shorter expiry instead.
    tryOrUndefined(() => expireAt(this.#path, Date.now() + KEPT_DAYS * DAY_MS));
  }

  async remove(folder: string): Promise<void> {
    if (!this.#kept.has(folder)) await discard(folder);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#made].map((folder) => this.remove(folder)));
    if (!this.#kept.size) await discard(this.#path);
    this.#lock?.release();
  }
}

/** Removes the expired folders of finished runs, and sets an expiry on those without one. Never throws. */
export async function sweep(parent: string, now: number): Promise<void> {
  for (const { name, isDirectory } of tryOrUndefined(() => [...Deno.readDirSync(parent)]) ?? []) {
    const run = join(parent, name);
    if (!isDirectory || !RUN_NAME.test(name) || isLocked(join(run, LOCK))) continue;
    const expiry = Date.parse(tryOrUndefined(() => Deno.readTextFileSync(join(run, EXPIRY))) ?? "");
    if (Number.isNaN(expiry)) tryOrUndefined(() => expireAt(run, now + ABANDONED_DAYS * DAY_MS));
    else if (expiry <= now) await discard(run);
  }
}

function expireAt(run: string, time: number): void {
  Deno.writeTextFileSync(join(run, EXPIRY), new Date(time).toISOString());
}

function discard(path: string): Promise<void> {
  return removeTree(path).catch(() => {});
}
