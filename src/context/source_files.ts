import { changeStamp } from "../platform/files.ts";
import { existingPath, join } from "../platform/paths.ts";
import { KolkError } from "../protocol/errors.ts";
import { mayHoldCredentials } from "../safety/secrets/secret_files.ts";
import { isGeneratedFile } from "../tools/files/file_info.ts";
import { listFiles } from "../tools/files/walk.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import type { ContextDeps } from "./services.ts";
import { decodeText, readStart } from "./file_text.ts";

const MAX_FILE_BYTES = 1024 * 1024;
/** A large file whose lines average this length is a bundle or data. */
const MAX_AVERAGE_LINE = 2000;
/** Outside a repository, the folder may be arbitrarily large. */
const MAX_LISTED = 100_000;

/** Lists and reads the files that the index and the locator may use. Paths are relative to the project root. */
export class SourceFiles {
  readonly #root: string;
  readonly #hides: (path: string) => boolean;

  constructor(private readonly deps: Pick<ContextDeps, "resolver" | "git" | "env">) {
    this.#root = deps.resolver.workspace.root;
    this.#hides = deps.resolver.hiddenFrom("read");
  }

  /** Returns the files that are not ignored, including those that a rule denies. */
  async paths(signal: AbortSignal): Promise<string[]> {
    const { resolver, env } = this.deps;
    const { length } = join(this.#root, "/");
    const paths: string[] = [];
    for await (const batch of listFiles(this.#root, { resolver, env, signal })) {
      for (const real of batch) paths.push(real.slice(length));
      if (paths.length > MAX_LISTED) break;
    }
    return paths;
  }

  /** Returns each file with a stamp that changes when the file does. Only dirty files need a `stat`. */
  async stamps(signal: AbortSignal): Promise<{ head?: string; stamps: Map<string, string> }> {
    const { git, resolver } = this.deps;
    if (!resolver.workspace.inRepository) {
      return { stamps: new Map((await this.paths(signal)).map((path) => [path, this.stampOf(path)])) };
    }
    const [stamps, status] = await Promise.all([git.stagedFiles(), git.status()]);
    if (!stamps || !status) {
      throw new KolkError("git could not list the project's files. Run 'git status' to see why.");
    }
    for (const path of status.dirty) stamps.set(path, this.stampOf(path));
    return { head: status.head, stamps };
  }

  stampOf(path: string): string {
    const info = tryOrUndefined(() => Deno.lstatSync(join(this.#root, path)));
    return info ? changeStamp(info) : "gone";
  }

  /** Whether a rule of this session denies reading the file. Other sessions may have other rules. */
  isHidden(path: string): boolean {
    return this.#hides(join(this.#root, path));
  }

  /** Returns the text unscrubbed, or undefined for a file that kolk never selects automatically. */
  read(path: string): string | undefined {
    const real = join(this.#root, path);
    if (isGeneratedFile(path) || mayHoldCredentials(path) || /(?:^|\/)node_modules\//.test(path)) return undefined;
    return tryOrUndefined(() => {
      if (this.isHidden(path) || existingPath(real) !== real) return undefined;
      const start = readStart(real, path, MAX_FILE_BYTES);
      if (start.size > MAX_FILE_BYTES) return undefined;
      const text = decodeText(start, path);
      const isData = text.length > 5 * MAX_AVERAGE_LINE && hasFewerLines(text, text.length / MAX_AVERAGE_LINE);
      return isData ? undefined : text;
    });
  }
}

function hasFewerLines(text: string, count: number): boolean {
  return text.split("\n", Math.ceil(count)).length < count;
}

/** Sorts paths by distance from the folder `from`: first by the steps up, then by the steps down. */
export function nearestFirst(paths: Iterable<string>, from: string): string[] {
  const here = from.split("/").filter(Boolean);
  const distance = (path: string): number => {
    const folders = path.split("/").slice(0, -1);
    const shared = here.findIndex((name, index) => folders[index] !== name);
    const common = shared < 0 ? here.length : shared;
    return (here.length - common) * 1000 + folders.length - common;
  };
  return [...Map.groupBy(paths, distance)].sort(([a], [b]) => a - b).flatMap(([, group]) => group);
}
