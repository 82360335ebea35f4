import { existingPath, join } from "../platform/paths.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { KolkError } from "../protocol/errors.ts";
import { isGeneratedFile } from "../tools/files/file_info.ts";
import { listFiles } from "../tools/files/walk.ts";
import { mayHoldCredentials } from "../safety/secrets/secret_files.ts";
import { decodeText, readStart } from "./file_text.ts";
import type { ContextDeps } from "./deps.ts";

const MAX_FILE_BYTES = 1024 * 1024;
/** A file whose lines are this long on average, and that is no one-liner, is a bundle or data. */
const MAX_AVERAGE_LINE = 2000;
/** Outside a repository nothing says where the project ends. */
const MAX_LISTED = 100_000;

/** The project's files as the index and the locator see them. Paths start from the root. */
export class SourceFiles {
  readonly #root: string;
  readonly #hides: (path: string) => boolean;

  constructor(private readonly deps: Pick<ContextDeps, "resolver" | "git" | "env">) {
    this.#root = deps.resolver.workspace.root;
    this.#hides = deps.resolver.hiddenFrom("read");
  }

  /** Those that are not ignored. Hidden ones are among them. */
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

  /** Every file that git lists, with a stamp that changes when it does. git has looked at each, so kolk need not. */
  async stamps(signal: AbortSignal): Promise<{ head?: string; stamps: Map<string, string> }> {
    const { git, resolver } = this.deps;
    if (!resolver.workspace.inRepository) {
      return { stamps: new Map((await this.paths(signal)).map((path) => [path, this.stampOf(path)])) };
    }
    const [stamps, status] = await Promise.all([git.stagedFiles(), git.status()]);
    if (!stamps || !status) {
      throw new KolkError("git cannot list the project's files. See what 'git status' says here.");
    }
    for (const path of status.dirty) stamps.set(path, this.stampOf(path));
    return { head: status.head, stamps };
  }

  stampOf(path: string): string {
    const info = tryOrUndefined(() => Deno.lstatSync(join(this.#root, path)));
    return info ? `${info.size} ${info.mtime?.getTime()} ${info.ctime?.getTime()} ${info.ino}` : "gone";
  }

  /** Whether a rule of this session keeps it from the model. Another session's may differ. */
  isHidden(path: string): boolean {
    return this.#hides(join(this.#root, path));
  }

  /** Its text, not yet scrubbed. Undefined for a file that kolk never picks by itself. */
  read(path: string): string | undefined {
    const real = join(this.#root, path);
    if (isMachineMade(path) || mayHoldCredentials(path) || /(?:^|\/)node_modules\//.test(path)) return undefined;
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

/** Those in the working directory first, then by how far up, and then down, the way to them goes. */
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
