import type { Settings } from "../../config/schema.ts";
import type { Git } from "../../platform/git.ts";
import type { PolicyPaths } from "../../safety/policy.ts";
import { isPruningDue, prune } from "../../store/snapshots/prune.ts";
import { SnapshotStore } from "../../store/snapshots/snapshot_store.ts";
import type { Store } from "../../store/store.ts";
import { ChangeRecorder, type RecorderDeps } from "./change_recorder.ts";
import type { TurnTrackerDeps } from "./change_tracker.ts";
import { NoSnapshotConsent } from "./consent.ts";
import { FileRestorer } from "./file_restorer.ts";
import { ProjectSnapshots } from "./project_snapshots.ts";

export interface UndoSetup extends Pick<RecorderDeps, "jobs"> {
  store: Store;
  session: string;
  places: PolicyPaths;
  git: Git;
  undo: Settings["undo"];
  followMove?(): void;
  warn(message: string): void;
}

/** The objects that record and restore the files of one project or worktree. */
export interface UndoServices extends TurnTrackerDeps {
  /** Returns the services for a worktree. They share the store, and keep their own records under `owner`. */
  inWorktree(places: PolicyPaths, git: Git, owner: string): UndoServices;
}

export function openUndo(setup: UndoSetup): UndoServices {
  const { store, places, undo, warn } = setup;
  const snapshots = new SnapshotStore(places.kolkHome, store.db.path);
  const consent = new NoSnapshotConsent();
  const exclude = typeof undo === "object" ? undo.exclude : undefined;
  const servicesIn = (places: PolicyPaths, git: Git, session: string, temporary: boolean): UndoServices => {
    const project = new ProjectSnapshots(snapshots, places, git, { exclude, temporary, followMove: setup.followMove });
    const log = store.changes;
    const jobs = temporary ? (): "none" => "none" : setup.jobs;
    return {
      log,
      project,
      warn,
      recorder: new ChangeRecorder({ log, project, consent, jobs, isOff: undo === false && !temporary }),
      restorer: new FileRestorer({ store, snapshots, session, places }),
      inWorktree: (places, git, owner) => servicesIn(places, git, owner, true),
    };
  };
  return servicesIn(places, setup.git, setup.session, false);
}

export async function closeUndo({ project, recorder, log }: UndoServices, now: number): Promise<void> {
  try {
    await recorder.catchUp(false).finally(() => project.close());
    if (project.store.isOpen && isPruningDue(project.store, now)) prune(project.store, log, now);
  } finally {
    project.store.close();
  }
}
