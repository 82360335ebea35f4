import { basename } from "../../platform/paths.ts";
import { formatSize, listed } from "../../protocol/text.ts";
import { type Effects, HARM } from "./change.ts";
import { type Disk, foldersAbove } from "./disk.ts";
import { LARGE_FILE } from "./limits.ts";
import type { Scan } from "./tree_index.ts";

/** What a snapshot noted beside the files that it saved. The maps give each path's stamp. */
export interface Baseline {
  at: number;
  /** Too large, or unreadable. */
  skipped: ReadonlyMap<string, string>;
  outsiders: ReadonlyMap<string, string>;
  emptyFolders: ReadonlySet<string>;
  nested: readonly string[];
  /** The files in which git keeps its own state. */
  gitState: ReadonlyMap<string, string>;
}

/** The paths that a command's changes have accounted for. */
interface Found {
  unsaved: string[];
  /** They may have been there before. */
  unknown: string[];
  seen: string[];
}

/** Tools write these anew all the time. */
const DISPOSABLE = /(?:\.(?:log|pyc|o|tmp|tsbuildinfo|coverage|eslintcache|DS_Store)|(?:^|\/)__pycache__\/)$/;
const UNFINISHED: Readonly<Record<string, string>> = {
  "MERGE_HEAD": "merge",
  "CHERRY_PICK_HEAD": "cherry-pick",
  "REVERT_HEAD": "revert",
  "rebase-merge": "rebase",
};

/** What a command did, or may have done, that no snapshot holds. */
export function gapsOf(
  baseline: Baseline,
  scan: Scan,
  disk: Disk,
  { unsaved, unknown, seen }: Found,
): Omit<Effects, "changes"> {
  const nested = [...new Set([...baseline.nested, ...scan.nested])];
  const explained = new Set(
    [...seen, ...unsaved, ...nested].flatMap((path) => [path, `${path}/`, ...foldersAbove(path).map((up) => `${up}/`)]),
  );
  const isIgnored = (path: string): boolean => !explained.has(path) && !baseline.emptyFolders.has(path.slice(0, -1));
  const altered = differing(baseline.outsiders, disk).filter(isIgnored);
  const ignored = [...altered, ...scan.outsiders.filter((path) => !baseline.outsiders.has(path) && isIgnored(path))];
  const unwatched = [...baseline.outsiders.keys()]
    .filter((path) => path.endsWith("/") && isIgnored(path) && !altered.includes(path) && !DISPOSABLE.test(path));
  const { gone = [], staying = [] } = Object.groupBy(nested, (path) => disk.info(path) ? "staying" : "gone");
  const gitState = differing(baseline.gitState, disk);
  const [unfinished] = gitState.flatMap((path) => disk.info(path) && UNFINISHED[basename(path)] || []);

  const sentence = (words: string, paths: string[]): string[] => paths.length ? [`${words}: ${listed(paths)}.`] : [];
  const gaps = [
    ...sentence(`Changed, and not saved because over ${formatSize(LARGE_FILE)} or unreadable`, unsaved),
    ...sentence("Changed, and not saved because git ignores it", ignored),
    ...sentence("Removed, and not saved because it was a repository of its own", gone),
    ...sentence("Not taken for new, because it was there before or was moved in", unknown),
    ...sentence("Nested repositories are not covered", staying),
    ...sentence("Ignored folders are not covered", unwatched),
    ...gitState.length
      ? ["Git's own state (commits, branches, index, stash) was changed, and stays so. See 'git status'."]
      : [],
    ...unfinished ? [`A ${unfinished} was left unfinished. If it still is, 'git ${unfinished} --abort' ends it.`] : [],
  ];
  const destroyed = gone.length || unsaved.some((path) => baseline.skipped.has(path)) ||
    altered.some((path) => !DISPOSABLE.test(path) && !(path.endsWith("/") && disk.info(path)));
  return { gaps, harm: destroyed ? HARM.destroyed : HARM.none };
}

export function differing(stamps: ReadonlyMap<string, string>, disk: Disk): string[] {
  return [...stamps].filter(([path, stamp]) => disk.stamp(path) !== stamp).map(([path]) => path);
}
