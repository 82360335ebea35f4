import { createHash } from "node:crypto";
import { mayExist } from "../../platform/files.ts";
import { isWithin, relative, resolve } from "../../platform/paths.ts";
import { probe } from "../../platform/probe.ts";
import type { Sleep } from "../../platform/time.ts";
import { type Change, filesIn, net, same, type Version } from "../../store/snapshots/change.ts";
import { Disk, foldersAbove } from "../../store/snapshots/disk.ts";
import { LARGE_FILE } from "../../store/snapshots/limits.ts";
import type { ObjectStore } from "../../store/snapshots/objects.ts";
import { restore } from "../../store/snapshots/restore.ts";
import { reverse } from "../../store/snapshots/reversal.ts";
import type { CallRecorder } from "../../tools/pipeline/pipeline.ts";
import type { RepairedCall } from "../../tools/pipeline/repair.ts";
import type { Locator, ToolOutput } from "../../tools/tool.ts";
import type { CallObserver } from "../call_runner.ts";
import type { Turn } from "../runner.ts";

export interface SavepointParts {
  locator: Locator;
  recorder: CallRecorder;
  sleep: Sleep;
  /** The files that a command of the model's is likely to change. */
  filesInView(): string[];
}

/** Paths are relative to the project. */
export interface Rollback {
  changes: Change[];
  /** Files that stay changed: somebody else has changed them too, or a command did and they were not saved. */
  left: string[];
}

/**
 * Keeps what the model's calls have changed since the last state worth keeping, so that it can be rolled back.
 * The contents are in memory, because a task's worktree has no snapshots.
 */
export class Savepoint implements CallObserver {
  readonly #objects = memoryStore();
  readonly #root: string;
  #watched = new Map<string, Version>();
  #kept: Change[] = [];
  #changes: Change[] = [];
  #unsaved = new Set<string>();

  constructor(private readonly turn: Turn, private readonly parts: SavepointParts) {
    this.#root = parts.locator.workspace.root;
  }

  /** The files that differ from the savepoint. */
  get files(): string[] {
    return [...filesIn(net(this.#changes)), ...this.#unsaved];
  }

  started({ name, args }: RepairedCall): void {
    const { locator, filesInView } = this.parts;
    const paths = name === "bash" ? filesInView() : name === "write" || name === "edit" ? [String(args.path)] : [];
    const files = paths.flatMap((path) => probe(() => locator.resolve(path)) ?? []);
    const folders = files.flatMap(foldersAbove).filter((folder) => !mayExist(folder));
    const inside = [...folders, ...files].filter((path) => isWithin(this.#root, path));
    this.#watched = new Map(inside.map((path) => [relative(this.#root, path), this.#save(path)]));
  }

  finished(changed: readonly string[]): void {
    for (const [path, before] of changed.length ? this.#watched : []) {
      const after = this.#save(path);
      if (!same(before, after)) this.#changes.push({ path, before, after });
    }
    for (const path of changed) if (!this.#watched.has(path)) this.#unsaved.add(path);
    this.#watched.clear();
  }

  /** Makes the files as they are now the state to go back to. */
  advance(): void {
    this.#kept.push(...this.#changes);
    this.#changes = [];
    this.#unsaved = new Set();
  }

  async rollBack(): Promise<Rollback> {
    const { changes, left } = await this.#reverse(this.#changes);
    this.#changes = [];
    return { changes, left: [...left, ...this.#unsaved] };
  }

  async redo({ changes }: Rollback): Promise<void> {
    this.#changes = (await this.#reverse(changes)).changes;
  }

  /** Those of a rollback's files that are now as they were before the turn. */
  unchangedAfter({ changes }: Rollback): string[] {
    return filesIn(changes).filter((path) => !this.#kept.some((change) => change.path === path));
  }

  /** Python's bytecode cache tells versions of a file apart by their size and the whole second of their change. */
  async waitForNextSecond(paths: readonly string[]): Promise<void> {
    const disk = new Disk(this.#root, this.#objects);
    const since = Math.max(0, ...paths.map((path) => disk.info(path)?.mtime?.getTime() ?? 0));
    const wait = (Math.floor(since / 1000) + 1) * 1000 - Date.now();
    // An interrupted turn is rolled back too, so this takes no signal of the turn's.
    if (wait > 0) await this.parts.sleep(Math.min(wait, 1000) + 10, new AbortController().signal);
  }

  async #reverse(made: Change[]): Promise<Rollback> {
    await this.waitForNextSecond(filesIn(made));
    const { steps: [changes = []], conflicts, unsaved } = reverse([made], (path) => this.#save(path), false);
    let failed = new Map<string, string>();
    // It is a step of the turn like any other, so that /undo and /diff know of it.
    await filesIn(changes).reduce<() => ToolOutput | Promise<ToolOutput>>(
      (inner, path) => () =>
        this.parts.recorder.cover({ kind: "write", path: resolve(this.#root, path) }, this.turn, inner),
      () => {
        failed = restore(this.#root, changes, this.#objects);
        return { text: "" };
      },
    )();
    return {
      changes: changes.filter(({ path }) => !failed.has(path)),
      left: [...conflicts, ...unsaved, ...failed.keys()],
    };
  }

  #save(path: string): Version {
    return new Disk(this.#root, this.#objects).save(path, LARGE_FILE);
  }
}

function memoryStore(): ObjectStore {
  const contents = new Map<string, Uint8Array>();
  return {
    put(content): string {
      const id = createHash("sha1").update(content).digest("hex");
      contents.set(id, content);
      return id;
    },
    has: (id) => contents.has(id),
    get: (id) => contents.get(id) ?? new Uint8Array(),
  };
}
