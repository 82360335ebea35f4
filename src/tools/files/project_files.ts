import type { Environment } from "../../platform/environment.ts";
import { mayExist } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import type { PathResolver } from "../tool.ts";
import { candidateFiles, LARGEST_SEARCHED, plainText } from "./candidates.ts";
import type { SeenFiles } from "./seen_files.ts";
import { listFiles } from "./walk.ts";

/** A file that a search found. */
export interface Holder {
  path: string;
  real: string;
  rank: number;
}

const LARGEST_FILE = 1024 * 1024;
const MAX_PATHS = 100_000;

/** The project's text as kolk itself looks at it. It shows nothing that `read` would refuse or ask for. */
export class ProjectFiles {
  readonly #hides: (path: string) => boolean;

  /** The rules of `tool` count beside those of `read`. */
  constructor(
    private readonly resolver: PathResolver,
    private readonly env: Environment,
    private readonly scrub: Scrub,
    tool = "read",
    private readonly seen?: SeenFiles,
  ) {
    this.#hides = resolver.hiddenFrom(tool);
  }

  /** The paths of the files below the working directory. `wanted` sees absolute paths, and saves work on the others. */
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
   * The files of the whole project that have a line which matches, up to `most`. `rank` sees a file's text before it is
   * scrubbed, and gives undefined for one that is not wanted.
   */
  async containing(
    pattern: string,
    signal: AbortSignal,
    most: number,
    rank: (path: string, text: string, real: string) => number | undefined = () => 0,
  ): Promise<{ holders: Holder[]; isComplete: boolean }> {
    const { resolver, env } = this;
    const regex = new RegExp(pattern);
    const holders: Holder[] = [];
    for await (
      const batch of candidateFiles(resolver.workspace.root, regex, { resolver, hides: this.#hides, env, signal })
    ) {
      for (const real of batch) {
        const path = resolver.show(real);
        let isTooLarge = false;
        const text = plainText(real, LARGEST_SEARCHED, () => isTooLarge = true) ?? "";
        // A file that is too large to search may have it.
        const ranked = isTooLarge || regex.test(text) ? rank(path, text, real) : undefined;
        if (ranked === undefined) continue;
        if (holders.length === most) return { holders, isComplete: false };
        holders.push({ path, real, rank: ranked });
      }
    }
    return { holders, isComplete: true };
  }

  /** How many files of the whole project a rule keeps from the model. `wanted` sees absolute paths. */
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

  /** The one way in which a path is written. */
  spell(path: string): string {
    return this.resolver.show(this.resolver.resolve(path));
  }

  /** Scrubbed, with LF endings and no BOM. */
  text(path: string): string | undefined {
    const real = this.resolver.resolve(path);
    const isVisible = isWithin(this.resolver.workspace.root, real) && !this.#hides(real);
    const text = isVisible ? plainText(real, LARGEST_FILE) : undefined;
    return text && this.scrub(text, real);
  }
}
