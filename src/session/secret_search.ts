import { tryOrUndefined } from "../util/attempt.ts";
import { isSecretFile } from "../safety/secrets/secret_files.ts";

/** Dependencies, caches and build output: large, and with none of the user's own secret files. */
const SKIPPED =
  /^(?:node_modules|bower_components|vendor|site-packages|\.?venv|__pycache__|target|dist|Pods|Library|AppData|\.(?:git|hg|svn|kolk|cache|tox|next|nuxt|gradle|m2|npm|yarn|pnpm-store|cargo|rustup|terraform|\w+_cache))$/;
/** A home folder is not searched to its end. */
const MAX_FOLDERS = 50_000;

export const changeTimeOf = (folder: string): number | undefined =>
  tryOrUndefined(() => Deno.statSync(folder).mtime?.getTime());
/** A second change within the clock's resolution would go unseen. */
export const isSettled = (changed: number): boolean => Date.now() - changed > 50;

/** Looks for secret files, ignored ones too, the nearest first. It works in steps, so that no launch waits for it. */
export class SecretSearch {
  /** In the order of the search, each with the time of change at which it was listed. */
  readonly #folders = new Map<string, number | undefined>();
  #remaining: Iterator<string> | undefined;

  constructor(starts: readonly string[], private readonly onFile: (path: string) => void) {
    for (const folder of starts) this.#folders.set(folder, undefined);
    this.restart();
  }

  /** The next pass lists only the folders that have changed. */
  restart(): void {
    this.#remaining = this.#folders.keys();
  }

  /** Goes on for so many folders. False once the pass is complete. */
  advance(folders: number): boolean {
    for (let count = 0; this.#remaining && count < folders; count++) {
      const next = this.#remaining.next();
      if (next.done) this.#remaining = undefined;
      else this.#visit(next.value);
    }
    return this.#remaining !== undefined;
  }

  /** Looks at the nearest folders, wherever the pass is. It stops early where they hold very many files. */
  checkNearest(folders: number, entries: number): void {
    for (const folder of this.#folders.keys()) {
      if (folders-- <= 0 || (entries -= this.#visit(folder, entries)) <= 0) return;
    }
  }

  /** Gives the number of entries that it read. A folder with more than `most` is listed again later. */
  #visit(folder: string, most = Infinity): number {
    const changed = changeTimeOf(folder);
    if (changed === undefined || changed === this.#folders.get(folder)) return 0;
    const entries = tryOrUndefined(() => Iterator.from(Deno.readDirSync(folder)).take(most).toArray()) ?? [];
    this.#folders.set(folder, entries.length < most && isSettled(changed) ? changed : undefined);
    for (const { name, isDirectory } of entries) {
      const path = `${folder}/${name}`;
      if (!isDirectory) {
        if (isSecretFile(path)) this.onFile(path);
      } else if (!SKIPPED.test(name) && !this.#folders.has(path) && this.#folders.size < MAX_FOLDERS) {
        this.#folders.set(path, undefined);
      }
    }
    return entries.length;
  }
}
