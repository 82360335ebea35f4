import type { Checkpoint } from "../../store/checkpoints.ts";
import { type Change, type Effects, filesIn, isOfFile, net } from "../../store/snapshots/change.ts";
import type { ContentStore } from "../../store/snapshots/contents.ts";
import { randomId } from "../../util/ids.ts";
import { listed } from "../../util/text.ts";
import type { History } from "../history.ts";
import { FileRestorer, type OnConflict, type RestorerDeps, type RestoreReport } from "./file_restorer.ts";

export interface UndoReport extends RestoreReport {
  /** The prompts of the affected turns. */
  prompts: string[];
  /** How many memories were removed or restored with them. */
  memories: number;
}

export interface UndoStackOptions extends RestorerDeps {
  history: History;
}

const NOTHING: Effects = { changes: [], gaps: [] };

/** Undoes and redoes a session's turns, both their file changes and their messages. */
export class UndoStack {
  readonly #restorer: FileRestorer;

  constructor(private readonly deps: UndoStackOptions) {
    this.#restorer = new FileRestorer(deps);
  }

  /** Returns the effects of the last `count` turns that have not been undone, oldest first. */
  effects(count = Infinity): Effects {
    const { store, session } = this.deps;
    const turns = store.checkpoints.active(session).slice(0, count).reverse().map((turn) => this.#effectsOf(turn));
    return { changes: turns.flatMap(({ changes }) => changes), gaps: [...new Set(turns.flatMap(({ gaps }) => gaps))] };
  }

  get contents(): ContentStore {
    return this.deps.snapshots.contents;
  }

  undo(count: number, onConflict: OnConflict): Promise<UndoReport> {
    const { store, session, history } = this.deps;
    const turns = store.checkpoints.active(session).slice(0, count);
    return this.#restore(turns, turns.map((turn) => this.#effectsOf(turn)), onConflict, (steps) => {
      for (const [index, turn] of turns.entries()) {
        this.#noteReversal(turn, steps[index] ?? [], "undone");
        history.moveTo(turn.head);
      }
      return turns.reduce((sum, { turn }) => sum + store.memories.undo(turn), 0);
    });
  }

  /** Reverts only files, and counts only the turns that changed some, or may have. */
  rewind(count: number, onConflict: OnConflict): Promise<UndoReport> {
    const { store, session, history } = this.deps;
    const turns = store.checkpoints.active(session).filter((turn) => {
      const { changes, lost } = this.#effectsOf(turn);
      return lost || changes.some((change) => isOfFile(change) || !change.ignored || !change.after);
    }).slice(0, count);
    return this.#restore(turns, turns.map((turn) => this.#effectsOf(turn)), onConflict, (steps) => {
      turns.forEach((turn, index) => this.#noteReversal(turn, steps[index] ?? [], "rewound"));
      const paths = filesIn(net(steps.flat()));
      // The model would otherwise build on changes that are gone.
      if (paths.length) {
        history.appendNote(`I have reverted your latest changes to these files: ${listed(paths, 20)}.`);
      }
      return 0;
    });
  }

  redo(count: number, onConflict: OnConflict): Promise<UndoReport> {
    const { store, session, history } = this.deps;
    const reversals = store.checkpoints.reversals(session).slice(0, count);
    const turns = reversals.flatMap(({ checkpoint }) => store.checkpoints.get(checkpoint) ?? []);
    return this.#restore(turns, reversals.map(({ owner }) => store.changes.of(owner)), onConflict, () => {
      const undone = turns.filter(({ state }) => state === "undone");
      for (const reversal of reversals) {
        store.checkpoints.redo(reversal);
        store.changes.forget(reversal.owner);
        history.moveTo(reversal.head);
      }
      return [...new Set(undone.map(({ turn }) => turn))].reduce(
        (sum, turn) => sum + store.memories.redo(turn),
        0,
      );
    });
  }

  /** Reverts part of the running turn, as a further step of that turn. */
  rollBack(turn: string, effects: Effects): Promise<RestoreReport> {
    return this.#restorer.rollBack(turn, effects);
  }

  /** Swaps a retry with the turn that it replaced. Returns undefined if the session is at neither. */
  async unshelve(onConflict: OnConflict): Promise<UndoReport | undefined> {
    const { store: { checkpoints }, session, history } = this.deps;
    const shelved = checkpoints.shelved(session);
    const isReplaced = history.head !== shelved?.head;
    if (!shelved || (isReplaced && checkpoints.active(session)[0]?.head !== shelved.head)) return undefined;
    const back = isReplaced ? await this.undo(1, onConflict) : undefined;
    if (back?.isUnfinished) return back;
    checkpoints.unshelve(session);
    const forth = await this.redo(1, onConflict);
    return !back ? forth : {
      ...forth,
      restored: net([...back.restored, ...forth.restored]),
      kept: [...new Set([...back.kept, ...forth.kept])],
      gaps: [...new Set([...back.gaps, ...forth.gaps])],
      failures: [...back.failures, ...forth.failures],
      lost: back.lost || forth.lost,
      rescue: [back.rescue, forth.rescue].filter(Boolean).join(" and ") || undefined,
    };
  }

  /** Finishes a restore that a crash or a failure interrupted. Returns undefined if there is none. */
  finish(giveUp: boolean): Promise<RestoreReport | undefined> {
    return this.#restorer.finish("restore", giveUp);
  }

  /** `move` runs before any file is touched, and returns the number of memories that it changed. */
  async #restore(
    turns: Checkpoint[],
    effects: Effects[],
    onConflict: OnConflict,
    move: (steps: Change[][]) => number,
  ): Promise<UndoReport> {
    let memories = 0;
    const report = await this.#restorer.revert(effects, onConflict, "restore", (steps) => memories = move(steps));
    return { ...report, memories, prompts: [...new Map(turns.map(({ id, prompt }) => [id, prompt])).values()] };
  }

  #noteReversal({ id, state }: Checkpoint, changes: Change[], to: Checkpoint["state"]): void {
    const { store, session, history } = this.deps;
    const owner = randomId(12);
    store.changes.add(owner, "", { changes, gaps: [] });
    store.checkpoints.undo(session, { owner, checkpoint: id, state, head: history.head }, to);
  }

  #effectsOf({ turn, state }: Checkpoint): Effects {
    return state === "done" ? this.deps.store.changes.of(turn) : NOTHING;
  }
}
