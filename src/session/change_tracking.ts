import type { History } from "../agent/history.ts";
import type { ChangeTracker, TurnChangeTracker } from "../agent/undo/change_tracker.ts";
import type { RestoreReport } from "../agent/undo/file_restorer.ts";
import type { UndoServices } from "../agent/undo/services.ts";
import type { UndoStack } from "../agent/undo/undo_stack.ts";
import type { Settings } from "../config/schema.ts";
import type { Git } from "../platform/git.ts";
import { messageOf } from "../protocol/errors.ts";
import type { Emit } from "../protocol/events.ts";
import type { Access, PolicyPaths } from "../safety/policy.ts";
import type { TurnFlags } from "../store/checkpoints.ts";
import type { Change } from "../store/snapshots/change.ts";
import type { Store } from "../store/store.ts";
import type { RunCall, TrackingContext } from "../tools/pipeline/pipeline.ts";
import type { Shell } from "../tools/shell/shell.ts";
import type { ToolOutput } from "../tools/tool.ts";
import { startTimer } from "../util/time.ts";

export interface UndoTrackerDeps {
  store: Store;
  sessionId: string;
  places: PolicyPaths;
  history: History;
  shell: Shell;
  git: Git;
  settings: Pick<Settings, "undo">;
  /** Updates `places` if the project has been renamed. */
  workingDirectory: { update(): void };
  warn(message: string): void;
}

interface OpenTurn {
  id: string;
  head: number | null | undefined;
  announced: boolean;
  /** The ids of the background jobs from before it. */
  olderJobs: ReadonlySet<string>;
}

/** By then the first request is on its way, and kolk has nothing else to do. */
const PREPARE_AFTER_MS = 500;

/** Records a session's file changes for /undo. The snapshot code is loaded only when it is needed. */
export class SessionChangeTracker implements ChangeTracker {
  #turn: OpenTurn | undefined;
  #stopTimer: (() => void) | undefined;
  #services: Promise<UndoServices> | undefined;

  constructor(private readonly deps: UndoTrackerDeps) {}

  /** Without a `prompt`, this continues an earlier turn. */
  async beginTurn(id: string, prompt: string | undefined, mayChange: boolean, manner?: TurnFlags): Promise<void> {
    const { store, sessionId: session, history, shell } = this.deps;
    await this.#recover();
    if (store.changes.journaled("restore", session).length) {
      this.#report("Finished an interrupted restore.", await (await this.services()).restorer.finish("restore", true));
    }
    if (prompt !== undefined) store.checkpoints.begin(session, id, prompt, history.head, manner);
    const head = prompt === undefined ? undefined : history.head;
    this.#turn = { id, head, announced: false, olderJobs: new Set(shell.jobs.keys()) };
    if (!mayChange) return;
    this.#stopTimer = startTimer(
      PREPARE_AFTER_MS,
      () => void this.services().then(({ recorder }) => recorder.prepare()),
    );
  }

  /** Never throws. */
  async endTurn(): Promise<void> {
    const { store, sessionId: session, history, warn } = this.deps;
    const turn = this.#turn;
    this.#stopTimer?.();
    try {
      await (await this.#services)?.recorder.catchUp(true);
      if (turn && !turn.announced && turn.head === history.head) store.checkpoints.discard(session, turn.id);
    } catch (error) {
      warn(`Cannot record the end of the turn: ${messageOf(error)}`);
    }
    this.#turn = undefined;
  }

  async track(access: Access, setting: TrackingContext, run: RunCall): Promise<ToolOutput> {
    if (!this.#turn || access.kind === "none" || access.kind === "read" || access.kind === "network") {
      return await run();
    }
    if (access.kind === "command") {
      const { onlyReads } = await import("../safety/shell/read_only.ts");
      if (onlyReads(access.command, this.deps.places)) return await run();
    }
    const tracker = await this.#tracker();
    this.#announce(setting.emit);
    return await tracker.track(access, setting, run);
  }

  async trackHooks(files: readonly string[], signal: AbortSignal, run: () => Promise<void>): Promise<string[]> {
    if (!this.#turn?.announced) return await run().then(() => []);
    return await (await this.#tracker()).trackHooks(files, signal, run);
  }

  changes(): Change[] {
    return this.#turn ? this.deps.store.changes.of(this.#turn.id).changes : [];
  }

  async rollBack(changes: Change[]): Promise<RestoreReport> {
    return await (await this.#tracker()).rollBack(changes);
  }

  async without<T>(changes: Change[], run: () => Promise<T>): Promise<T> {
    return await (await this.#tracker()).without(changes, run);
  }

  async original(path: string, earlier?: Change[]): Promise<Uint8Array | null | undefined> {
    return await (await this.#tracker()).original(path, earlier);
  }

  /** Keeps the earlier version of whatever changes in the project during the rest of the turn. */
  async watch(): Promise<void> {
    if (this.#turn) await (await this.services()).recorder.watch(this.#turn.id);
  }

  /** Applies a task's changes to the project as part of the turn. Returns the paths that prevented it, if any. */
  async applyChanges(changes: Change[], emit: Emit): Promise<string[]> {
    const [{ restorer }, { turn }] = await Promise.all([this.services(), this.#tracker()]);
    if (!changes.length) return [];
    this.#announce(emit);
    return restorer.apply(turn, changes);
  }

  async undoStack(): Promise<UndoStack> {
    const [{ UndoStack }, { project, recorder }] = await Promise.all([
      import("../agent/undo/undo_stack.ts"),
      this.services(),
    ]);
    await project.store.using(async () => {
      if (this.#turn) return;
      await this.#recover();
      await recorder.catchUp(false);
    });
    const { store, sessionId: session, places, history } = this.deps;
    return new UndoStack({ store, session, places, history, snapshots: project.store });
  }

  services(): Promise<UndoServices> {
    const { store, sessionId: session, places, git, warn, shell, workingDirectory, settings: { undo } } = this.deps;
    const followMove = (): void => workingDirectory.update();
    const jobs = (): "none" | "older" | "own" => {
      const running = [...shell.jobs].filter(([, { running }]) => running);
      return running.some(([id]) => this.#turn?.olderJobs.has(id) === false)
        ? "own"
        : running.length
        ? "older"
        : "none";
    };
    return this.#services ??= import("../agent/undo/services.ts")
      .then(({ openUndo }) => openUndo({ store, session, places, git, warn, followMove, jobs, undo }));
  }

  async close(): Promise<void> {
    const { store, warn } = this.deps;
    if (!this.#services) return;
    try {
      const [{ closeUndo }, services] = await Promise.all([import("../agent/undo/services.ts"), this.#services]);
      await closeUndo(services, store.now());
    } catch (error) {
      warn(`Could not clean up the snapshots: ${messageOf(error)}`);
    }
  }

  /** Completes the record of a turn during which kolk was killed, and what that turn was doing to files. */
  async #recover(): Promise<void> {
    const { store: { changes }, sessionId: session } = this.deps;
    const commands = changes.interruptedIn(session);
    if (!commands.length && !changes.journaled("turn", session).length) return;
    const { recorder, restorer } = await this.services();
    for (const command of commands) await recorder.complete(command);
    this.#report("Finished a change to files that was interrupted.", await restorer.finish("turn", true));
  }

  #report(heading: string, report: RestoreReport | undefined): void {
    if (!report) return;
    const kept = report.rescue ? [`What was replaced is kept in ${report.rescue}`] : [];
    this.deps.warn([heading, ...report.failures, ...kept].join(" "));
  }

  #announce(emit: Emit): void {
    if (!this.#turn || this.#turn.announced) return;
    this.#turn.announced = true;
    emit("checkpoint.created", { id: this.#turn.id });
  }

  async #tracker(): Promise<TurnChangeTracker> {
    const turn = this.#turn?.id ?? "";
    const [{ TurnChangeTracker }, services] = await Promise.all([
      import("../agent/undo/change_tracker.ts"),
      this.services(),
    ]);
    return new TurnChangeTracker(turn, services);
  }
}
