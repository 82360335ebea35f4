import type { Environment } from "../../platform/environment.ts";
import { mayExist } from "../../platform/files.ts";
import { join, relative } from "../../platform/paths.ts";
import { ProjectCopy } from "../../platform/project_copy.ts";
import { KolkError } from "../../protocol/errors.ts";
import { usualEnding, withLf } from "../../tools/files/line_endings.ts";
import type { Sandbox } from "../../tools/shell/sandbox.ts";
import { type CheckRun, type CheckRunner, relativeTo } from "../check/check_runner.ts";
import { type Selection, TestSelector } from "../check/coverage/select_tests.ts";
import type { ProjectCheck } from "../check/project_check.ts";
import type { AgentServices } from "../services.ts";
import { isCache, ownPaths } from "../undo/project_scope.ts";
import { applyEdits, type Edit, type LinesOf, pathsOf } from "./candidate.ts";
import { utf8TextOf } from "./source_files.ts";

/** The check was refused or skipped, so nothing more can be judged. */
export class NoMoreRuns extends KolkError {}

export interface ScratchRun {
  check: ProjectCheck;
  edits: readonly Edit[];
  selection?: Selection;
  /** In seconds, in place of the effort's. */
  timeout?: number;
}

const LIMITS = { files: 30_000, bytes: 500e6 };
const BOM = "\uFEFF";

/** Runs checks in a copy of the project that differs from it by a candidate's edits. */
export class ScratchProject implements AsyncDisposable {
  readonly selector: TestSelector;
  readonly #copy: ProjectCopy;
  /** Each file as it is on disk. Undefined if it is not UTF-8. */
  readonly #originals = new Map<string, string | undefined>();
  #written: readonly Edit[] = [];
  #modified = 0;
  #sandbox: Sandbox | undefined;

  /** `env` is the environment of commands. */
  constructor(
    private readonly services: AgentServices,
    private readonly runner: CheckRunner,
    private env: Environment,
  ) {
    this.#copy = new ProjectCopy(services.workspace.root, env);
    this.selector = new TestSelector(() => ({ ...this.env, ...this.#copy.variables(this.env) }));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.#copy[Symbol.asyncDispose](), this.selector.close()]);
    await this.#sandbox?.close();
  }

  /** Nobody reads a candidate before it runs, so it may not write outside the copy, if the system can prevent that. */
  async confine(): Promise<void> {
    this.#sandbox = await this.services.shell.sandbox.confinedTo(this.#copy.folder);
    this.env = await this.#sandbox?.environment() ?? this.env;
  }

  /** Whether a run's output suggests that it needs to write outside the copy. */
  wasRefused({ output }: CheckRun): boolean {
    return this.#sandbox?.explain(output) !== undefined;
  }

  /** Returns false if the project is too large. A file that the model may not read is linked, and not copied. */
  fill(signal: AbortSignal): Promise<boolean> {
    const { workspace: { root }, resolver, policy } = this.services;
    const [own, isHidden] = [ownPaths(policy().places), resolver.hiddenFrom("read")];
    return this.#copy.fill((path) => {
      if (/(?:^|\/)\.git$/.test(path) || isCache(path) || own.includes(join(root, path))) return "skip";
      return isHidden(join(root, path)) ? "link" : "copy";
    }, { ...LIMITS, signal });
  }

  /** Whether the edits leave alone every line that differs from what the model was shown, as a masked secret does. */
  canApply(edits: readonly Edit[], shown: LinesOf): boolean {
    return edits.every(({ path, start, end }) => {
      const lines = this.#linesOf(path);
      return lines?.length === shown(path).length &&
        lines.slice(start, end).every((line, index) => line === shown(path)[start + index]);
    });
  }

  /** Returns undefined if the edits cannot be written, or the run times out. */
  async run({ check, edits, selection, timeout }: ScratchRun): Promise<CheckRun | undefined> {
    const { shell, workspace: { root, cwd } } = this.services;
    const { folder } = this.#copy;
    if (edits !== this.#written && !this.#write(edits)) return undefined;
    const run = await shell.inCopy(
      root,
      folder,
      this.#copy.variables(shell.env),
      () => this.runner.run(check, { variables: selection, timeout, isBaseline: true }),
      this.#sandbox,
    );
    if (run === "timeout") return undefined;
    if (typeof run === "string") throw new NoMoreRuns(run);
    return { ...run, output: relativeTo(join(folder, relative(root, cwd)), run.output) };
  }

  #write(edits: readonly Edit[]): boolean {
    const { resolver, workspace: { root } } = this.services;
    const paths = pathsOf(edits);
    const stale = pathsOf(this.#written).filter((path) => !paths.includes(path));
    // Python and make tell that a file has changed by its time, in whole seconds.
    this.#modified = Math.max(this.#modified + 1, Math.ceil(Date.now() / 1000) + 1);
    const write = (path: string): boolean => {
      const [original, lines] = [this.#originalOf(path), this.#linesOf(path)];
      if (original === undefined || !lines) return false;
      const text = applyEdits(path, lines, edits).join(usualEnding(original) ?? "\n");
      return this.#copy.write(
        relative(root, resolver.resolve(path)),
        original.startsWith(BOM) ? BOM + text : text,
        this.#modified,
      );
    };
    for (const path of stale) {
      if (mayExist(resolver.resolve(path))) write(path);
      else this.#copy.remove(relative(root, resolver.resolve(path)));
    }
    const isWritten = paths.map(write).every(Boolean);
    this.#written = isWritten ? edits : [...edits];
    return isWritten;
  }

  #linesOf(path: string): string[] | undefined {
    const original = this.#originalOf(path);
    return original === undefined ? undefined : withLf(original.replace(/^\uFEFF/, "")).split("\n");
  }

  #originalOf(path: string): string | undefined {
    return this.#originals.getOrInsertComputed(path, () => utf8TextOf(this.services.resolver.resolve(path)));
  }
}
