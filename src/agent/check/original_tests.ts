import { isTestFile } from "../../code/file_names.ts";
import { isAbsolute, join } from "../../platform/paths.ts";
import { type Change, filesIn } from "../../store/snapshots/change.ts";
import { listed } from "../../util/text.ts";
import type { Turn } from "../turn.ts";
import type { CheckBaselines, CheckDeps } from "./baselines.ts";
import type { CheckOutcome, CheckRun, NoVerdict } from "./check_runner.ts";
import { describeFailure, failuresIn, namesFailures } from "./failures.ts";
import type { ProjectCheck } from "./project_check.ts";
import { ProjectFolder } from "./project_folder.ts";
import {
  classify,
  type FileChange,
  followsRequest,
  inlineTests,
  mayAffectCheck,
  type TestChange,
  testingPart,
  withOriginalModules,
} from "./test_changes.ts";
import { classifyTestIntent, requestsOf } from "./test_intent.ts";

interface OriginalTestsDeps extends CheckDeps {
  baselines: CheckBaselines;
  /** The checks for the turn's changes, as the files on disk define them at that moment. */
  checks(): Promise<ProjectCheck[]>;
}

type Classified = FileChange & { kind: TestChange };
type Unjudged = { check: ProjectCheck; why: NoVerdict };

const ANSWERS = { originals: "No, judge by the original tests", changed: "Yes, accept the changed tests" };
const FAILURE_BYTES = 600;

/** Reruns the check with the original tests, so that a turn cannot pass by weakening them. */
export class OriginalTestsCheck {
  /** The user's answers, by the files that they were about. */
  readonly #answers = new Map<string, boolean>();
  /** Rejected changes from before this turn, which count as if it had made them. */
  readonly #inherited: Change[];

  constructor(private readonly turn: Turn, private readonly deps: OriginalTestsDeps) {
    this.#inherited = deps.setup.rejectedTests.load();
  }

  /** Returns undefined if the turn's own result stands: the originals pass too, or the user wanted them changed. */
  async judge(): Promise<CheckOutcome | Unjudged | undefined> {
    this.deps.setup.rejectedTests.save([]);
    const changes = await this.#changes();
    const existing = changes.filter(({ kind }) => kind !== "added");
    if (!existing.length) return undefined;
    // New tests are removed too, because they may need the new helpers and settings.
    const run = await this.#firstFailure(changes);
    if (!run || "why" in run) return run;

    const files = existing.map(({ path }) => path);
    const definitions = existing.filter(({ kind }) => kind === "definition");
    const request = requestsOf(this.turn).current.join("\n");
    const isRename = existing.every((change) => change.kind === "edited" && followsRequest(change, request));
    if (isRename && await this.#followsCode(run, changes)) return undefined;
    const failure = describeFailure(run, FAILURE_BYTES);
    const intent = await classifyTestIntent(this.turn, { files, failure, sleep: this.deps.setup.sleep });
    if (intent === "edit-tests") return undefined;
    if (intent !== "new-behaviour" || !await this.#followsCode(run, changes)) return await this.#reject(run, existing);
    // New behaviour explains new expectations, but not a test that is skipped or a laxer command.
    const strict = definitions.length ? await this.#firstFailure(definitions) : undefined;
    return !strict || "why" in strict ? strict : await this.#reject(strict, definitions);
  }

  async #changes(): Promise<Classified[]> {
    const { calls, setup: { tracker, workspace: { root } }, checks } = this.deps;
    const paths = [...new Set([...calls.changed, ...filesIn(this.#inherited)])].filter((path) =>
      !isAbsolute(path) && !path.startsWith("../") && mayAffectCheck(path)
    );
    if (!paths.length) return [];
    const project = new ProjectFolder(root, root);
    const commands = (await checks()).flatMap(({ directory, command }) => {
      const folder = new ProjectFolder(root, join(root, directory));
      const scripts = ["package.json", "deno.json"].map((name) => testingPart(folder.text(name), command));
      return [
        command,
        ...scripts.flatMap(Object.values).map(String),
        ...command.includes("make") ? [folder.text("Makefile")] : [],
      ];
    }).join("\n");
    const changes: Classified[] = [];
    for (const path of paths) {
      const original = await tracker.original(path, this.#inherited).catch(() => undefined);
      if (original === undefined) continue;
      const before = original && new TextDecoder().decode(original).replaceAll("\r\n", "\n");
      const change = { path, before, after: project.has(path) ? project.text(path) : null };
      const kind = change.before === change.after ? undefined : classify(change, commands);
      if (kind) changes.push({ ...change, kind });
    }
    return changes;
  }

  #firstFailure(putBack: readonly FileChange[]): Promise<CheckRun | Unjudged | undefined> {
    const { setup: { tracker, workspace }, runner, checks } = this.deps;
    const paths = putBack.map(({ path }) => path);
    this.turn.emit("notice", { message: `Checking again without the changes to ${listed(paths, 3)}.` });
    const judge = async (): Promise<CheckRun | Unjudged | undefined> => {
      for (const check of await checks()) {
        const run = await runner.run(check);
        if (run === "timeout" || run === "needs_approval" || run === "skipped") return { check, why: run };
        if (typeof run === "object" && !run.passed) return run;
      }
      return undefined;
    };
    const inSource = putBack.filter(({ path }) => !isTestFile(path));
    return tracker.without(this.#recorded(putBack), () => withOriginalModules(workspace.root, inSource, judge));
  }

  #recorded(files: readonly FileChange[]): Change[] {
    const paths = new Set(files.map(({ path }) => path));
    return [...this.#inherited, ...this.deps.setup.tracker.changes()].filter(({ path }) => paths.has(path));
  }

  /** Whether it was the turn's change to the code that broke the old tests. One that failed before needs a fix. */
  async #followsCode(run: CheckRun, changes: readonly Classified[]): Promise<boolean> {
    const { calls, baselines } = this.deps;
    const isCode = (path: string): boolean => {
      const change = changes.find((change) => change.path === path);
      if (!change || isTestFile(path)) return !isTestFile(path);
      const [before, after] = [change.before, change.after].map((text) => text?.replace(inlineTests(path, text), ""));
      return path.endsWith(".rs") && before !== after;
    };
    if (!calls.changed.some(isCode)) return false;
    const before = await baselines.failures(run.check);
    if (!before?.length) return before !== undefined;
    return namesFailures(run.output) && !failuresIn(run.output).some((name) => before.includes(name));
  }

  async #reject(run: CheckRun, changes: readonly FileChange[]): Promise<CheckOutcome | undefined> {
    const { user, signal } = this.turn;
    const [{ check, command }, files] = [run, listed(changes.map(({ path }) => path))];
    const fails = `fails ${
      changes.every(({ before }) => before === null) ? "without the new" : "with the original"
    } ${files}`;
    if (user && !this.#answers.has(files)) {
      const question = `\`${command}\` fails without the model's changes to ${files}. Did you want those changes?`;
      this.#answers.set(files, await user.choose(question, Object.values(ANSWERS), signal) === ANSWERS.changed);
    }
    if (this.#answers.get(files)) return undefined;
    this.deps.setup.rejectedTests.save(this.#recorded(changes));
    return {
      run,
      check,
      receipt: { state: "red", command, note: `it ${fails}` },
      reason: `\`${command}\` ${fails}, and the request did not ask for that change. ` +
        "Revert the turn with /undo, or ask for the tests to be changed.",
      feedback: `The request did not ask for your changes to ${files}, so revert them. ` +
        `Without them, ${describeFailure(run)}`,
    };
  }
}
