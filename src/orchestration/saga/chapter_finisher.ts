import type { Turn } from "../../agent/turn.ts";
import type { TurnResult } from "../../agent/turn_state.ts";
import { messageOf } from "../../protocol/errors.ts";
import { listed, oneLine } from "../../util/text.ts";
import { ChapterChanges } from "./chapter_changes.ts";
import { type CommitOrder, Committer } from "./commit.ts";
import type { CommitCheck } from "./commit_check.ts";
import type { Entry } from "./document.ts";
import type { SagaServices } from "./services.ts";
import type { Chapter } from "./progress.ts";
import type { Repository } from "./repository.ts";
import type { Work } from "./staging.ts";

/** What became of a chapter. */
export interface Closed extends Pick<Entry, "outcome" | "detail"> {
  status: TurnResult["status"];
  report: string;
}

const UNRECORDED = "kolk could not record all that its commands changed.";

/** Ends a chapter: with a commit, or by taking it back. */
export class ChapterFinisher {
  readonly record: ChapterChanges;

  constructor(
    private readonly turn: Turn,
    private readonly services: SagaServices,
    private readonly repository: Repository,
    private readonly chapter: Chapter,
    private readonly number: number,
  ) {
    this.record = new ChapterChanges(turn, services, chapter);
  }

  /** For a green chapter. Its work is never thrown away, whatever becomes of the commit. */
  async commit(byProducts: () => string[], check: CommitCheck, journal: CommitOrder["journal"]): Promise<Closed> {
    const { turn, services, repository, record, number, chapter: { title } } = this;
    const timeline = await services.undo.undoStack();
    const content = (id: string): Iterable<Uint8Array> => timeline.contents.read(id);
    const work = (): Work => ({ changes: record.effects.changes, byProducts: byProducts(), content });
    const made = record.effects.lost
      ? UNRECORDED
      : await new Committer(turn, services, repository).commit({ title, number, work, check, journal }).catch(
        messageOf,
      );
    const commits = await record.noteCommits(repository);
    if (typeof made === "object") {
      const report = [`Chapter ${number} is green and committed: ${commits.at(-1)}`, ...made.notes].join("\n");
      return { status: "ok", outcome: "committed", detail: listed(made.paths), report };
    }
    const incidental = new Set(byProducts());
    const files = listed(record.files.filter((path) => !incidental.has(path)));
    const why = made ?? "It changed nothing that git would take.";
    const report = `Chapter ${number} is green, but not committed. ${why} Its changes are still in ${files}: ` +
      "commit them yourself, or take them back with /undo.";
    return { status: "failed", outcome: "uncommitted", detail: files, report };
  }

  /** `why` is in whole sentences, and `evidence` goes into the log alone. */
  async abandon(outcome: Closed["outcome"], status: Closed["status"], why: string, evidence = ""): Promise<Closed> {
    const restored = await this.record.rollBack();
    const commits = await this.record.noteCommits(this.repository);
    const left = commits.length ? `These commits were made meanwhile, and stay: ${listed(commits)}.` : "";
    const report = [`Chapter ${this.number} is not committed.`, why, ...restored, left].filter(Boolean).join(" ");
    return { status, outcome, detail: oneLine(`${why} ${evidence}`, 300), report };
  }
}
