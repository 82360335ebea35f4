import type { Environment } from "../../platform/environment.ts";
import { mayExist } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import type { Locator } from "../tool.ts";
import { plainText } from "./candidates.ts";
import { isMachineMade } from "./machine_made.ts";
import { listFiles, walkFiles } from "./walk.ts";

export interface ProjectFile {
  /** As the model writes it. */
  path: string;
  /** With LF endings and no BOM. Empty for a file that was not opened. */
  text: string;
}

const LARGEST_FILE = 300_000;
const MOST_FILES = 20_000;
const MOST_PATHS = 100_000;
const MOST_BYTES = 12_000_000;

/** The project's text as kolk itself looks at it. It shows nothing that `read` would refuse or ask for. */
export class ProjectFiles {
  readonly #hides: (path: string) => boolean;

  constructor(private readonly locator: Locator, private readonly env: Environment, private readonly scrub: Scrub) {
    this.#hides = locator.hiddenFrom("read");
  }

  /** The files below the working directory. `complete` is false where a limit left some out. */
  async all(signal: AbortSignal): Promise<{ files: ProjectFile[]; complete: boolean }> {
    const { locator, env } = this;
    const files: ProjectFile[] = [];
    let bytes = 0;
    for await (const batch of walkFiles(locator.workspace.cwd, { locator, hides: this.#hides, env, signal })) {
      for (const real of batch) {
        const text = bytes < MOST_BYTES && !isMachineMade(real) && this.#load(real) || "";
        bytes += text.length;
        files.push({ path: locator.show(real), text });
      }
      if (files.length > MOST_FILES) break;
    }
    return { files, complete: bytes < MOST_BYTES && files.length <= MOST_FILES };
  }

  /** The paths of the files below the working directory. `wanted` sees absolute paths, and saves work on the others. */
  async paths(signal: AbortSignal, wanted?: (real: string) => boolean): Promise<string[]> {
    const { locator, env } = this;
    const paths: string[] = [];
    let listed = 0;
    for await (const batch of listFiles(locator.workspace.cwd, { locator, env, signal })) {
      for (const real of wanted ? batch.filter(wanted) : batch) if (!this.#hides(real)) paths.push(locator.show(real));
      if ((listed += batch.length) > MOST_PATHS) break;
    }
    return paths;
  }

  exists(path: string): boolean {
    return mayExist(this.locator.resolve(path));
  }

  /** The one way in which a path is written. */
  spell(path: string): string {
    return this.locator.show(this.locator.resolve(path));
  }

  text(path: string): string | undefined {
    const real = this.locator.resolve(path);
    return isWithin(this.locator.workspace.root, real) && !this.#hides(real) ? this.#load(real) : undefined;
  }

  #load(real: string): string | undefined {
    const text = plainText(real, LARGEST_FILE);
    return text && this.scrub(text);
  }
}
