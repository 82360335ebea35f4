// Installed dependencies, which git ignores but the tests need.
import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { read, type Repository } from "./repository.ts";

/** Not build output or other ignored files: those could hold the fix, or secrets. */
const FOLDERS = new Set(["node_modules", ".venv", "venv", "vendor"]);
/** Where a virtual environment records its own path, and that of an editable install. */
const HOLDS_PATHS = /venv\/bin\/[^/]+$|\.(pth|egg-link)$|\/__editable__[^/]*\.py$/;

interface Copy {
  store: string;
  folders: string[];
  madeAt: number;
}

/** Copies them once, so that nothing can write to the originals, and gives each checkout hard links to the copy. */
export class Dependencies {
  readonly #copies = new Map<string, Copy>();

  constructor(private readonly root: string, private readonly project: string) {}

  /** Returns the folders that it added to the project. */
  async install(repository: Repository): Promise<string[]> {
    const { store, folders, madeAt } = this.#copies.get(repository.path) ?? await this.#copy(repository);
    const link = (from: string, to: string): void => {
      // An earlier attempt may have written through its link.
      if (statSync(from).mtimeMs > madeAt) {
        this.#copyFile(repository, join(repository.path, relative(store, from)), from);
      }
      Deno.linkSync(from, to);
    };
    const fitting = folders.filter((folder) =>
      existsSync(join(this.project, dirname(folder))) && !existsSync(join(this.project, folder))
    );
    for (const folder of fitting) copyTree(join(store, folder), join(this.project, folder), link);
    return fitting;
  }

  async #copy(repository: Repository): Promise<Copy> {
    const store = join(this.root, String(this.#copies.size));
    const folders = repository.isBare ? [] : await installedIn(repository);
    for (const folder of folders) {
      copyTree(
        join(repository.path, folder),
        join(store, folder),
        (from, to) => this.#copyFile(repository, from, to),
        (target) => this.#relocated(repository, target),
      );
    }
    const copy = { store, folders, madeAt: Date.now() };
    this.#copies.set(repository.path, copy);
    return copy;
  }

  #copyFile(repository: Repository, from: string, to: string): void {
    Deno.copyFileSync(from, to);
    const bytes = HOLDS_PATHS.test(from) ? readFileSync(from) : undefined;
    if (!bytes?.includes(repository.path) || bytes.includes(0)) return;
    Deno.writeTextFileSync(to, this.#relocated(repository, bytes.toString()));
  }

  #relocated({ path }: Repository, text: string): string {
    return text.replace(new RegExp(`${RegExp.escape(path)}(?![\\w.-])`, "g"), () => this.project);
  }
}

async function installedIn(repository: Repository): Promise<string[]> {
  const list = (...flags: string[]): Promise<string> =>
    read(repository, "ls-files", "-z", "-o", "--directory", ...flags);
  // An untracked folder is listed whole. With the second list, so is an ignored one within it.
  const paths = (await list() + await list("-i", "--exclude-standard")).split("\0");
  const folders = [...new Set(paths.map((path) => path.replace(/\/$/, "")))].filter((path) =>
    FOLDERS.has(basename(path)) && existsSync(join(repository.path, path, "/"))
  );
  return folders.filter((folder) => !folders.some((outer) => folder.startsWith(`${outer}/`)));
}

function copyTree(
  from: string,
  to: string,
  copyFile: (from: string, to: string) => void,
  retarget = (target: string): string => target,
): void {
  mkdirSync(to, { recursive: true });
  for (const { name, isDirectory, isSymlink, isFile } of Deno.readDirSync(from)) {
    const [source, target] = [join(from, name), join(to, name)];
    if (isSymlink) Deno.symlinkSync(retarget(Deno.readLinkSync(source)), target);
    else if (isDirectory) copyTree(source, target, copyFile, retarget);
    else if (isFile) copyFile(source, target);
  }
}
