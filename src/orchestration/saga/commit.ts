import { CallRunner } from "../../agent/call_runner.ts";
import type { Turn } from "../../agent/turn.ts";
import type { TurnResult } from "../../agent/turn_state.ts";
import { join } from "../../platform/paths.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import type { UserPrompter } from "../../protocol/user_prompter.ts";
import { judge } from "../../safety/judge.ts";
import type { Verdict } from "../../safety/policy.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";
import { oneLine, printable, quoteWord } from "../../util/text.ts";
import type { CommitCheck } from "./commit_check.ts";
import type { PendingCommit } from "./progress.ts";
import type { SagaRepository } from "./repository.ts";
import type { SagaServices } from "./services.ts";
import { type ChapterWork, CommitStager } from "./staging.ts";

const OUTPUT_BYTES = 4000;
const SUBJECT_LENGTH = 72;
const FALLBACK_TITLE = "Advance the saga";
const SCRATCH = "kolk-saga-";

export interface CommitRequest {
  title: string;
  number: number;
  /** Returns the current state, because the check and git hooks add to it. */
  work(): ChapterWork;
  check: CommitCheck;
  journal(pending: PendingCommit | undefined): void;
}

export interface Committed {
  paths: string[];
  notes: string[];
}

type Verification = { check: CommitCheck; work(): Omit<ChapterWork, "content"> };
type CommitInfo = NonNullable<Awaited<ReturnType<SagaRepository["childOf"]>>>;

class CommitRejected extends KolkError {}

/** Commits a chapter through a `bash` call, so that rules, the tier, hooks and the sandbox all apply. */
export class Committer {
  constructor(
    private readonly turn: Turn,
    private readonly services: SagaServices,
    private readonly repository: SagaRepository,
  ) {}

  /** Returns the wake's result if it is already clear that the commit would be refused. */
  async refusal(): Promise<TurnResult | undefined> {
    const { outcome, rule } = await this.#judge(commandFor(FALLBACK_TITLE, 1));
    if (outcome === "deny") {
      const reason = `A saga must commit, which "${rule}" forbids. Remove the rule, or ask without /saga.`;
      return { status: "failed", result: "", reason };
    }
    if (outcome === "allow" || this.turn.user) return undefined;
    const reason = "A saga needs approval to commit, but this run is non-interactive. " +
      "Allow it with --allow 'bash(git commit *)', or allow everything with -P full-auto.";
    return { status: "needs_approval", result: "", reason };
  }

  /** Returns undefined if there is nothing to commit, and throws if the commit fails. */
  commit(request: CommitRequest): Promise<Committed | undefined> {
    return this.#withStaging(async (staging) => {
      const before = request.work().changes.length;
      try {
        return await this.#attempt(staging, request);
      } catch (error) {
        // A hook that fixes files and then rejects the commit expects a second attempt.
        if (!(error instanceof CommitRejected) || request.work().changes.length === before) throw error;
        await request.check.recheck();
        return await this.#attempt(staging, request);
      }
    });
  }

  /** Finishes a commit that was made before a crash. Returns undefined if there is none. */
  recover(pending: PendingCommit, request: { number: number } & Verification): Promise<Committed | undefined> {
    return this.#withStaging(async (staging) => {
      const commit = await this.#find(pending, request.number);
      return commit && await this.#finish(staging, pending, commit, request, []);
    });
  }

  async #attempt(staging: CommitStager, request: CommitRequest): Promise<Committed | undefined> {
    const { repository, turn, services: { pipeline } } = this;
    let pending: PendingCommit | undefined;
    let notes: string[] = [];
    const stage = async (): Promise<void> => {
      const obstacle = await repository.obstacle();
      if (obstacle) throw new KolkError(obstacle);
      const [earlier, staged] = [pending, await staging.prepare(request.work())];
      if (staged && staged.tree !== earlier?.tree) notes = await request.check.verify(staging.index, request.work());
      request.journal(pending = staged);
    };
    await stage();
    if (!pending) return undefined;
    // An index built before the prompt would revert whatever the user commits while the prompt is open.
    const user = turn.user && afterApproval(turn.user, stage);
    // The same applies to an index built before the check.
    while (pending && pending.parent !== await repository.head()) await stage();
    const command = await this.#commandFor(request.title, request.number);
    const setting = { user, outputLimit: OUTPUT_BYTES, variables: { GIT_INDEX_FILE: staging.index } };
    const { status, message } = await new CallRunner(turn, pipeline).runInternal("bash", { command }, setting);
    if (status === "refused") throw new KolkError("The commit was not allowed.");
    if (!pending) return undefined;
    // An interrupt can arrive after the commit is made.
    const commit = status === "ok"
      ? await repository.childOf(pending.parent)
      : await this.#find(pending, request.number);
    if (!commit) throw new CommitRejected(`The commit failed: ${oneLine(message.text.slice(-400), 400)}`);
    return await this.#finish(staging, pending, commit, request, notes);
  }

  async #find({ parent, tree }: PendingCommit, number: number): Promise<CommitInfo | undefined> {
    const child = await this.repository.childOf(parent);
    return child?.tree === tree || child?.message.includes(bodyOf(number)) ? child : undefined;
  }

  /** A commit that a git hook changed is kept only if it also passes the check. */
  async #finish(
    staging: CommitStager,
    pending: PendingCommit,
    commit: CommitInfo,
    { check, work }: Verification,
    notes: string[],
  ): Promise<Committed> {
    const { repository, turn } = this;
    try {
      if (commit.tree !== pending.tree) {
        await check.recheck();
        await staging.load(commit.id);
        notes = await check.verify(staging.index, work());
      }
    } catch (error) {
      const why = turn.signal.aborted
        ? "A git hook changed the commit, and it was not checked again."
        : messageOf(error);
      if (await repository.retract(commit.id, pending.parent)) throw new KolkError(why);
      await staging.syncUserIndex(pending);
      throw new KolkError(`${why} The commit ${commit.id.slice(0, 7)} was kept because later commits build on it.`);
    }
    const paths = await repository.changedBy(commit.id);
    await staging.syncUserIndex(pending).catch((error) => {
      const remedy = `git reset -- ${paths.map((path) => quoteWord(`:/${path}`)).join(" ")}`;
      turn.emit("warning", {
        message: `Could not update your index: ${messageOf(error)} Then run: ${remedy}`,
      });
    });
    return { paths, notes };
  }

  async #withStaging<T>(work: (staging: CommitStager) => Promise<T>): Promise<T> {
    const dir = await this.repository.folder();
    // Only one saga runs per project, so any other such folder is left over from a crash.
    const sweep = (): void =>
      namesIn(dir).filter((name) => name.startsWith(SCRATCH))
        .forEach((name) => tryOrUndefined(() => Deno.removeSync(join(dir, name), { recursive: true })));
    return await work(new CommitStager(this.repository, Deno.makeTempDirSync({ dir, prefix: SCRATCH }))).finally(sweep);
  }

  /** A title may contain a secret, or a word that the floor or a rule would reject. */
  async #commandFor(title: string, number: number): Promise<string> {
    const [titled, plain] = [commandFor(title, number), commandFor(FALLBACK_TITLE, number)];
    const isHarmless = this.services.scrub(title) === title &&
      (await this.#judge(titled)).outcome === (await this.#judge(plain)).outcome;
    return isHarmless ? titled : plain;
  }

  #judge(command: string): Promise<Verdict> {
    return judge("bash", { kind: "command", command }, this.services.policy());
  }
}

function commandFor(title: string, number: number): string {
  // The shell would expand a leading tilde.
  const subject = quoteWord(oneLine(printable(title), SUBJECT_LENGTH).replace(/^~/, " ~"));
  return `git commit --quiet -m ${subject} -m '${bodyOf(number)}'`;
}

function bodyOf(number: number): string {
  return `Saga chapter ${number}.`;
}

function afterApproval(user: UserPrompter, work: () => Promise<void>): UserPrompter {
  return {
    choose: (...asked) => user.choose(...asked),
    askSecret: (...asked) => user.askSecret(...asked),
    async approve(...asked) {
      const answer = await user.approve(...asked);
      if (answer.decision === "allow") await work();
      return answer;
    },
  };
}
