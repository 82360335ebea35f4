import { cpSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { namesIn, tryOrUndefined } from "../util/attempt.ts";
import type { Environment } from "./environment.ts";
import { bytesOfTree, mayExist, removeTree } from "./files.ts";
import { basename, delimiter, dirname, isWithin, join, realPath, relative } from "./paths.ts";

export const DEPENDENCY_FOLDER = /(?:^|\/)(?:node_modules|bower_components|\.?venv|vendor|vendor\/bundle|deps|Pods)$/;
/** Test runners write to these folders in `node_modules`, so a copy gets its own. */
const PACKAGE_CACHE = /^\.(?:cache|tmp|vite(?:st|-temp)?)$/;
/** Larger untracked paths are build output or data, and are not worth copying. */
const LARGEST_COPY = 100_000_000;
const FILES_BETWEEN_YIELDS = 200;

export function isDependencyFolder(root: string, path: string): boolean {
  return DEPENDENCY_FOLDER.test(path) || mayExist(join(root, path, "pyvenv.cfg"));
}

/** Holds a project's files in a temporary folder, with the untracked files that its check needs. */
export class ProjectCopy implements AsyncDisposable {
  readonly folder: string;

  /** `TMPDIR` must be one that commands may write to. */
  constructor(private readonly root: string, { TMPDIR }: Environment) {
    this.folder = realPath(Deno.makeTempDirSync({ dir: TMPDIR || undefined, prefix: "kolk-copy-" }));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return removeTree(this.folder).catch(() => {});
  }

  /** With an editable install, Python would otherwise import the project's own files. */
  variables({ PYTHONPATH }: Environment): Environment {
    const has = (name: string): boolean => mayExist(join(this.folder, name));
    if (!has("pyproject.toml") && !has("setup.py")) return {};
    const sources = join(this.folder, has("src") ? "src" : ".");
    return { PYTHONPATH: [sources, PYTHONPATH].filter(Boolean).join(delimiter) };
  }

  /**
   * Copies the working tree, and returns false if it exceeds the limits. `treat` gets each path, relative to the root.
   * What is linked has no second copy on disk.
   */
  async fill(
    treat: (path: string) => "copy" | "link" | "skip",
    limits: { files: number; bytes: number; signal: AbortSignal },
  ): Promise<boolean> {
    let [files, bytes] = [0, 0];
    for (const folders = [""]; folders.length;) {
      const folder = folders.pop()!;
      for (const name of namesIn(join(this.root, folder))) {
        const path = folder ? `${folder}/${name}` : name;
        const [source, target, treatment] = [join(this.root, path), join(this.folder, path), treat(path)];
        const info = tryOrUndefined(() => Deno.lstatSync(source));
        if (!info || treatment === "skip" || source === this.folder) continue;
        if (treatment === "link" || info.size > LARGEST_COPY) Deno.symlinkSync(source, target);
        else if (info.isSymlink) this.#relink(source, target);
        else if (info.isFile) {
          bytes += info.size;
          tryOrUndefined(() => Deno.copyFileSync(source, target));
          // Build tools compare these times.
          tryOrUndefined(() => Deno.utimeSync(target, info.atime ?? 0, info.mtime ?? 0));
        } else if (isDependencyFolder(this.root, path)) this.provide(path);
        else if (info.isDirectory && (!mayExist(join(source, "CACHEDIR.TAG")) || bytesOfTree(source) <= LARGEST_COPY)) {
          Deno.mkdirSync(target);
          folders.push(path);
        }
        if (++files > limits.files || bytes > limits.bytes) return false;
        if (files % FILES_BETWEEN_YIELDS === 0) await setImmediate(undefined, { signal: limits.signal });
      }
    }
    return true;
  }

  /** Adds an untracked path. Only dependencies are linked, because the check may write to anything else. */
  provide(path: string): void {
    const [source, target] = [join(this.root, path), join(this.folder, path)];
    tryOrUndefined(() => {
      Deno.mkdirSync(dirname(target), { recursive: true });
      if (basename(source) === "node_modules") this.#linkPackages(source, target);
      else if (isDependencyFolder(this.root, path)) Deno.symlinkSync(source, target);
      else if (bytesOfTree(source) <= LARGEST_COPY) this.copy(path);
    });
  }

  copy(path: string): void {
    this.remove(path);
    const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
    if (this.#isOwn(path)) tryOrUndefined(() => cpSync(join(this.root, path), join(this.folder, path), options));
  }

  remove(path: string): void {
    if (this.#isOwn(path)) tryOrUndefined(() => Deno.removeSync(join(this.folder, path), { recursive: true }));
  }

  /** Replaces a file, and returns false if it lies behind a link. `modified` is in seconds. */
  write(path: string, text: string, modified: number): boolean {
    const target = join(this.folder, path);
    if (!isWithin(this.folder, realPath(target))) return false;
    Deno.mkdirSync(dirname(target), { recursive: true });
    Deno.writeTextFileSync(target, text);
    Deno.utimeSync(target, modified, modified);
    return true;
  }

  /** A link to one of the project's files must lead to the copy's, and any other to the same place as before. */
  #relink(source: string, target: string): void {
    const real = realPath(source);
    Deno.symlinkSync(isWithin(this.root, real) ? join(this.folder, relative(this.root, real)) : real, target);
  }

  /** A path behind a symlink may be one of the project's real files. */
  #isOwn(path: string): boolean {
    return isWithin(this.folder, realPath(dirname(join(this.folder, path))));
  }

  /** Workspace packages are links into the project, and must point into the copy instead. */
  #linkPackages(source: string, target: string): void {
    Deno.mkdirSync(target);
    for (const name of namesIn(source).filter((name) => !PACKAGE_CACHE.test(name))) {
      const real = realPath(join(source, name));
      const inProject = isWithin(this.root, real) ? relative(this.root, real) : undefined;
      const isSource = inProject !== undefined && !inProject.split("/").includes("node_modules");
      if (name.startsWith("@")) this.#linkPackages(real, join(target, name));
      else Deno.symlinkSync(isSource ? join(this.folder, inProject) : real, join(target, name));
    }
  }
}
