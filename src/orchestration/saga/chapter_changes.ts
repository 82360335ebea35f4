import type { Turn } from "../../agent/turn.ts";
import type { RestoreReport } from "../../agent/undo/file_restorer.ts";
import { type Effects, filesIn, net } from "../../store/snapshots/change.ts";
import { listed } from "../../util/text.ts";
import type { Chapter } from "./progress.ts";
import type { SagaRepository } from "./repository.ts";
import type { SagaServices } from "./services.ts";

const MAX_NAMED = 10;

/** Reads and reverts the file changes that one chapter made during the turn. */
export class ChapterChanges {
  constructor(
    private readonly turn: Turn,
    private readonly services: SagaServices,
    private readonly chapter: Chapter,
  ) {}

  get effects(): Effects {
    const effects = this.services.store.changes.of(this.turn.id);
    return { ...effects, changes: effects.changes.slice(this.chapter.mark) };
  }

  get files(): string[] {
    return filesIn(net(this.effects.changes).filter(({ ignored }) => !ignored));
  }

  async rollBack(): Promise<string[]> {
    const { effects } = this;
    const { paths, sentences } = describeRollback(await this.#revert(effects));
    if (paths.length) this.turn.history.appendNote(revertedNote(paths));
    return sentences;
  }

  /** Reverts one file that the model must not change. */
  async restore(path: string): Promise<void> {
    const changes = this.effects.changes.filter((change) => change.path === path);
    if (net(changes).length) await this.#revert({ changes, gaps: [] });
  }

  /** Returns the commits made during the chapter, and records them so that `/undo` mentions them. */
  async recordCommits(repository: SagaRepository): Promise<string[]> {
    const { store, resolver: { workspace } } = this.services;
    const commits = await repository.commitsSince(this.chapter.head);
    const gaps = commits.slice(-MAX_NAMED).map((commit) =>
      `The commit ${commit.replace(" ", ' "')}" was not undone. 'git reset ${commit.split(" ")[0]}~' ` +
      "removes it and all later commits without changing any files."
    );
    if (gaps.length) store.changes.add(this.turn.id, workspace.root, { changes: [], gaps });
    return commits;
  }

  async #revert(effects: Effects): Promise<RestoreReport> {
    const report = await (await this.services.undo.undoStack()).rollBack(this.turn.id, effects);
    const paths = effects.changes.map(({ path }) => path);
    this.turn.state.forgetChanges(paths.filter((path) => !report.kept.includes(path) && !report.failures.length));
    return report;
  }
}

/** Returns the restored files, and sentences on what was and was not restored. */
export function describeRollback(
  { restored, kept, failures, rescue, lost, gaps }: RestoreReport,
): { paths: string[]; sentences: string[] } {
  const paths = filesIn(restored).filter((path) => !kept.includes(path));
  const sentences = [
    ...paths.length ? [`Rolled back: ${listed(paths)}.`] : [],
    ...kept.length ? [`Not rolled back, because they were also changed outside the chapter: ${listed(kept)}.`] : [],
    ...failures,
    ...lost ? gaps : [],
    ...rescue ? [`Removed or overwritten files were saved in ${rescue}.`] : [],
  ];
  return { paths, sentences };
}

/** Without this note, the model would build on changes that are gone. */
export function revertedNote(paths: readonly string[]): string {
  return `That step was reverted in these files: ${listed(paths, 20)}.`;
}
