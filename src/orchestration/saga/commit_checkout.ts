import { cpSync } from "node:fs";
import type { Environment } from "../../platform/environment.ts";
import { mayExist } from "../../platform/files.ts";
import { basename, dirname, isWithin, join, realPath, relative } from "../../platform/paths.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";
import { ON_WINDOWS } from "../../platform/system.ts";
import { bytesOfTree } from "../../platform/trees.ts";
import { isDependencyFolder } from "../worktrees/dependencies.ts";

/** Anything larger that git ignores is build output or data, and is not worth a copy for one run. */
const LARGEST_COPY = 100_000_000;

/** A commit's files in a temporary folder, with what a check needs from the project beyond them. */
export class CommitCheckout {
  constructor(private readonly root: string, readonly folder: string) {}

  /** An editable install would have Python import the project's own files. */
  variables({ PYTHONPATH }: Environment): Environment {
    const has = (name: string): boolean => mayExist(join(this.folder, name));
    if (!has("pyproject.toml") && !has("setup.py")) return {};
    const sources = join(this.folder, has("src") ? "src" : ".");
    return { PYTHONPATH: [sources, PYTHONPATH].filter(Boolean).join(ON_WINDOWS ? ";" : ":") };
  }

  /** Brings in a file or folder that git does not hold. Only dependencies are shared, since a check may write to the rest. */
  provide(path: string): void {
    const [source, target] = [join(this.root, path), join(this.folder, path)];
    tryOrUndefined(() => {
      Deno.mkdirSync(dirname(target), { recursive: true });
      if (basename(source) === "node_modules") this.#linkPackages(source, target);
      else if (isDependencyFolder(this.root, path)) Deno.symlinkSync(source, target);
      else if (bytesOfTree(source) <= LARGEST_COPY) this.copy(path);
    });
  }

  /** Makes a path as the project has it. */
  copy(path: string): void {
    this.remove(path);
    const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
    if (this.#isOwn(path)) tryOrUndefined(() => cpSync(join(this.root, path), join(this.folder, path), options));
  }

  remove(path: string): void {
    if (this.#isOwn(path)) tryOrUndefined(() => Deno.removeSync(join(this.folder, path), { recursive: true }));
  }

  /** Behind a link lie the project's real files. */
  #isOwn(path: string): boolean {
    return isWithin(this.folder, realPath(dirname(join(this.folder, path))));
  }

  /** A workspace's packages are links into the project, and must lead into the checkout instead. */
  #linkPackages(source: string, target: string): void {
    Deno.mkdirSync(target);
    for (const name of namesIn(source)) {
      const real = realPath(join(source, name));
      const inProject = isWithin(this.root, real) ? relative(this.root, real) : undefined;
      const isSource = inProject !== undefined && !inProject.split("/").includes("node_modules");
      if (name.startsWith("@")) this.#linkPackages(real, join(target, name));
      else Deno.symlinkSync(isSource ? join(this.folder, inProject) : real, join(target, name));
    }
  }
}
