import ignore, { type Ignore } from "ignore";
import { isWithin, relative } from "../../platform/paths.ts";
import type { PolicyPaths } from "../../safety/policy.ts";
import { HOME_LIMITS, PROJECT_LIMITS, type TreeLimits } from "../../store/snapshots/limits.ts";
import type { Scope } from "../../store/snapshots/scanner.ts";
import { gitPath, isSavedInGit } from "./git_folder.ts";
import type { GitIgnoreStatus } from "./git_ignore_status.ts";

const names = (list: string): ReadonlySet<string> => new Set(list.split(" "));

/** Tools regenerate these, so changes to them are not reported. */
const CACHES = names(
  "__pycache__ .pytest_cache .mypy_cache .ruff_cache .turbo .parcel-cache .zig-cache zig-cache .sass-cache",
);
/** Only a tool gives a folder one of these names. */
const GENERATED = names(
  "node_modules bower_components .pnpm-store .tox .nox .gradle .next .nuxt .svelte-kit .angular .dart_tool " +
    ".stack-work dist-newstyle elm-stuff .terraform DerivedData .hg .svn .jj",
);
/** People use these names for sources too, so they count only where git ignores the folder. */
const GENERATED_IF_IGNORED = names("build _build .build dist target obj zig-out vendor deps Pods .venv venv .cache");
const GENERATED_MARKERS = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt", ".ninja_log"];
/** A build or an environment may have been made in the middle of the sources. */
const SOURCE_MARKERS = [".git", "CMakeLists.txt", "pyproject.toml", "setup.py", "requirements.txt"];
/** Other programs keep their state in these folders of a home, and change it all the time. */
const PROGRAM_STATE = /^(?:\.(?!git$)[^/]*|Library|AppData)$/;

export function isCache(path: string): boolean {
  return CACHES.has(path.slice(path.lastIndexOf("/") + 1));
}

/** Returns kolk's own files and folders, which are not part of a project even if they lie in it. */
export function ownPaths({ root, kolkHome, ownFiles }: PolicyPaths): string[] {
  const own = [kolkHome, ...ownFiles.flatMap((file) => ["", "-wal", "-shm", "-locks"].map((ending) => file + ending))];
  // kolk's own worktrees lie in its home.
  return own.filter((place) => !isWithin(place, root));
}

/**
 * Decides what a snapshot includes: all but dependency and build folders, most of `.git`, and the user's exclusions.
 */
export class ProjectScope implements Scope {
  readonly key: string;
  readonly limits: TreeLimits;
  readonly #isHome: boolean;
  readonly #hidden: ReadonlySet<string>;
  readonly #excluded: Ignore | undefined;
  /** By inode and path, whether git's view of a folder lets it be excluded. */
  readonly #verdicts = new Map<string, Promise<boolean>>();

  /** `exclude` is the user's setting, in the syntax of `.gitignore`. */
  constructor(places: PolicyPaths, private readonly ignores: GitIgnoreStatus, exclude: readonly string[] = []) {
    const { root, home, realPath } = places;
    this.key = JSON.stringify([root, ...exclude]);
    this.#isHome = isWithin(root, home);
    this.limits = this.#isHome ? HOME_LIMITS : PROJECT_LIMITS;
    const own = ownPaths(places).map(realPath).filter((place) => isWithin(root, place));
    this.#hidden = new Set(own.map((place) => relative(root, place)));
    this.#excluded = exclude.length ? ignore({ ignorecase: false, allowRelativePaths: true }).add(exclude) : undefined;
  }

  hides(path: string): boolean {
    return this.#hidden.has(path);
  }

  excludesFile(path: string): boolean {
    const inGit = gitPath(path);
    return inGit ? !isSavedInGit(inGit, "file") : this.isExcludedByUser(path);
  }

  isExcludedByUser(path: string): boolean {
    return this.#excluded?.ignores(path) ?? false;
  }

  excludesFolder(path: string, inode: number, has: (name: string) => boolean): boolean | Promise<boolean> {
    const inGit = gitPath(path);
    if (inGit) return !isSavedInGit(inGit, "folder");
    if (this.isExcludedByUser(`${path}/`) || (this.#isHome && PROGRAM_STATE.test(path))) return true;
    const name = path.slice(path.lastIndexOf("/") + 1);
    if (CACHES.has(name)) return true;
    const isGenerated = GENERATED.has(name) || (GENERATED_MARKERS.some(has) && !SOURCE_MARKERS.some(has));
    if (!isGenerated && !GENERATED_IF_IGNORED.has(name)) return false;
    const key = `${inode} ${isGenerated} ${path}`;
    const verdict = this.#verdicts.get(key) ??
      (isGenerated
        ? this.ignores.isTracked(path).then((isTracked) => !isTracked)
        : this.ignores.among([`${path}/`]).then(({ size }) => size > 0));
    this.#verdicts.set(key, verdict);
    return verdict;
  }
}
