import type { Turn, TurnEnd } from "../../agent/runner.ts";
import { messageOf } from "../../protocol/errors.ts";
import { listed, oneLine } from "../../protocol/text.ts";
import { ChapterRecord } from "./chapter_record.ts";
import { Committer } from "./commit.ts";
import type { Entry } from "./document.ts";
import type { SagaParts } from "./parts.ts";
import type { Chapter } from "./progress.ts";
import type { Repository } from "./repository.ts";

/** What became of a chapter. */
export interface Closed extends Pick<Entry, "outcome" | "detail"> {
  status: TurnEnd["status"];
  report: string;
}

const UNRECORDED = "kolk could not record all that its commands changed.";

/** Ends a chapter: with a commit, or by taking it back. */
export class Closing {
  readonly record: ChapterRecord;

  constructor(
    private readonly turn: Turn,
    private readonly parts: SagaParts,
    private readonly repository: Repository,
    private readonly chapter: Chapter,
    private readonly number: number,
  ) {
    this.record = new ChapterRecord(turn, parts, chapter);
  }

  /** For a green chapter. Its work is never thrown away, whatever becomes of the commit. */
  async commit(byProducts: readonly string[]): Promise<Closed> {
    const { turn, parts, repository, record, number } = this;
    const { changes, lost } = record.effects;
    const timeline = await parts.timeline();
    const work = { changes, byProducts, content: (id: string): Uint8Array => timeline.contents.get(id) };
    const made = lost
      ? UNRECORDED
      : await new Committer(turn, parts, repository).commit(work, this.chapter.title, number).catch(messageOf);
    const commits = await record.noteCommits(repository);
    const files = listed(record.files.filter((path) => !byProducts.includes(path)));
    if (typeof made !== "string" && commits.length) {
      const report = `Chapter ${number} is green and committed: ${commits.at(-1)}`;
      return { status: "ok", outcome: "committed", detail: made.length ? listed(made) : files, report };
    }
    const why = typeof made === "string" ? made : "It changed nothing that git would take.";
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
