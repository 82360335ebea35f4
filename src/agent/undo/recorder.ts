import { mayExist } from "../../platform/files.ts";
import type { Git } from "../../platform/git.ts";
import { isWithin, join, relative } from "../../platform/paths.ts";
import { within } from "../../platform/time.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Places } from "../../safety/policy.ts";
import { type Change, type Effects, FOLDER, HARM, same, UNSAVED } from "../../store/snapshots/change.ts";
import type { Baseline } from "../../store/snapshots/gaps.ts";
import { Disk, foldersAbove } from "../../store/snapshots/disk.ts";
import { DEADLINE_MS, REPLACED_FILE } from "../../store/snapshots/limits.ts";
import { isPruningDue, noteGrowth, prune } from "../../store/snapshots/prune.ts";
import type { Vault } from "../../store/snapshots/vault.ts";
import { WorkingTree } from "../../store/snapshots/working_tree.ts";
import type { Store } from "../../store/store.ts";
import { watchChanges } from "../../tools/shell/changes.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import { ownPlaces } from "./own_places.ts";

export interface RecorderParts {
  store: Store;
  vault: Vault;
  places: Places;
  git: Git;
  warn(message: string): void;
  hasRunningJobs(): boolean;
  deadlineMs?: number;
}

type Run = () => ToolOutput | Promise<ToolOutput>;

const MOST_WATCHED = 50;
const NO_REPOSITORY = "This is no git repository, so what commands changed is not covered.";
const JOBS = "Background jobs go on, and what they change later is not covered. /jobs lists them.";

/** Saves what a session's calls change. A failure to save never stops the call; it is noted, and the user is told. */
export class Recorder {
  #tree: Promise<WorkingTree> | undefined;
  #isCommandRunning = false;

  constructor(private readonly parts: RecorderParts) {}

  /** Takes a snapshot that nothing waits for, so that the first command finds little left to save. */
  async prepare(): Promise<void> {
    if (this.#whyNoTree()) return;
    try {
      const tree = await this.#openTree();
      // A snapshot in the middle of a command would hide what it has done so far.
      if (!this.#isCommandRunning) await tree.snapshot();
      await this.prune();
    } catch {
      // The first command meets the same failure, and reports it.
    }
  }

  /** For a call that changes one file. */
  async file(turn: string, real: string, run: Run, onChange?: () => void): Promise<ToolOutput> {
    const { store, vault, places: { root } } = this.parts;
    const inside = (path: string): string => isWithin(root, path) ? relative(root, path) : path;
    const path = inside(real);
    const look = (): Disk => new Disk(root, vault.objects);
    let entry: { id: number; changes: Change[] } | undefined;
    try {
      entry = await vault.using(() => {
        const missing = foldersAbove(real).filter((folder) => !mayExist(folder)).map(inside);
        const before = look().save(path, REPLACED_FILE);
        if (before?.kind === "unsaved") throw new KolkError("it is no plain file, or cannot be read");
        const changes = [...missing.map((path) => ({ path, before: null, after: FOLDER })), {
          path,
          before,
          after: UNSAVED,
        }];
        return { id: store.changes.add(turn, root, { changes, gaps: [] }), changes };
      });
    } catch (error) {
      // The tool says better what is wrong with such a path.
      const output = await run();
      if (output.changed?.length) store.changes.add(turn, root, this.#uncovered(`The change to ${path}`, error));
      return output;
    }
    try {
      return await run();
    } finally {
      const { id, changes } = entry;
      await vault.using(() => {
        const disk = look();
        const made = changes.map((change) => ({ ...change, after: disk.save(change.path, REPLACED_FILE) }));
        const actual = made.filter(({ before, after }) => !same(before, after));
        store.changes.replace(id, { changes: actual, gaps: [] });
        if (actual.length) onChange?.();
      }).catch(() => {});
    }
  }

  command(turn: string, command: string, signal: AbortSignal, run: Run): Promise<ToolOutput> {
    this.#isCommandRunning = true;
    return this.#command(turn, command, signal, run).finally(() => this.#isCommandRunning = false);
  }

  /** For hooks that follow a change to these files. They are watched also where no snapshot sees them. */
  async aftermath(
    turn: string,
    files: readonly string[],
    signal: AbortSignal,
    run: () => Promise<void>,
  ): Promise<string[]> {
    const rewritten: string[] = [];
    const watching = files.slice(0, MOST_WATCHED).reduce<Run>(
      (inner, file) => () => this.file(turn, file, inner, () => rewritten.push(file)),
      () => run().then(() => ({ text: "" })),
    );
    const { changed = [] } = await (this.#whyNoTree() ? watching() : this.command(turn, "a hook", signal, watching));
    return [...new Set([...rewritten, ...changed])];
  }

  async #command(turn: string, command: string, signal: AbortSignal, run: Run): Promise<ToolOutput> {
    const { store, vault, git, places: { root }, deadlineMs = DEADLINE_MS } = this.parts;
    const subject = `\`${oneLine(command, 80)}\``;
    const reason = this.#whyNoTree();
    let taken: { tree: WorkingTree; baseline: Baseline } | undefined;
    let unsaved: Effects = { changes: [], gaps: reason ? [reason] : [], harm: HARM.unwatched };
    try {
      if (!reason) taken = await this.#snapshot(deadlineMs, signal);
    } catch (error) {
      signal.throwIfAborted();
      unsaved = this.#uncovered(subject, error);
    }
    if (!taken) {
      store.changes.add(turn, root, unsaved);
      const changed = await watchChanges(root, git);
      return { ...await run(), changed: await changed() };
    }

    const { tree, baseline } = taken;
    const id = store.changes.add(turn, root, {
      changes: [],
      gaps: [`kolk ended during ${subject}, so that is not covered.`],
      harm: HARM.unwatched,
    });
    const record = (): Promise<string[]> =>
      vault.using(async () => {
        const { changes, gaps, harm, touched } = await tree.since(baseline);
        const foreign = new Map(store.changes.othersSince(id, root).map(({ path, after }) => [path, after]));
        const isOwn = ({ path, after }: Change): boolean =>
          !foreign.has(path) || !same(foreign.get(path) ?? null, after);
        const others = new Set(changes.filter((change) => !isOwn(change)).map(({ path }) => path));
        const notes = [...gaps, ...this.parts.hasRunningJobs() ? [JOBS] : []];
        store.changes.replace(id, { changes: changes.filter(isOwn), gaps: notes, harm });
        return touched.filter((path) => !others.has(path)).map((path) => join(root, path));
      }).catch((error) => {
        store.changes.replace(id, this.#uncovered(subject, error));
        return [];
      });
    let output: ToolOutput;
    let changed: string[];
    try {
      output = await run();
    } finally {
      changed = await record();
    }
    return { ...output, changed };
  }

  async prune(): Promise<void> {
    const { vault, store } = this.parts;
    noteGrowth(vault);
    if (isPruningDue(vault, store.now())) await prune(vault, store.changes, store.now());
  }

  async close(): Promise<void> {
    await this.#tree?.then((tree) => tree.close());
    await this.prune();
  }

  async #snapshot(deadlineMs: number, signal: AbortSignal): Promise<{ tree: WorkingTree; baseline: Baseline }> {
    const taking = this.#openTree().then(async (tree) => ({ tree, baseline: await tree.snapshot() }));
    // A late one goes on, for the sake of the next command.
    taking.catch(() => {});
    const taken = await within(deadlineMs, taking, signal);
    if (!taken) throw new KolkError(`its snapshot took over ${deadlineMs / 1000} s`);
    return taken;
  }

  #openTree(): Promise<WorkingTree> {
    const { vault, git, places } = this.parts;
    return this.#tree ??= git.ignoreSetup()
      .then((setup) => vault.using(() => new WorkingTree(vault, places.root, setup, ownPlaces(places))));
  }

  /** Looked for each time, since an earlier command may have been `git init`. */
  #whyNoTree(): string | undefined {
    const { root, home } = this.parts.places;
    if (!mayExist(join(root, ".git"))) return NO_REPOSITORY;
    return isWithin(root, home)
      ? "The repository holds your whole home folder, so commands are not covered."
      : undefined;
  }

  #uncovered(subject: string, cause: unknown): Effects {
    const gap = `${subject} cannot be undone, because ${messageOf(cause).replace(/\.$/, "")}.`;
    this.parts.warn(gap);
    return { changes: [], gaps: [gap], harm: HARM.unwatched };
  }
}
