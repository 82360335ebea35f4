import { gitPath } from "../../agent/undo/git_folder.ts";
import { hasType } from "../../platform/file_stat.ts";
import type { GitHistory } from "../../platform/git.ts";
import type { Snapshot } from "../../store/snapshots/scanner.ts";
import { type Entry, walk } from "../../store/snapshots/tree.ts";
import { formatSize, oneLine } from "../../util/text.ts";

/** The project's state at one moment, or the reason why no worktree can be made from it. */
export type Seed = ProjectState | { obstacle: string };

export interface ProjectState {
  tree: Entry;
  copied: ReadonlyMap<string, Entry>;
  ignored: ReadonlySet<string>;
  history: GitHistory | undefined;
  cwd: string;
  linked: readonly string[];
}

const MAX_COPIED_BYTES = 1e9;

export function entriesOf(tree: Entry): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  walk(tree, (entry, path) => path !== ".git" && void entries.set(path, entry));
  return entries;
}

export function whyIncomplete(entries: ReadonlyMap<string, Entry>, [unsaved]: Snapshot["unsaved"]): string | undefined {
  const nested = entries.keys().find((path) => gitPath(`${path}/`));
  if (nested) return `${oneLine(nested.slice(0, -5), 60)} is a submodule or a nested repository`;
  if (unsaved) return `${oneLine(unsaved.path, 60)} cannot be copied`;
  const bytes = entries.values().reduce((sum, entry) => sum + (entry.id && hasType(entry, "file") ? entry.size : 0), 0);
  return bytes > MAX_COPIED_BYTES ? `the project's files exceed ${formatSize(MAX_COPIED_BYTES)}` : undefined;
}
