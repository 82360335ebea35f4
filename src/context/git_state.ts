import type { GitStatus } from "../platform/git.ts";
import { join } from "../platform/paths.ts";
import type { Attachment } from "../protocol/messages.ts";
import { listed, oneLine } from "../util/text.ts";
import type { RecallParts } from "./parts.ts";

const MAX_NAMED = 20;

/** The branch, and the files that differ from the last commit. */
export function describeGit(
  { head, branch, dirty }: GitStatus,
  { resolver, scrub }: Pick<RecallParts, "resolver" | "scrub">,
): Attachment {
  const { root, cwd } = resolver.workspace;
  const hides = resolver.hiddenFrom("read");
  const all = dirty.map((path) => join(root, path));
  const isNear = (path: string): boolean => path.startsWith(`${cwd}/`);
  const named = [...all.filter(isNear), ...all.filter((path) => !isNear(path))].values()
    .filter((path) => !hides(path)).take(MAX_NAMED).map(resolver.show).toArray();
  const more = dirty.length > MAX_NAMED ? ` and ${dirty.length - named.length} more` : "";
  const place = branch ? `on branch ${oneLine(branch, 120)}` : `detached at ${head?.slice(0, 8)}`;
  const files = named.length ? listed(named, MAX_NAMED) + more : "only files that you may not read";
  const changes = dirty.length ? `uncommitted: ${files}` : "nothing uncommitted";
  return { kind: "git", text: scrub(`[git: ${place}; ${changes}]`) };
}
