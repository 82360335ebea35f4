import { randomId } from "../../protocol/ids.ts";
import { listed } from "../../protocol/text.ts";
import type { Checkpoint } from "../../store/checkpoints.ts";
import { type Change, type Effects, filesIn, HARM, net } from "../../store/snapshots/change.ts";
import { Disk } from "../../store/snapshots/disk.ts";
import { REPLACED_FILE } from "../../store/snapshots/limits.ts";
import { rescueCopies } from "../../store/snapshots/rescue.ts";
import { restore } from "../../store/snapshots/restore.ts";
import { reverse } from "../../store/snapshots/reversal.ts";
import type { Vault } from "../../store/snapshots/vault.ts";
import type { Store } from "../../store/store.ts";
import type { History } from "../history.ts";

/** Decides on files that somebody else has changed too. It throws to change nothing at all. */
export type Settle = (conflicts: string[]) => Promise<"keep" | "overwrite">;

export interface Journey {
  /** The turns that it went over. */
  prompts: string[];
  restored: Change[];
  kept: string[];
  /** How many memories came or went with them. */
  memories?: number;
  gaps: string[];
  failures: string[];
  /** The folder with copies of what it replaced, where that may be nowhere else. */
  rescue?: string;
}

export interface TimelineParts {
  store: Store;
  vault: Vault;
  session: string;
  root: string;
  history: History;
}

const NOTHING: Effects = { changes: [], gaps: [] };

/** Moves a session's files and conversation back and forth over its turns. */
export class Timeline {
  constructor(private readonly parts: TimelineParts) {}

  /** What the last `count` turns that still stand did, the oldest first. */
  effects(count = Infinity): Effects {
    const { store, session } = this.parts;
    const turns = store.checkpoints.standing(session).slice(0, count).reverse().map((turn) => this.#effectsOf(turn));
    return { changes: turns.flatMap(({ changes }) => changes), gaps: [...new Set(turns.flatMap(({ gaps }) => gaps))] };
  }

  content(id: string): Uint8Array {
    return this.parts.vault.objects.get(id);
  }

  undo(count: number, settle: Settle): Promise<Journey> {
    const { store, session, history } = this.parts;
    const turns = store.checkpoints.standing(session).slice(0, count);
    return this.#travel(turns, turns.map((turn) => this.#effectsOf(turn)), settle, (steps) => {
      for (const [index, turn] of turns.entries()) {
        this.#noteReversal(turn, steps[index] ?? [], "undone");
        history.moveTo(turn.head);
      }
      return turns.reduce((sum, { turn }) => sum + store.memories.takeBack(turn), 0);
    });
  }

  /** Goes by the turns that changed files, or may have. */
  rewind(count: number, settle: Settle): Promise<Journey> {
    const { store, session, history } = this.parts;
    const turns = store.checkpoints.standing(session).filter((turn) => {
      const { changes, harm } = this.#effectsOf(turn);
      return changes.length || harm;
    }).slice(0, count);
    return this.#travel(turns, turns.map((turn) => this.#effectsOf(turn)), settle, (steps) => {
      turns.forEach((turn, index) => this.#noteReversal(turn, steps[index] ?? [], "rewound"));
      const paths = filesIn(net(steps.flat()));
      // The model would otherwise build on changes that are gone.
      if (paths.length) history.tell(`I have taken back your latest changes to these files: ${listed(paths, 20)}.`);
      return 0;
    });
  }

  redo(count: number, settle: Settle): Promise<Journey> {
    const { store, session, history } = this.parts;
    const reversals = store.checkpoints.reversals(session).slice(0, count);
    const turns = reversals.flatMap(({ checkpoint }) => store.checkpoints.get(checkpoint) ?? []);
    return this.#travel(turns, reversals.map(({ owner }) => store.changes.of(owner)), settle, () => {
      const undone = turns.filter(({ state }) => state === "undone");
      for (const reversal of reversals) {
        store.checkpoints.redo(reversal);
        store.changes.forget(reversal.owner);
        history.moveTo(reversal.head);
      }
      return [...new Set(undone.map(({ turn }) => turn))].reduce(
        (sum, turn) => sum + store.memories.bringBack(turn),
        0,
      );
    });
  }

  /** Takes back a part of the running turn, as a further step of that turn. What others have changed since stays. */
  rollBack(turn: string, effects: Effects): Promise<Journey> {
    const { store, root } = this.parts;
    return this.#travel([], [effects], () => Promise.resolve("keep"), (steps) => {
      store.changes.add(turn, root, { changes: steps.flat(), gaps: [] });
      return 0;
    });
  }

  /** Exchanges a retry for the turn that it replaced. Undefined where the session is at neither. */
  async unshelve(settle: Settle): Promise<Journey | undefined> {
    const { store: { checkpoints }, session, history } = this.parts;
    const shelved = checkpoints.shelved(session);
    const isReplaced = history.head !== shelved?.head;
    if (!shelved || (isReplaced && checkpoints.standing(session)[0]?.head !== shelved.head)) return undefined;
    const back = isReplaced ? await this.undo(1, settle) : undefined;
    checkpoints.unshelve(session);
    const forth = await this.redo(1, settle);
    return !back ? forth : {
      ...forth,
      restored: net([...back.restored, ...forth.restored]),
      kept: [...new Set([...back.kept, ...forth.kept])],
      gaps: [...new Set([...back.gaps, ...forth.gaps])],
      failures: [...back.failures, ...forth.failures],
      rescue: back.rescue ?? forth.rescue,
    };
  }

  /** Carries out the restore that is on record, if there is one. After a crash, that is the rest of it. */
  finish(): Promise<Pick<Journey, "restored" | "failures">> {
    const { store, vault, session, root } = this.parts;
    return vault.using(() => {
      const { changes } = store.changes.unfinished(session);
      const failures = restore(root, changes, vault.objects);
      store.changes.finish(session);
      return { restored: changes.filter(({ path }) => !failures.has(path)), failures: [...failures.values()] };
    });
  }

  /**
   * The whole move is on record before any file is touched, and so is every version that it replaces.
   * `move` gives the number of memories that it changed.
   */
  #travel(
    turns: Checkpoint[],
    effects: Effects[],
    settle: Settle,
    move: (steps: Change[][]) => number,
  ): Promise<Journey> {
    const { store, vault, session, root } = this.parts;
    const lists = effects.map(({ changes }) => changes);
    const plan = (overwrite: boolean): ReturnType<typeof reverse> => {
      const disk = new Disk(root, vault.objects);
      return reverse(lists, (path) => disk.save(path, REPLACED_FILE), overwrite);
    };
    return vault.using(async () => {
      const first = plan(false);
      const overwrite = first.conflicts.length > 0 && await settle(first.conflicts) === "overwrite";
      // Files may have changed again while the question was open.
      const { steps, conflicts, unsaved } = first.conflicts.length ? plan(overwrite) : first;
      const changes = net(steps.flat());
      // What a turn made of something unsaved, such as an archive of it, may be all that is left of that.
      const mayBeLast = effects.some(({ harm }) => harm === HARM.destroyed);
      const precious = changes.filter(({ path, after }) =>
        (mayBeLast && !after) || (overwrite && conflicts.includes(path))
      );
      const rescue = rescueCopies(precious, vault);
      const memories = store.db.transaction(() => {
        store.changes.start(session, changes);
        return move(steps);
      });
      const left = unsaved.length ? [`Left in place, because it cannot be saved first: ${listed(unsaved)}.`] : [];
      return {
        prompts: [...new Map(turns.map(({ id, prompt }) => [id, prompt])).values()],
        rescue,
        memories,
        kept: overwrite ? [] : conflicts,
        gaps: [...new Set([...left, ...effects.flatMap(({ gaps }) => gaps)])],
        ...await this.finish(),
      };
    });
  }

  #noteReversal({ id, state }: Checkpoint, changes: Change[], to: Checkpoint["state"]): void {
    const { store, session, history } = this.parts;
    const owner = randomId(12);
    store.changes.add(owner, "", { changes, gaps: [] });
    store.checkpoints.takeBack(session, { owner, checkpoint: id, state, head: history.head }, to);
  }

  #effectsOf({ turn, state }: Checkpoint): Effects {
    return state === "done" ? this.parts.store.changes.of(turn) : NOTHING;
  }
}
