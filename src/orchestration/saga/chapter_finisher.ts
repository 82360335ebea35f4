import type { Turn } from "../../agent/turn.ts";
import type { TurnResult } from "../../agent/turn_state.ts";
import { messageOf } from "../../protocol/errors.ts";
import { filesIn, net } from "../../store/snapshots/change.ts";
import { listed, oneLine } from "../../util/text.ts";
import { ChapterChanges, describeRollback, revertedNote } from "./chapter_changes.ts";
import { type CommitRequest, Committer } from "./commit.ts";
import type { CommitCheck } from "./commit_check.ts";
import type { Chapter, OpenChapter } from "./progress.ts";
import type { SagaRepository } from "./repository.ts";
import type { LogEntry } from "./saga_format.ts";
import type { SagaServices } from "./services.ts";
import type { ChapterWork } from "./staging.ts";

export interface ChapterResult extends Pick<LogEntry, "outcome" | "detail"> {
  status: TurnResult["status"];
  report: string;
}

const UNRECORDED = "kolk could not record every change that its commands made.";

/** Ends a chapter by committing it or rolling it back. */
export class ChapterFinisher {
  readonly changes: ChapterChanges;

  constructor(
    private readonly turn: Turn,
    private readonly services: SagaServices,
    private readonly repository: SagaRepository,
    private readonly chapter: Chapter,
    private readonly number: number,
  ) {
    this.changes = new ChapterChanges(turn, services, chapter);
  }

  /** Commits a chapter that passed. Its work is kept even if the commit fails. */
  async commit(
    artifacts: () => string[],
    check: CommitCheck,
    journal: CommitRequest["journal"],
  ): Promise<ChapterResult> {
    const { turn, services, repository, changes, number, chapter: { title } } = this;
    const undoStack = await services.undo.undoStack();
    const content = (id: string): Iterable<Uint8Array> => undoStack.contents.read(id);
    const work = (): ChapterWork => ({ changes: changes.effects.changes, artifacts: artifacts(), content });
    const made = changes.effects.lost
      ? UNRECORDED
      : await new Committer(turn, services, repository).commit({ title, number, work, check, journal }).catch(
        messageOf,
      );
    const commits = await changes.recordCommits(repository);
    if (typeof made === "object") {
      const report = [`Chapter ${number} passed and was committed: ${commits.at(-1)}`, ...made.notes].join("\n");
      return { status: "ok", outcome: "committed", detail: listed(made.paths), report };
    }
    const incidental = new Set(artifacts());
    const files = listed(changes.files.filter((path) => !incidental.has(path)));
    const why = made ?? "The chapter changed nothing that git tracks.";
    const report = `Chapter ${number} passed, but was not committed. ${why} The changes are still in ${files}: ` +
      "commit them yourself, or revert them with /undo.";
    return { status: "failed", outcome: "uncommitted", detail: files, report };
  }

  /** Rolls the chapter back. `why` is whole sentences, and `evidence` goes only into the log. */
  async abandon(
    outcome: ChapterResult["outcome"],
    status: ChapterResult["status"],
    why: string,
    evidence = "",
  ): Promise<ChapterResult> {
    const restored = await this.changes.rollBack();
    const commits = await this.changes.recordCommits(this.repository);
    const left = commits.length ? `These commits were made during the chapter and were kept: ${listed(commits)}.` : "";
    const report = [`Chapter ${this.number} was not committed.`, why, ...restored, left].filter(Boolean).join(" ");
    return { status, outcome, detail: oneLine(`${why} ${evidence}`, 300), report };
  }
}

const [KEEP, ROLL_BACK] = ["Keep them as my own", "Roll them back"];

/**
 * Ends a chapter that a crash or a pause left open, and returns its log entry. Its untested changes would otherwise
 * look like the user's. Anything committed since then belongs to the user.
 */
export async function endOpenChapter(
  { session, turn: owner, cost, chapter: { title, mark, commit, number = 0 } }: OpenChapter,
  turn: Turn,
  services: SagaServices,
  repository: SagaRepository,
  check: CommitCheck,
): Promise<LogEntry> {
  const { store } = services;
  const all = store.changes.of(owner);
  const work = (): Omit<ChapterWork, "content"> => ({ changes: all.changes.slice(mark), artifacts: [] });
  const made = commit && await new Committer(turn, services, repository).recover(commit, { number, check, work })
    .catch((error) => {
      turn.signal.throwIfAborted();
      turn.emit("warning", { message: `The last chapter's commit could not be recovered. ${messageOf(error)}` });
    });
  if (made) {
    turn.emit("notice", { message: `The chapter "${oneLine(title, 80)}" was committed before kolk exited.` });
    return { outcome: "committed", title, cost, detail: listed(made.paths) };
  }

  const uncommitted = await repository.uncommitted();
  const files = filesIn(net(all.changes.slice(mark))).filter((path) => uncommitted.has(path));
  const isLeft = (path: string): boolean => files.some((file) => file === path || file.startsWith(`${path}/`));
  const effects = { ...all, changes: all.changes.slice(mark).filter(({ path }) => isLeft(path)) };

  const unfinished = `The chapter "${oneLine(title, 80)}" was never finished.`;
  const question = `${unfinished} Its untested changes are still in ${listed(files)}.`;
  const answer = files.length && turn.user
    ? await turn.user.choose(question, [KEEP, ROLL_BACK], turn.signal)
    : ROLL_BACK;
  if (answer === ROLL_BACK) {
    const { paths, sentences } = describeRollback(await (await services.undo.undoStack()).rollBack(turn.id, effects));
    if (paths.length && session === services.sessionId) turn.history.appendNote(revertedNote(paths));
    if (sentences.length) turn.emit("warning", { message: [unfinished, ...sentences].join(" ") });
  }
  return { outcome: "interrupted", title, cost, detail: "The chapter was never finished." };
}
