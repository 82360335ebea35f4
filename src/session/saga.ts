import type { Workflow } from "../agent/turn.ts";
import { limitsIn } from "../orchestration/saga/course.ts";
import type { SagaParts } from "../orchestration/saga/parts.ts";
import { progressOf } from "../orchestration/saga/progress.ts";
import { SagaWake } from "../orchestration/saga/wake.ts";
import { fileError } from "../platform/files.ts";
import { type Lock, tryLock } from "../platform/lock.ts";
import { KolkError } from "../protocol/errors.ts";
import { limitOf } from "../providers/limits.ts";
import { parseRule, type Rule } from "../safety/rules.ts";
import { shortHash } from "../store/snapshots/snapshot_store.ts";
import type { SessionInit, SessionServices } from "./parts.ts";
import type { RunningTurn } from "./running_turn.ts";

export interface SagaWiring
  extends
    Pick<SessionServices, "state" | "shell" | "models" | "undo" | "policy" | "scrub" | "files">,
    Pick<SagaParts, "pipeline" | "check" | "locator" | "codeLocator"> {
  bans: Set<Rule>;
  running: RunningTurn;
  isResumed: boolean;
}

/** For a request that has `/saga` in it. */
export function sagaWorkflow({ store, configuration, clock }: SessionInit, wiring: SagaWiring): Workflow {
  const { state, models, undo, bans, running, isResumed } = wiring;
  const parts: SagaParts = {
    ...wiring,
    store,
    clock,
    session: state.id,
    limits: limitsIn(configuration.settings),
    recorder: undo,
    timeline: () => undo.undoStack(),
    forgetChanges: (paths) => running.forgetChanges(paths),
    isLimit: (error) =>
      limitOf(error, { hasAnswered: true, billing: models.current?.billing ?? "local" }, clock.now()) !== undefined,
    async under(text, work) {
      const rule = parseRule(text, "session");
      bans.add(rule);
      return await work().finally(() => bans.delete(rule));
    },
  };
  return async (turn, runner) => {
    // A kept prompt has its piped input in it, so there the word proves nothing.
    if (isResumed && !progressOf(store.facts, state.id, turn.id)) return await runner.run(turn);
    const lock = lockProject(store.locksFolder, configuration.workspace.root);
    try {
      return await new SagaWake(turn, runner, parts).run();
    } finally {
      lock.release();
    }
  };
}

function lockProject(folder: string, root: string): Lock {
  try {
    const lock = tryLock(`${folder}/saga-${shortHash(root)}`);
    if (lock) return lock;
  } catch (error) {
    throw fileError(`take a lock in ${folder}`, error);
  }
  throw new KolkError("Another kolk is at work on this project's saga. Wait for its chapter to end.");
}
