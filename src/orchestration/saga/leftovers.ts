import type { Turn } from "../../agent/turn.ts";
import { messageOf } from "../../protocol/errors.ts";
import { listed, oneLine } from "../../util/text.ts";
import { filesIn, net } from "../../store/snapshots/change.ts";
import { accountOf, takenBack } from "./chapter_changes.ts";
import { Committer } from "./commit.ts";
import type { CommitCheck } from "./commit_check.ts";
import type { Entry } from "./document.ts";
import type { SagaServices } from "./services.ts";
import type { OpenChapter } from "./progress.ts";
import type { Repository } from "./repository.ts";
import type { Work } from "./staging.ts";

const [KEEP, TAKE_BACK] = ["Keep them as my own", "Roll them back"];

/**
 * Ends a chapter that a crash or a pause has left open, as a step of this turn, and gives its line for the log.
 * Its untested changes would otherwise pass for the user's. What has been committed since is the user's.
 */
export async function endOpenChapter(
  { session, turn: owner, cost, chapter: { title, mark, commit, number = 0 } }: OpenChapter,
  turn: Turn,
  services: SagaServices,
  repository: Repository,
  check: CommitCheck,
): Promise<Entry> {
  const { store } = services;
  const all = store.changes.of(owner);
  const work = (): Omit<Work, "content"> => ({ changes: all.changes.slice(mark), byProducts: [] });
  const made = commit && await new Committer(turn, services, repository).recover(commit, { number, check, work })
    .catch((error) => {
      turn.signal.throwIfAborted();
      turn.emit("warning", { message: `The last chapter's commit does not stand. ${messageOf(error)}` });
    });
  if (made) {
    turn.emit("notice", { message: `The chapter "${oneLine(title, 80)}" was committed before kolk ended.` });
    return { outcome: "committed", title, cost, detail: listed(made.paths) };
  }

  const uncommitted = await repository.uncommitted();
  const files = filesIn(net(all.changes.slice(mark))).filter((path) => uncommitted.has(path));
  const isLeft = (path: string): boolean => files.some((file) => file === path || file.startsWith(`${path}/`));
  const effects = { ...all, changes: all.changes.slice(mark).filter(({ path }) => isLeft(path)) };

  const unfinished = `The chapter "${oneLine(title, 80)}" was never finished.`;
  const question = `${unfinished} Its untested changes are still in ${listed(files)}.`;
  const answer = files.length && turn.user
    ? await turn.user.choose(question, [KEEP, TAKE_BACK], turn.signal)
    : TAKE_BACK;
  if (answer === TAKE_BACK) {
    const { paths, sentences } = accountOf(await (await services.undo.undoStack()).rollBack(turn.id, effects));
    if (paths.length && session === services.sessionId) turn.history.tell(takenBack(paths));
    if (sentences.length) turn.emit("warning", { message: [unfinished, ...sentences].join(" ") });
  }
  return { outcome: "interrupted", title, cost, detail: "It was never finished." };
}
