import { isWithin, join, realPath, relative } from "../../platform/paths.ts";
import { programAt } from "../../platform/programs.ts";
import { tryOrUndefined } from "../../util/attempt.ts";

const MAX_BYTES = 1_000_000;
const MAX_ENTRIES = 5_000;
const SKIPPED_FOLDER = /^(\.|(node_modules|vendor|target|dist|build|venv|__pycache__|site-packages)$)/;

/** Reads one folder of a project, within limits. What is unreadable or outside the project counts as missing. */
export class ProjectFolder {
  constructor(readonly root: string, readonly path: string) {}

  /** This folder and those above it, up to the root. */
  lineage(): ProjectFolder[] {
    const isTop = this.path === this.root || !isWithin(this.root, this.path);
    return isTop ? [this] : [this, ...new ProjectFolder(this.root, join(this.path, "..")).lineage()];
  }

  pathTo(other: ProjectFolder, name: string): string {
    return relative(this.path, join(other.path, name));
  }

  has(...names: string[]): boolean {
    return names.some((name) => this.#stat(name) !== undefined);
  }

  isExecutable(name: string): boolean {
    return programAt(join(this.path, name)) !== undefined;
  }

  /** Returns "" for a missing or huge file, and for anything but a regular file, because reading a pipe would block. */
  text(name: string): string {
    const info = this.#stat(name);
    const path = join(this.path, name);
    if (!info?.isFile || info.size > MAX_BYTES || !isWithin(realPath(this.root), realPath(path))) return "";
    return new TextDecoder().decode(tryOrUndefined(() => Deno.readFileSync(path))).replaceAll("\r\n", "\n");
  }

  /** Relative paths of the matching files in `below`, down to `depth` folders deeper. */
  find(pattern: RegExp, { below = ".", depth = 0 } = {}): string[] {
    const found: string[] = [];
    const queue = [{ folder: below, level: 0 }];
    let budget = MAX_ENTRIES;
    for (const { folder, level } of queue) {
      if (budget <= 0) break;
      tryOrUndefined(() => {
        for (const { name, isDirectory } of Deno.readDirSync(join(this.path, folder))) {
          if (budget-- <= 0) break;
          const path = join(folder, name);
          if (!isDirectory && pattern.test(path)) found.push(path);
          if (isDirectory && level < depth && !SKIPPED_FOLDER.test(name)) {
            queue.push({ folder: path, level: level + 1 });
          }
        }
      });
    }
    return found.sort();
  }

  #stat(name: string): Deno.FileInfo | undefined {
    return tryOrUndefined(() => Deno.statSync(join(this.path, name)));
  }
}
