import { type Change, type Effects, filesIn, FOLDER, idOf, same, type Version } from "./change.ts";
import { type Disk, foldersAbove, inodeIn } from "./disk.ts";
import { type Baseline, differing, gapsOf } from "./gaps.ts";
import { LARGE_FILE, REPLACED_FILE, SNAPSHOT_BYTES } from "./limits.ts";
import type { Scan } from "./tree_index.ts";

export interface CommandEffects extends Effects {
  /** The files that changed, saved or not. */
  touched: string[];
}

/** The file system's clock lags behind ours by up to a tick. */
const TICK_MS = 10;

/** What has become of the tree since a snapshot. In doubt a file is not taken for new, since undoing that deletes it. */
export function effectsSince(baseline: Baseline, scan: Scan, disk: Disk): CommandEffects {
  let room = SNAPSHOT_BYTES;
  const save = (path: string, limit = LARGE_FILE): Version => {
    const version = disk.save(path, Math.min(limit, room));
    if (idOf(version)) room -= disk.info(path)?.size ?? 0;
    return version;
  };
  const altered = [...scan.differing].map(([path, before]) => ({ path, before, after: save(path, REPLACED_FILE) }))
    .filter(({ before, after }) => !same(before, after));
  const appeared = scan.fresh.filter((path) => !baseline.skipped.has(path) && !isBelow(baseline.nested, path))
    .map((path): Change => ({ path, before: null, after: save(path) })).filter(({ after }) => after);
  const origin = originsOf(baseline, altered, appeared, disk);
  const { made = [], large = [], unknown = [] } = Object.groupBy(appeared, origin);
  const files = [...altered, ...made];
  const changes = withFolders(files, baseline, scan, disk);

  const unsaved = [...differing(baseline.skipped, disk), ...large.map(({ path }) => path)];
  const touched = [...filesIn(files), ...unsaved];
  const seen = [...changes, ...appeared].map(({ path }) => path);
  return {
    changes,
    touched,
    ...gapsOf(baseline, scan, disk, { unsaved, unknown: unknown.map(({ path }) => path), seen }),
  };
}

/** Tells a file that the command made from one that only came into view, or was moved in from an unsaved place. */
function originsOf(
  baseline: Baseline,
  altered: readonly Change[],
  appeared: readonly Change[],
  disk: Disk,
): (change: Change) => "made" | "large" | "unknown" {
  const savedBefore = new Set(altered.map(({ before }) => idOf(before)));
  const rulesChanged = [...altered, ...appeared].some(({ path }) => /(?:^|\/)\.gitignore$/.test(path));
  const mayHaveMoved = altered.some(({ path, after }) => !idOf(after) || !isOlder(baseline, disk, path));
  const unsavedInodes = new Set(
    [...baseline.outsiders].flatMap(([path, stamp]) => path.endsWith("/") ? [] : inodeIn(stamp)),
  );
  return ({ path, after }) => {
    if (after?.kind === "unsaved") return "large";
    if (baseline.outsiders.has(path)) return "unknown";
    if (savedBefore.has(idOf(after))) return "made";
    const older = isOlder(baseline, disk, path);
    if (wasHidden(baseline, path)) return older || rulesChanged ? "unknown" : "made";
    return older && (!mayHaveMoved || unsavedInodes.has(disk.info(path)?.ino ?? NaN)) ? "unknown" : "made";
  };
}

/** git sees no folders, so those that came and went are worked out from the files and from what was empty. */
function withFolders(files: readonly Change[], baseline: Baseline, scan: Scan, disk: Disk): Change[] {
  const changes = new Map(files.map((change) => [change.path, change]));
  const around = (some: readonly Change[]): string[] => some.flatMap(({ path }) => foldersAbove(path));

  for (const path of new Set([...baseline.emptyFolders, ...around(files.filter(({ before }) => before))])) {
    if (disk.info(path)?.isDirectory) continue;
    changes.set(path, { path, before: FOLDER, after: changes.get(path)?.after ?? disk.save(path, LARGE_FILE) });
  }

  const wereFiles = files.filter(({ after }) => after?.kind === "folder").map(({ path }) => path);
  const tops = new Set([
    ...scan.outsiders.flatMap((path) => path.endsWith("/") ? path.slice(0, -1) : []),
    ...wereFiles,
  ]);
  const filled = [...new Set([...around(files.filter(({ before }) => !before)), ...wereFiles])]
    .filter((path) => [path, ...foldersAbove(path)].some((folder) => tops.has(folder)));
  const empty = [...tops, ...filled.flatMap((path) => disk.subfolders(path))]
    .flatMap((path) => disk.emptyTree(path) ?? []);
  for (const path of [...filled, ...empty]) {
    const existed = baseline.emptyFolders.has(path) || baseline.outsiders.has(`${path}/`) ||
      (wasHidden(baseline, path) && isOlder(baseline, disk, path));
    if (!existed && !changes.has(path)) changes.set(path, { path, before: null, after: FOLDER });
  }
  return [...changes.values()];
}

/** Whether it lies in a folder that held files of which the snapshot has none. */
function wasHidden({ outsiders, emptyFolders }: Baseline, path: string): boolean {
  return foldersAbove(path).some((folder) => outsiders.has(`${folder}/`) && !emptyFolders.has(folder));
}

function isOlder({ at }: Baseline, disk: Disk, path: string): boolean {
  const info = disk.info(path);
  return ((info?.birthtime ?? info?.mtime)?.getTime() ?? Infinity) < at - TICK_MS;
}

function isBelow(folders: readonly string[], path: string): boolean {
  return folders.some((folder) => path.startsWith(folder));
}
