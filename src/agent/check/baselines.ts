import { isAbsolute } from "../../platform/paths.ts";
import type { CallRunner } from "../call_runner.ts";
import type { Turn } from "../turn.ts";
import { type CheckRunner, type CheckSetup, relativeTo } from "./check_runner.ts";
import { failuresIn, isMissingRunner } from "./failures.ts";
import { isRunOf } from "./model_runs.ts";
import { commandLine, type ProjectCheck } from "./project_check.ts";

export interface CheckDeps {
  calls: CallRunner;
  setup: CheckSetup;
  runner: CheckRunner;
}

/** Finds out which tests failed before the turn. An earlier turn's result would be stale after any edit by the user. */
export class CheckBaselines {
  readonly #known = new Map<string, string[] | undefined>();

  constructor(private readonly turn: Turn, private readonly deps: CheckDeps) {}

  /** Returns undefined if there is no way to tell. This costs at most one run of the check per turn. */
  async failures(check: ProjectCheck): Promise<string[] | undefined> {
    const { root, cwd } = this.deps.setup.workspace;
    const command = commandLine(check, root, cwd);
    if (!this.#known.has(command)) {
      this.#known.set(command, this.#seenByModel(command) ?? await this.#measure(check, command));
    }
    return this.#known.get(command);
  }

  /** What the model's own run showed, if it made one before it changed anything. */
  #seenByModel(command: string): string[] | undefined {
    const { calls: { ran }, setup: { workspace } } = this.deps;
    const firstChange = ran.findIndex((call) => call.changed.length && !isRunOf(command, call));
    const run = ran.slice(0, Math.max(firstChange, 0))
      .findLast((call) => isRunOf(command, call) && call.exitCode !== undefined && !isMissingRunner(call.text));
    return run && (run.exitCode ? failuresIn(relativeTo(workspace.cwd, run.text)) : []);
  }

  async #measure(check: ProjectCheck, command: string): Promise<string[] | undefined> {
    const { calls, setup: { tracker }, runner } = this.deps;
    if (!calls.changed.length) return undefined;
    const { emit, signal } = this.turn;
    emit("notice", { message: `Running \`${command}\` without this turn's changes, to see what failed before.` });
    // Ignored files, such as logs and build output, and files outside the project stay as they are.
    const changes = tracker.changes();
    const shown = new Set(changes.filter(({ path, ignored }) => !ignored && !isAbsolute(path)).map(({ path }) => path));
    const run = await tracker.without(
      changes.filter(({ path }) => shown.has(path)),
      () => runner.run(check, { isBaseline: true }),
    );
    signal.throwIfAborted();
    return typeof run === "string" ? undefined : run.passed ? [] : failuresIn(run.output);
  }
}
