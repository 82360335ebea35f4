import { CallRunner } from "../../agent/call_runner.ts";
import type { Turn, TurnEnd } from "../../agent/runner.ts";
import { probe } from "../../platform/probe.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import type { Person } from "../../protocol/person.ts";
import { oneLine, printable, quoteWord } from "../../protocol/text.ts";
import { judge } from "../../safety/judge.ts";
import type { Verdict } from "../../safety/policy.ts";
import type { SagaParts } from "./parts.ts";
import type { Repository } from "./repository.ts";
import { Staging, type Work } from "./staging.ts";

const OUTPUT_BYTES = 4000;
const SUBJECT_LENGTH = 72;
const PLAIN_TITLE = "Advance the saga";

/** Commits a chapter by a `bash` call of kolk's own, so that rules, tier, hooks and the sandbox all apply. */
export class Committer {
  constructor(
    private readonly turn: Turn,
    private readonly parts: SagaParts,
    private readonly repository: Repository,
  ) {}

  /** How the wake ends, if it is plain from the start that no commit would be let through. */
  async refusal(): Promise<TurnEnd | undefined> {
    const { outcome, rule } = await this.#judge(commandFor(PLAIN_TITLE, 1));
    if (outcome === "deny") {
      const reason = `A saga must commit, which "${rule}" forbids. Lift that, or ask without /saga.`;
      return { status: "failed", result: "", reason };
    }
    if (outcome === "allow" || this.turn.person) return undefined;
    const reason = "A saga must commit, and nobody can be asked about that. " +
      "Allow it with --allow 'bash(git commit *)', or everything with -P full-auto.";
    return { status: "needs_approval", result: "", reason };
  }

  /** Gives the paths that it has committed, which may be none. It throws with why there is no commit. */
  async commit(work: Work, title: string, number: number): Promise<string[]> {
    const { repository, turn, parts: { pipeline } } = this;
    const scratch = Deno.makeTempDirSync({ dir: await repository.folder(), prefix: "kolk-saga-" });
    try {
      const staging = new Staging(repository, work, scratch);
      let paths = await this.#stage(staging);
      if (!paths.length) return paths;
      // An index from before the question would revert whatever the user commits while it is open.
      const person = turn.person && afterYes(turn.person, async () => void (paths = await this.#stage(staging)));
      const command = await this.#commandFor(title, number);
      const setting = { person, outputLimit: OUTPUT_BYTES, variables: { GIT_INDEX_FILE: staging.index } };
      const { status, message } = await new CallRunner(turn, pipeline).runUnseen("bash", { command }, setting);
      // An interrupt can come after the commit is made.
      if (status === "refused" || await repository.head() === staging.head) {
        const words = oneLine(message.text.slice(-400), 400);
        throw new KolkError(status === "refused" ? "The commit was not allowed." : `The commit failed: ${words}`);
      }
      await staging.catchUp().catch((error) => {
        const remedy = `git reset -- ${paths.map((path) => quoteWord(`:/${path}`)).join(" ")}`;
        turn.emit("warning", { message: `Your index lags behind the commit: ${messageOf(error)} Then run: ${remedy}` });
      });
      return paths;
    } finally {
      probe(() => Deno.removeSync(scratch, { recursive: true }));
    }
  }

  /** A title may hold a secret, or a word that the floor or a rule takes amiss. */
  async #commandFor(title: string, number: number): Promise<string> {
    const [titled, plain] = [commandFor(title, number), commandFor(PLAIN_TITLE, number)];
    const isHarmless = this.parts.scrub(title) === title &&
      (await this.#judge(titled)).outcome === (await this.#judge(plain)).outcome;
    return isHarmless ? titled : plain;
  }

  #judge(command: string): Promise<Verdict> {
    return judge("bash", { kind: "command", command }, this.parts.policy());
  }

  async #stage(staging: Staging): Promise<string[]> {
    const obstacle = await this.repository.obstacle();
    if (obstacle) throw new KolkError(obstacle);
    return await staging.prepare();
  }
}

function commandFor(title: string, number: number): string {
  // The shell would take a leading tilde for the home folder.
  const subject = quoteWord(oneLine(printable(title), SUBJECT_LENGTH).replace(/^~/, " ~"));
  return `git commit --quiet -m ${subject} -m 'Saga chapter ${number}.'`;
}

function afterYes(person: Person, work: () => Promise<void>): Person {
  return {
    choose: (...asked) => person.choose(...asked),
    askSecret: (...asked) => person.askSecret(...asked),
    async approve(...asked) {
      const answer = await person.approve(...asked);
      if (answer.decision === "allow") await work();
      return answer;
    },
  };
}
