// Searches run git and ripgrep outside the sandbox, so nothing in the project may influence which program runs.
import { tryOrUndefined } from "../util/attempt.ts";
import { randomId } from "../util/ids.ts";
import { within } from "../util/time.ts";
import { capture } from "./capture.ts";
import { type Environment, minimalEnvironment } from "./environment.ts";
import { Git } from "./git.ts";
import { dirname, isWithin, join, realPath } from "./paths.ts";
import { foldersOnPath, programAt } from "./programs.ts";

const LIST_LIMIT_MS = 10_000;
const SCAN_LIMIT_MS = 20_000;
const SMALL_CHUNK = 16_000;

export interface Scan {
  /** A regular expression over bytes, in the syntax that ripgrep and PCRE share. */
  pattern: string;
  ending?: string;
}

/** Lists and filters files for a search, using git and ripgrep. */
export class SearchPrograms {
  constructor(
    private readonly project: string,
    private readonly env: Environment,
    private readonly signal: AbortSignal,
  ) {}

  /**
   * Lists the files that git does not ignore in a folder of the repository at `root`, sorted and relative to that
   * folder. A nested repository is one entry that ends in a slash. The list is empty if git fails.
   */
  async listFiles(root: string, folder: string, excludes: readonly string[]): Promise<string[]> {
    // With an empty index every file is untracked, so git lists what is on disk: no deleted file, and no stat calls.
    const env = { ...this.env, GIT_INDEX_FILE: missingPath(root), GIT_WORK_TREE: root };
    const args = ["ls-files", "-z", "--others", "--exclude-standard", ...excludes.map((one) => `--exclude=${one}`)];
    return await this.#git(folder, env, args, { limitMs: LIST_LIMIT_MS, allowPartial: false });
  }

  globalIgnoreFile(root: string): Promise<string> {
    const git = this.#find("git");
    const run: typeof capture = (_, args, options) => git ? capture(git, args, options) : Promise.resolve(undefined);
    return new Git(root, this.env, run).globalIgnoreFile();
  }

  /**
   * Returns the absolute paths of the files in which ripgrep, or else git grep, found no match. Listing these instead
   * of the matches makes every failure harmless: a file that the program skipped is simply not ruled out.
   */
  async filesWithout(folder: string, scan: Scan): Promise<Set<string>> {
    const ripgrep = this.#find("rg");
    const found = ripgrep ? await this.#ripgrep(ripgrep, folder, scan) : undefined;
    return new Set(found ?? await this.#gitGrep(folder, scan));
  }

  async #ripgrep(program: string, folder: string, scan: Scan): Promise<string[] | undefined> {
    const args = [
      ...["--no-config", "--files-without-match", "--null", "--path-separator=/", "--hidden", "--no-require-git"],
      ...["--encoding=none", "--no-unicode"],
      ...scan.ending ? [`--glob=*${scan.ending}`] : [],
      ...["--glob=!.git", "--glob=!node_modules/"],
      `--regexp=${scan.pattern.replace(/[^\0-\x7f]+/g, "(?u:$&)")}`,
      folder,
    ];
    // A version manager's shim would obey the configuration in its working directory.
    const { output, isComplete } = await this.#run(program, args, dirname(program), this.env, SCAN_LIMIT_MS);
    const names = splitNames(output);
    return names.length || isComplete ? names : undefined;
  }

  async #gitGrep(folder: string, { pattern, ending }: Scan): Promise<string[]> {
    const env = {
      ...minimalEnvironment(this.env),
      // Outside any repository, git reads none of the project's configuration.
      GIT_DIR: missingPath(folder),
      GIT_CONFIG_NOSYSTEM: "1",
      // git loads each file into memory, so this makes it give up on a huge one.
      GIT_ALLOC_LIMIT: "256m",
      LC_ALL: "C",
    };
    const args = [
      ...["grep", "--no-index", "--exclude-standard", "--files-without-match", "-z", "--text", "--no-color"],
      // One core is left for the listing, which runs meanwhile.
      `--threads=${Math.max(1, navigator.hardwareConcurrency - 1)}`,
      ...["--perl-regexp", "-e", pattern, "--", ...ending ? [`*${ending}`] : [], ":!*node_modules/*"],
    ];
    const names = await this.#git(folder, env, args, { limitMs: SCAN_LIMIT_MS, allowPartial: true });
    const prefix = join(folder, "/");
    return names.map((name) => prefix + name);
  }

  async #git(
    folder: string,
    env: Environment,
    args: string[],
    { limitMs, allowPartial }: { limitMs: number; allowPartial: boolean },
  ): Promise<string[]> {
    const run: typeof capture = async (_, fullArgs) => {
      const { output, isComplete } = await this.#run(this.#find("git"), fullArgs, folder, env, limitMs);
      return isComplete || allowPartial ? output : undefined;
    };
    return splitNames(await new Git(folder, env, run).query(args));
  }

  /** Skips a program that is inside the project, or is linked from or into it. */
  #find(name: string): string | undefined {
    return foldersOnPath(this.env).values().map((folder) => programAt(join(folder, name))).find((path) =>
      path && ![path, realPath(dirname(path)), realPath(path)].some((place) => isWithin(this.project, place))
    );
  }

  /** Returns what the program wrote before it exited or timed out. */
  async #run(
    program: string | undefined,
    args: string[],
    cwd: string,
    env: Environment,
    limitMs: number,
  ): Promise<{ output: string; isComplete: boolean }> {
    this.signal.throwIfAborted();
    const signal = AbortSignal.any([this.signal, AbortSignal.timeout(limitMs)]);
    const options = { args, cwd, env, clearEnv: true, stdin: "null", stdout: "piped", stderr: "null", signal } as const;
    const child = program ? tryOrUndefined(() => new Deno.Command(program, options).spawn()) : undefined;
    if (!child) return { output: "", isComplete: false };
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    let output = "";
    for await (const chunk of child.stdout) {
      output += decoder.decode(chunk, { stream: true });
      // The programs write one name at a time, and waking up for each costs half as much as the search.
      if (chunk.length < SMALL_CHUNK) await within(1, child.status);
    }
    const status = await child.status;
    this.signal.throwIfAborted();
    // A search that finds nothing exits with 1.
    return { output, isComplete: status.code <= 1 && !signal.aborted };
  }
}

/** A name without its terminating NUL was cut off, and is dropped. */
function splitNames(output = ""): string[] {
  return output.split("\0").slice(0, -1);
}

function missingPath(folder: string): string {
  return join(folder, `.kolk-none-${randomId(12)}`);
}
