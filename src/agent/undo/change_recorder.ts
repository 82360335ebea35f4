import { tmpdir } from "node:os";
import { isWithin, join, relative } from "../../platform/paths.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { ChangeLog, OpenCommand } from "../../store/change_log.ts";
import { type Change, type Effects, filesIn, idOf, same, UNSAVED } from "../../store/snapshots/change.ts";
import { PREPARED_BYTES } from "../../store/snapshots/limits.ts";
import { LiveFiles } from "../../store/snapshots/live_files.ts";
import type { Snapshot } from "../../store/snapshots/scanner.ts";
import { type Entry, includes, loadTree } from "../../store/snapshots/tree.ts";
import type { RunCall, TrackingContext } from "../../tools/pipeline/pipeline.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { listed, oneLine } from "../../util/text.ts";
import { abortable, within } from "../../util/time.ts";
import { type NoSnapshotConsent, obstacleOf, TURN_OFF } from "./consent.ts";
import { gitPath, gitSettingsOutside } from "./git_folder.ts";
import { addedTo, markNamed, recordedPath, saveNamed } from "./named_paths.ts";
import { ownPaths } from "./project_scope.ts";
import type { ProjectSnapshots } from "./project_snapshots.ts";

export interface RecorderDeps {
  log: ChangeLog;
  project: ProjectSnapshots;
  consent: NoSnapshotConsent;
  /** Whether the user has turned the snapshots around commands off. */
  isOff?: boolean;
  /** Which background jobs are running: none, only older ones, or some that this turn started. */
  jobs(): "none" | "older" | "own";
}

export interface RecordedCall extends TrackingContext {
  turn: string;
  /** The call is the user's own, such as a hook, and runs even if it cannot be undone. */
  isTrusted?: boolean;
}

/** The snapshot after the latest command, with its entry in the log. */
interface LastSeen {
  turn: string;
  root: Entry | undefined;
  entry: number;
  jobs: ReturnType<RecorderDeps["jobs"]>;
}

const NOTHING: Effects = { changes: [], gaps: [] };
const PROGRESS_MS = { first: 1500, later: 5000 };
const HEARTBEAT_MS = 5000;
/** What changed this long after kolk last saw a command may be the user's work. */
const AFTER_KILL_MS = 4 * HEARTBEAT_MS;

/** Records the file changes of calls in one project. A call that cannot be recorded needs the user's consent. */
export class ChangeRecorder {
  #lastSeen: LastSeen | undefined;
  #running = 0;

  constructor(private readonly deps: RecorderDeps) {}

  /** Takes a snapshot that nothing waits for, so that the first command finds little left to save. */
  async prepare(): Promise<void> {
    // The first command meets the same failure, and reports it.
    if (!this.deps.isOff && !this.#running) {
      await this.deps.project.take({ maxBytes: PREPARED_BYTES }).catch(() => {});
    }
  }

  /**
   * Watches the project during work elsewhere, such as in a worktree, whose scripts may reach it. `catchUp` ends this.
   */
  async watch(turn: string): Promise<void> {
    const { log, project } = this.deps;
    if (this.#lastSeen || this.deps.isOff) return;
    const { root } = await project.take();
    this.#lastSeen = { turn, root, entry: log.add(turn, project.places.root, NOTHING), jobs: "none" };
  }

  /** Records a call that changes the files at these real paths. */
  async files(
    call: RecordedCall,
    paths: readonly string[],
    run: RunCall,
    marks?: Partial<Change>,
  ): Promise<ToolOutput> {
    const { log, project: { store, places: { root, home } } } = this.deps;
    if (!paths.length) return await run();
    const subject = `The change to ${listed(paths.map((path) => recordedPath(root, path)))}`;
    const shared = [root, home, tmpdir()];
    const mayEnter = (folder: string): boolean => !shared.some((place) => isWithin(folder, place));
    const saved = await store.saving(() => {
      const changes = saveNamed(root, paths, new LiveFiles(root, store), mayEnter)
        .map((change) => ({ ...change, after: UNSAVED, ...marks }));
      return { changes, entry: log.add(call.turn, root, { changes, gaps: [] }) };
    }).catch(messageOf);
    if (typeof saved === "string") return await this.#runUnsaved(call, subject, saved, run);
    try {
      const unsaved = saved.changes.filter(({ before }) => before?.kind === "unsaved").map(({ path }) => path);
      if (unsaved.length) await this.#ask(call, subject, `kolk cannot save ${listed(unsaved)}`);
    } catch (error) {
      log.remove(saved.entry);
      throw error;
    }
    try {
      return await run();
    } finally {
      // If this fails, the entry from before the call stands.
      await store.saving(() => {
        const disk = new LiveFiles(root, store);
        const touched = [...saved.changes, ...addedTo(root, paths, saved.changes, disk)];
        const made = touched.map((change) => ({ ...change, after: disk.save(change.path) }));
        log.replace(saved.entry, { changes: made.filter(({ before, after }) => !same(before, after)), gaps: [] });
      }).catch(() => {});
    }
  }

  /** Records a call that may change anything. `named` holds the real paths that it is known to write. */
  async command(call: RecordedCall, command: string, named: readonly string[], run: RunCall): Promise<ToolOutput> {
    const { log, project, project: { store, places, places: { root } }, jobs, isOff } = this.deps;
    const subject = `\`${oneLine(command, 80)}\``;
    const withNamed = (before?: Entry): RunCall => () => {
      const isLeftOut = (path: string): boolean =>
        !isWithin(root, path) || (!before || !includes(before, relative(root, path))) &&
          !project.scope.isExcludedByUser(relative(root, path) || ".");
      const isSpared = (path: string): boolean =>
        gitPath(`${path}/`) !== undefined || ownPaths(places).some((place) => isWithin(place, path));
      const paths = [...named.filter((path) => isLeftOut(path) && !isSpared(path)), ...gitSettingsOutside(places)];
      return this.files(call, paths, run, { ignored: true });
    };
    const unsaved = (cause: string): Promise<ToolOutput> => this.#runUnsaved(call, subject, cause, withNamed());
    if (isOff) return await unsaved('"undo" is false in the settings');

    const taken = await store.using(async () => {
      const snapshot = await this.#withProgress(abortable(project.take(), call.signal), call);
      await this.#recordBetweenCommands(snapshot);
      return { snapshot, entry: log.add(call.turn, root, NOTHING, snapshot.id) };
    }).catch((error) => (call.signal.throwIfAborted(), messageOf(error)));
    if (typeof taken === "string") return await unsaved(taken);

    const { snapshot: { root: before }, entry } = taken;
    const heartbeat = setInterval(() => tryOrUndefined(() => log.noteRunning(entry)), HEARTBEAT_MS);
    this.#running++;
    let output: ToolOutput;
    let changed: string[] = [];
    try {
      const obstacle = obstacleOf(taken.snapshot.unsaved);
      if (obstacle && !call.isTrusted) await this.deps.consent.require(subject, obstacle, call);
      output = await withNamed(before)();
    } finally {
      clearInterval(heartbeat);
      const running = jobs();
      // If this fails, the entry stays open, and is completed like that of a kolk that was killed.
      await store.using(async () => {
        const { root: after } = await this.#withProgress(project.take({ like: before }), call);
        const found = await project.compare(before, after);
        const end = this.#record(call.turn, entry, { ...found, changes: markNamed(root, named, found.changes) });
        const own = new Set(log.of(call.turn).changes.map(({ path }) => path));
        changed = filesIn(found.changes.filter(({ path, ignored }) => !ignored && own.has(path)));
        this.#lastSeen = { turn: call.turn, root: after, entry: end, jobs: running };
      }).catch((error) =>
        call.emit("warning", { message: `Cannot tell what ${subject} changed: ${messageOf(error)}` })
      );
      this.#running--;
    }
    return { ...output, changed: changed.map((path) => join(places.root, path)) };
  }

  /** Records what has changed since the latest command. With `keepWatching`, the next command looks again. */
  async catchUp(keepWatching: boolean): Promise<void> {
    const { project, log, jobs } = this.deps;
    const last = this.#lastSeen;
    if (!last) return;
    await project.store.using(async () => {
      const snapshot = await project.take({ like: last.root });
      await this.#recordBetweenCommands(snapshot);
      if (!keepWatching || jobs() === "none") return;
      const entry = log.add(last.turn, project.places.root, NOTHING);
      this.#lastSeen = { turn: last.turn, root: snapshot.root, entry, jobs: "older" };
    });
  }

  /** Works out what a command changed if kolk was killed while it ran. */
  async complete({ id, owner, tree, seenAt }: OpenCommand): Promise<void> {
    const { project, project: { store, places: { root } }, log } = this.deps;
    await store.using(async () => {
      const before = tryOrUndefined(() => loadTree(tree, store.contents));
      if (!before) return log.expireCommand(id);
      const found = await project.compare(before, (await project.take({ like: before })).root);
      const disk = new LiveFiles(root, store);
      const isLater = ({ path, after }: Change): boolean =>
        idOf(after) !== undefined && (disk.info(path)?.ctime?.getTime() ?? 0) > seenAt + AFTER_KILL_MS;
      // With an unknown `after`, an undo asks about the file, as for any that the user has changed.
      const changes = found.changes.map((change) => isLater(change) ? { ...change, after: UNSAVED } : change);
      this.#record(owner, id, { ...found, changes });
    });
  }

  /** Completes a command's entry, and returns the entry that now ends its part of the log. */
  #record(turn: string, entry: number, found: Effects): number {
    const { log, project: { places: { root } } } = this.deps;
    const recorded = log.since(entry, root);
    const { early, late } = unrecorded(found.changes, recorded);
    const isContested = new Set(recorded.map(({ path }) => path));
    const { first = [], last = [] } = Object.groupBy(early, ({ path }) => isContested.has(path) ? "first" : "last");
    // The rest goes to the end of the log, where a command of another session that is still running finds it.
    const end = log.add(turn, root, { ...found, changes: [...last, ...late] });
    if (first.length) log.replace(entry, { changes: first, gaps: [] });
    else log.remove(entry);
    return end;
  }

  /** Between two commands, files are changed by the turn's background jobs, if it has any, and else by the user. */
  async #recordBetweenCommands(now: Snapshot): Promise<void> {
    const { log, project, project: { places: { root } } } = this.deps;
    const last = this.#lastSeen;
    this.#lastSeen = undefined;
    if (!last || this.#running || last.root === now.root) return;
    const found = await project.compare(last.root, now.root);
    const { early, late } = unrecorded(found.changes, log.since(last.entry, root));
    if (last.jobs === "own") {
      const earlier = log.entry(last.entry);
      log.replace(last.entry, { ...earlier, changes: [...earlier.changes, ...early] });
      log.add(last.turn, root, { ...found, changes: late });
      return;
    }
    const isOverwritten = ({ before, after, ignored }: Change): boolean =>
      idOf(before) !== undefined && idOf(before) !== idOf(after) && (!ignored || last.jobs !== "none" || !after);
    const concurrent = [...early, ...late].filter(isOverwritten);
    if (concurrent.length) log.add(last.turn, root, { ...NOTHING, concurrent });
  }

  async #withProgress(taking: Promise<Snapshot>, { emit }: TrackingContext): Promise<Snapshot> {
    const { project } = this.deps;
    for (let wait = PROGRESS_MS.first;; wait = PROGRESS_MS.later) {
      const snapshot = await within(wait, taking);
      if (snapshot) return snapshot;
      emit("notice", { message: `Saving a snapshot for /undo${project.progress && `: ${project.progress}`}.` });
    }
  }

  async #runUnsaved(call: RecordedCall, subject: string, failure: string, run: RunCall): Promise<ToolOutput> {
    const { log, project: { places: { root } } } = this.deps;
    const cause = oneLine(failure, 300).replace(/^Cannot/, "kolk cannot").replace(/\.$/, "");
    await this.#ask(call, subject, cause);
    log.add(call.turn, root, { changes: [], gaps: [`${subject} cannot be undone, because ${cause}.`], lost: true });
    return await run();
  }

  async #ask(call: RecordedCall, subject: string, cause: string): Promise<void> {
    if (!call.isTrusted && !this.deps.isOff) {
      await this.deps.consent.require(subject, { cause, remedy: TURN_OFF }, call);
    }
  }
}

/**
 * Subtracts what other calls have recorded from the changes between two snapshots. What remains of a file's change
 * happened either before those calls or after them.
 */
function unrecorded(found: readonly Change[], recorded: readonly Change[]): Record<"early" | "late", Change[]> {
  const byPath = Map.groupBy(recorded, ({ path }) => path);
  const early: Change[] = [];
  const late: Change[] = [];
  for (const change of found) {
    const others = byPath.get(change.path);
    const [first, last] = [others?.[0], others?.at(-1)];
    early.push(first ? { ...change, after: first.before } : change);
    if (last) late.push({ ...change, before: last.after });
  }
  const isChange = ({ before, after }: Change): boolean => !same(before, after);
  return { early: early.filter(isChange), late: late.filter(isChange) };
}
