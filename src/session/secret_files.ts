import { changeStamp } from "../platform/files.ts";
import { basename, dirname, join, realPath } from "../platform/paths.ts";
import type { PolicyPaths } from "../safety/policy.ts";
import { valuesIn } from "../safety/secrets/file_values.ts";
import { KnownValues } from "../safety/secrets/known_values.ts";
import { isSecretFile, type SecretFormat, secretFormatOf } from "../safety/secrets/secret_files.ts";
import { trackedValuesOf } from "../safety/secrets/tracked_values.ts";
import { namesIn, tryOrUndefined } from "../util/attempt.ts";
import { startTimer } from "../util/time.ts";

export interface SecretFile {
  format: SecretFormat;
  stamp?: string;
  /** Each of its values, together with its name. */
  lines?: KnownValues;
}

/** Where tools keep credentials, besides the files right in the home folder. */
const IN_HOME = [".aws/credentials", ".docker/config.json", ".kube/config", ".config/gh/hosts.yml", ".gem/credentials"];
const EXAMPLES = [".env.example", ".env.sample", ".env.template", ".env.dist"];
const LARGEST_FILE = 256 * 1024;
/** What is searched before any text is scrubbed. It takes a few milliseconds, and covers most projects whole. */
const NEAREST = { folders: 200, entries: 2000 };
const FRESH_MS = 500;
const BACKGROUND = { delayMs: 200, folders: 50 };

/** Tracks the secret files of the project and the home folder, and their values. It never forgets a value. */
export class SecretFiles {
  readonly values = new KnownValues();
  /** The names that these files give values to. */
  readonly names = new Set<string>();
  /** By the path that was found, and by the real one if that is a link. */
  readonly #files = new Map<string, SecretFile>();
  readonly #search: SecretSearch;
  #outerFolders: [folder: string, changed: number][] | undefined;
  #checkedAt = -Infinity;
  #cancelTimer: (() => void) | undefined;

  constructor(private readonly places: Pick<PolicyPaths, "root" | "cwd" | "home">) {
    this.#search = new SecretSearch([places.cwd, places.root], (path) => this.at(path));
  }

  /** Returns the current state of the secret file at an absolute path, or undefined for any other file. */
  at(path: string): SecretFile | undefined {
    let file = this.#files.get(path);
    const format = file?.format ?? secretFormatOf(path);
    if (!format) return undefined;
    if (!file) this.#files.set(path, file = { format }).set(tryOrUndefined(() => realPath(path)) ?? path, file);
    this.#read(path, file);
    return file;
  }

  /** Returns every secret file, after a complete search. */
  paths(): string[] {
    this.refresh(0);
    this.#search.restart();
    this.finishSearch();
    return [...this.#files.keys()];
  }

  /** Finds files by name alone, for a command that changes directory before it names one. */
  named(name: string): SecretFile[] {
    return [...this.#files].filter(([path]) => basename(path) === name).map(([, file]) => file);
  }

  /** Reads what has changed nearby, unless that was done within `maxAgeMs`. */
  refresh(maxAgeMs = FRESH_MS): void {
    if (performance.now() - this.#checkedAt < maxAgeMs) return;
    for (const [path, file] of this.#files) this.#read(path, file);
    this.#findOutside();
    this.#search.checkNearest(NEAREST.folders, NEAREST.entries);
    this.#checkedAt = performance.now();
  }

  /** Searches the whole project again while the model thinks. */
  searchInBackground(): void {
    const step = (): void => {
      if (this.#search.advance(BACKGROUND.folders)) this.#cancelTimer = startTimer(0, step);
    };
    this.close();
    this.#search.restart();
    this.#cancelTimer = startTimer(BACKGROUND.delayMs, step);
  }

  finishSearch(): void {
    this.#search.advance(Infinity);
  }

  close(): void {
    this.#cancelTimer?.();
  }

  /** dotenv and direnv also load files from the folders above. */
  #findOutside(): void {
    // Looking for a missing file is slow, and none can appear without a change to a folder on the way to it.
    if (this.#outerFolders?.every(([folder, changed]) => changeTimeOf(folder) === changed)) return;
    const { cwd, home } = this.places;
    const above: string[] = [];
    for (let folder = dirname(cwd); folder !== dirname(folder); folder = dirname(folder)) above.push(folder);
    const folders = [...above, home, ...[".config", ...IN_HOME.map(dirname)].map((name) => join(home, name))];
    this.#outerFolders = folders.flatMap((folder) => {
      const changed = changeTimeOf(folder);
      return changed === undefined ? [] : [[folder, isSettled(changed) ? changed : NaN]];
    });
    const paths = [
      ...above.flatMap((folder) => [join(folder, ".env"), join(folder, ".envrc")]),
      ...[...namesIn(home).filter(isSecretFile), ...IN_HOME].map((name) => join(home, name)),
    ];
    for (const path of paths) if (tryOrUndefined(() => Deno.lstatSync(path))) this.at(path);
  }

  #read(path: string, file: SecretFile): void {
    const stamp = stampOf(path);
    if (!stamp || stamp === file.stamp) return;
    file.stamp = stamp;
    const examples = file.format === "env" ? EXAMPLES.map((name) => textOf(join(dirname(path), name))).join("\n") : "";
    const published = valuesIn(examples, "env").map(({ start, end }) => examples.slice(start, end));
    const text = textOf(path);
    for (const { name } of valuesIn(text, file.format)) this.names.add(name);
    const { everywhere, lines } = trackedValuesOf(text, file.format, [...published, basename(this.places.root)]);
    for (const value of everywhere) this.values.add(value);
    file.lines = new KnownValues(lines);
  }
}

/** Only a regular file has a stamp: a password manager may serve `.env` as a pipe, and opening that would block. */
function stampOf(path: string): string | undefined {
  const info = tryOrUndefined(() => Deno.statSync(path));
  if (!info?.isFile || info.size > LARGEST_FILE) return undefined;
  return changeStamp(info);
}

/** Returns "" for a binary file. PowerShell writes UTF-16. */
function textOf(path: string): string {
  const bytes = stampOf(path) && tryOrUndefined(() => Deno.readFileSync(path)) || new Uint8Array();
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  return /[^\P{Cc}\s]/u.test(text) ? "" : text;
}

/** Dependencies, caches and build output: large, and with none of the user's own secret files. */
const SKIPPED =
  /^(?:node_modules|bower_components|vendor|site-packages|\.?venv|__pycache__|target|dist|Pods|Library|AppData|\.(?:git|hg|svn|kolk|cache|tox|next|nuxt|gradle|m2|npm|yarn|pnpm-store|cargo|rustup|terraform|\w+_cache))$/;
/** A home folder is not searched to its end. */
const MAX_FOLDERS = 50_000;

const changeTimeOf = (folder: string): number | undefined =>
  tryOrUndefined(() => Deno.statSync(folder).mtime?.getTime());
/** A second change within the clock's resolution would go unseen. */
const isSettled = (changed: number): boolean => Date.now() - changed > 50;

/** Looks for secret files, ignored ones too, the nearest first. It works in steps, so that no launch waits for it. */
class SecretSearch {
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

  /** Searches this many more folders. Returns false once the pass is complete. */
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

  /** Returns the number of entries read. A folder with more than `most` is listed again later. */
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
