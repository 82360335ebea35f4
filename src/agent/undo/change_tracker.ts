import { resolve } from "../../platform/paths.ts";
import type { Emit } from "../../protocol/events.ts";
import type { Access } from "../../safety/policy.ts";
import { writtenPaths } from "../../safety/shell/touched_paths.ts";
import type { ChangeLog } from "../../store/change_log.ts";
import { type Change, filesIn, idOf, net } from "../../store/snapshots/change.ts";
import type { CallRecorder, RunCall, TrackingContext } from "../../tools/pipeline/pipeline.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import type { ChangeRecorder } from "./change_recorder.ts";
import type { FileRestorer, RestoreReport } from "./file_restorer.ts";
import type { ProjectSnapshots } from "./project_snapshots.ts";

/** Records what a turn's calls and hooks change, and can revert it while the turn runs. */
export interface ChangeTracker extends CallRecorder {
  /** Records what hooks change as part of the turn. Otherwise a formatter's work would be taken for the user's. */
  trackHooks(files: readonly string[], signal: AbortSignal, run: () => Promise<void>): Promise<string[]>;
  /** All that the turn has changed so far, in order. */
  changes(): Change[];
  /** Reverts these changes, keeping what others have changed since. */
  rollBack(changes: Change[]): Promise<RestoreReport>;
  /** Reverts these changes, runs something, and then reapplies them, even after a crash. */
  without<T>(changes: Change[], run: () => Promise<T>): Promise<T>;
  /**
   * A file's content before the turn, or before the `earlier` changes that led up to it. Null if it did not exist, and
   * undefined if it is unchanged.
   */
  original(path: string, earlier?: Change[]): Promise<Uint8Array | null | undefined>;
}

export interface TurnTrackerDeps {
  log: ChangeLog;
  project: ProjectSnapshots;
  recorder: ChangeRecorder;
  restorer: FileRestorer;
  warn(message: string): void;
  /** Of the paths that a command names, those that this tracker saves. By default, all. */
  owns?(path: string): boolean;
}

const MAX_HOOKED_FILES = 50;

/** Returns a tracker that records calls with `track`, and leaves everything else to `tracker`. */
export function withTrack(tracker: ChangeTracker, track: ChangeTracker["track"]): ChangeTracker {
  return {
    track,
    trackHooks: (...given) => tracker.trackHooks(...given),
    changes: () => tracker.changes(),
    rollBack: (changes) => tracker.rollBack(changes),
    without: (changes, run) => tracker.without(changes, run),
    original: (...given) => tracker.original(...given),
  };
}

/** Tracks the changes of one turn in one project or worktree. */
export class TurnChangeTracker implements ChangeTracker {
  constructor(readonly turn: string, private readonly deps: TurnTrackerDeps) {}

  track(access: Access, setting: TrackingContext, run: RunCall): Promise<ToolOutput> {
    const { recorder, project: { places }, owns = () => true } = this.deps;
    const { emit, signal, user } = setting;
    const call = { emit, signal, user, turn: this.turn };
    if (access.kind === "write") return recorder.files(call, [access.path], run);
    if (access.kind === "mcp") return recorder.command(call, access.tool, [], run);
    if (access.kind !== "command") return Promise.resolve(run());
    return recorder.command(call, access.command, writtenPaths(access.command, places).filter(owns), run);
  }

  async trackHooks(files: readonly string[], signal: AbortSignal, run: () => Promise<void>): Promise<string[]> {
    const { recorder, project: { places: { root } }, warn } = this.deps;
    const emit: Emit = (type, data) => void (type === "warning" && "message" in data && warn(String(data.message)));
    const call = { emit, signal, user: undefined, turn: this.turn, isTrusted: true };
    const mark = this.changes().length;
    const hooked = files.slice(0, MAX_HOOKED_FILES);
    const { changed = [] } = await recorder.command(call, "a hook", hooked, () => run().then(() => ({ text: "" })));
    const touched = filesIn(this.changes().slice(mark)).map((path) => resolve(root, path));
    return [...new Set([...touched.filter((path) => hooked.includes(path)), ...changed])];
  }

  changes(): Change[] {
    return this.deps.log.of(this.turn).changes;
  }

  rollBack(changes: Change[]): Promise<RestoreReport> {
    return this.deps.restorer.rollBack(this.turn, { changes, gaps: [] });
  }

  without<T>(changes: Change[], run: () => Promise<T>): Promise<T> {
    return changes.length ? this.deps.restorer.without(this.turn, changes, run, this.deps.warn) : run();
  }

  async original(path: string, earlier: Change[] = []): Promise<Uint8Array | null | undefined> {
    const { store } = this.deps.project;
    const [change] = net([...earlier, ...this.changes()].filter((change) => change.path === path));
    if (!change || change.before?.kind === "unsaved") return undefined;
    const id = idOf(change.before);
    return id ? await store.using(() => store.contents.get(id)) : null;
  }
}
