import type { Environment } from "../../platform/environment.ts";
import { mayExist } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import type { PathResolver } from "../tool.ts";
import { candidateFiles, MAX_SEARCHED_BYTES, plainText } from "./search_candidates.ts";
import type { SeenFiles } from "./seen_files.ts";
import { listFiles } from "./walk.ts";

export interface FileMatch {
  path: string;
  real: string;
  rank: number;
}

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_PATHS = 100_000;

/** Lists, searches and reads the project's files for kolk itself, hiding whatever `read` would deny or ask for. */
export class ProjectFiles {
  readonly #hides: (path: string) => boolean;

  /** The rules for `tool` apply in addition to those for `read`. */
  constructor(
    private readonly resolver: PathResolver,
    private readonly env: Environment,
    private readonly scrub: Scrub,
    tool = "read",
    private readonly seen?: SeenFiles,
  ) {
    this.#hides = resolver.hiddenFrom(tool);
  }

  /** Lists the files below the working directory. `wanted` filters absolute paths before any other work is done. */
  paths(signal: AbortSignal, wanted?: (real: string) => boolean): Promise<string[]> {
    return this.pathsBelow(this.resolver.workspace.cwd, signal, wanted);
  }

  async pathsBelow(folder: string, signal: AbortSignal, wanted?: (real: string) => boolean): Promise<string[]> {
    const { resolver, env } = this;
    const paths: string[] = [];
    let listed = 0;
    for await (const batch of listFiles(folder, { resolver, env, signal })) {
      for (const real of wanted ? batch.filter(wanted) : batch) if (!this.#hides(real)) paths.push(resolver.show(real));
      if ((listed += batch.length) > MAX_PATHS) break;
    }
    return paths;
  }

  /**
   * Finds up to `limit` files in the project with a matching line. `rank` gets the unscrubbed text, and returns
   * undefined to skip the file.
   */
  async containing(
    pattern: string,
    signal: AbortSignal,
    limit: number,
    rank: (path: string, text: string, real: string) => number | undefined = () => 0,
  ): Promise<{ matches: FileMatch[]; isComplete: boolean }> {
    const { resolver, env } = this;
    const regex = new RegExp(pattern);
    const matches: FileMatch[] = [];
    for await (
      const batch of candidateFiles(resolver.workspace.root, regex, { resolver, hides: this.#hides, env, signal })
    ) {
      for (const real of batch) {
        const path = resolver.show(real);
        let isTooLarge = false;
        const text = plainText(real, MAX_SEARCHED_BYTES, () => isTooLarge = true) ?? "";
        // A file that is too large to search may contain a match.
        const ranked = isTooLarge || regex.test(text) ? rank(path, text, real) : undefined;
        if (ranked === undefined) continue;
        if (matches.length === limit) return { matches, isComplete: false };
        matches.push({ path, real, rank: ranked });
      }
    }
    return { matches, isComplete: true };
  }

  /** Counts the project's files that a rule hides from the model. `wanted` gets absolute paths. */
  async countHidden(signal: AbortSignal, wanted: (real: string) => boolean): Promise<number> {
    const { resolver, env } = this;
    let count = 0;
    for await (const batch of listFiles(resolver.workspace.root, { resolver, env, signal })) {
      count += batch.filter((real) => this.#hides(real) && wanted(real)).length;
    }
    return count;
  }

  exists(path: string): boolean {
    return mayExist(this.resolver.resolve(path));
  }

  /** Whether someone else has changed the file since the model saw it. */
  isStale(path: string): boolean {
    return this.seen?.isStale(this.resolver.resolve(path)) ?? false;
  }

  normalize(path: string): string {
    return this.resolver.show(this.resolver.resolve(path));
  }

  /** Returns the scrubbed text, with LF endings and no BOM. */
  text(path: string): string | undefined {
    const real = this.resolver.resolve(path);
    const isVisible = isWithin(this.resolver.workspace.root, real) && !this.#hides(real);
    const text = isVisible ? plainText(real, MAX_FILE_BYTES) : undefined;
    return text && this.scrub(text, real);
  }
}
