import { mayExist } from "../../platform/files.ts";
import type { Git } from "../../platform/git.ts";
import { join } from "../../platform/paths.ts";
import { foldersAbove } from "../../store/snapshots/live_files.ts";
import { IgnoreRules } from "../../tools/files/ignore_rules.ts";

/** Finds out which paths git tracks or ignores. `.gitignore` files count even without a repository. */
export class GitIgnoreStatus {
  /** By repository, the files that it tracks and the folders above them. */
  readonly #tracked = new Map<string, Promise<Set<string>>>();
  #outer: { top: string; rules: Promise<IgnoreRules> } | undefined;

  constructor(private readonly project: { readonly root: string }, private readonly git: Git) {}

  /** A folder is tracked if any file in it is. The nearest repository decides. */
  async isTracked(path: string): Promise<boolean> {
    const repository = [...foldersAbove(path), ""].find((folder) => mayExist(join(this.project.root, folder, ".git")));
    if (repository === undefined) return false;
    const tracked = this.#tracked.get(repository) ?? this.#list(repository);
    this.#tracked.set(repository, tracked);
    return (await tracked).has(repository ? path.slice(repository.length + 1) : path);
  }

  /** Returns the paths that git ignores. A folder's path ends in a slash. */
  async among(paths: readonly string[]): Promise<Set<string>> {
    if (!paths.length) return new Set();
    const top = `${this.project.root}/`;
    if (this.#outer?.top !== top) {
      this.#outer = { top, rules: this.git.excludeFiles().then((files) => IgnoreRules.NONE.with(top, files)) };
    }
    const rulesIn = new Map<string, IgnoreRules | "ignored">([[
      "",
      (await this.#outer.rules).entering(top, GITIGNORE),
    ]]);
    const matches = (path: string): boolean => {
      const [folder = ""] = foldersAbove(path.replace(/\/$/, ""));
      if (!rulesIn.has(folder)) {
        const isIgnored = matches(`${folder}/`);
        const outer = rulesIn.get(foldersAbove(folder)[0] ?? "");
        rulesIn.set(
          folder,
          isIgnored || typeof outer !== "object" ? "ignored" : outer.entering(`${top}${folder}/`, GITIGNORE),
        );
      }
      const rules = rulesIn.get(folder);
      return typeof rules !== "object" || rules.ignores(top + path);
    };
    const ignored = new Set<string>();
    for (const path of paths.filter(matches)) if (!await this.isTracked(path.replace(/\/$/, ""))) ignored.add(path);
    return ignored;
  }

  async #list(repository: string): Promise<Set<string>> {
    const tracked = new Set<string>();
    for (const file of await this.git.trackedFiles(repository) ?? []) {
      tracked.add(file);
      for (let end = file.lastIndexOf("/"); end > 0; end = file.lastIndexOf("/", end - 1)) {
        const folder = file.slice(0, end);
        if (tracked.has(folder)) break;
        tracked.add(folder);
      }
    }
    return tracked;
  }
}

const GITIGNORE = [".gitignore"];
