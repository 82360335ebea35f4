import { isAbsolute, isWithin, realPath } from "../../platform/paths.ts";
import { removeTree } from "../../platform/trees.ts";
import { KolkError } from "../../protocol/errors.ts";
import { listed } from "../../util/text.ts";
import { idOf, net } from "../../store/snapshots/change.ts";
import type { Shell } from "../../tools/shell/shell.ts";
import { CommitCheckout } from "./commit_checkout.ts";
import type { Verdict } from "./chapter_check.ts";
import type { Repository } from "./repository.ts";
import type { Work } from "./staging.ts";

export interface CommitCheckParts {
  repository: Repository;
  shell: Shell;
  /** Runs the chapter's check anew. */
  judge(isCopy: boolean): Promise<Verdict>;
  say(message: string): void;
}

const SUBMODULE = "160000";
const SAGA_FILE = /^saga(?:-\d+)?\.md$/i;

/** Makes sure that the check passes on what is committed, which may be less than the working tree, or other. */
export class CommitCheck {
  constructor(private readonly parts: CommitCheckParts) {}

  /** For when a git hook has changed files. */
  async recheck(): Promise<void> {
    const { state, command, note } = await this.parts.judge(false);
    const result = state === "red" ? "is red" : `gave no verdict: ${note}`;
    if (state !== "green") throw new KolkError(`A git hook changed it, and then \`${command}\` ${result}.`);
  }

  /**
   * The working tree is known to be green. This throws unless the tree in `index` is too, and gives the sentences that
   * the report needs about what is not in it.
   */
  async verify(index: string, { changes, byProducts }: Omit<Work, "content">): Promise<string[]> {
    const { repository } = this.parts;
    const [entries, differing] = await Promise.all([repository.staged(index), repository.differingFrom(index)]);
    const submodules = [...entries].filter(([, { mode }]) => mode === SUBMODULE).map(([path]) => path);
    const incidental = new Set(byProducts);
    const counts = (path: string): boolean => !incidental.has(path) && !SAGA_FILE.test(path);
    const leftOut = net(changes).filter(({ path, after }) =>
      idOf(after) && !entries.has(path) && counts(path) && !isAbsolute(path) && !path.startsWith(".git/")
    );
    // An ignored file that was there before, such as `.env`, belongs to the machine, as dependencies do.
    const lacking = leftOut.filter(({ path, before }) => !before || submodules.some((one) => isWithin(one, path)))
      .map(({ path }) => path);
    const others = [...new Set([...lacking, ...differing.filter(counts)])];
    const notes = leftOut.length ? [`Left out, as by 'git add': ${listed(leftOut.map(({ path }) => path))}.`] : [];
    if (!others.length || await this.#passesAlone(index, submodules, lacking, others)) return notes;
    return [...notes, `The check does not work in a copy of the project, so it ran only beside ${listed(others)}.`];
  }

  /** False where a copy cannot tell, since the check fails there even with the `others`. */
  async #passesAlone(index: string, submodules: string[], lacking: string[], others: string[]): Promise<boolean> {
    const { repository, shell, judge, say } = this.parts;
    const { TMPDIR } = await shell.sandbox.environment();
    const folder = realPath(Deno.makeTempDirSync({ dir: TMPDIR || undefined, prefix: "kolk-saga-" }));
    try {
      const checkout = new CommitCheckout(repository.root, folder);
      await repository.run(["checkout-index", "--all", `--prefix=${folder}/`], { index });
      for (const path of [...await repository.ignored(index), ...submodules]) checkout.provide(path);
      for (const path of lacking) checkout.remove(path);
      const run = (): Promise<Verdict> =>
        shell.inCopy(repository.root, folder, checkout.variables(shell.env), () => judge(true));
      say(`Checking the commit alone, without ${listed(others)}.`);
      const alone = await run();
      if (alone.state === "green") return true;
      const cause = `\`${alone.command}\``;
      if (alone.state !== "red" && !alone.cannotStart) {
        throw new KolkError(`On the commit alone, ${cause} gave no verdict: ${alone.note}.`);
      }
      for (const path of others) checkout.copy(path);
      if ((await run()).state !== "green") return false;
      throw new KolkError(`${cause} fails on the commit alone. It needs what is not committed: ${listed(others)}.`);
    } finally {
      await removeTree(folder).catch(() => {});
    }
  }
}
