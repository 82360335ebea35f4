import { structuredPatch } from "diff";
import type { Scrub } from "../../safety/scrubber.ts";
import { type Change, idOf, isOfFile, modeOf, unbrokenRuns, type Version } from "../../store/snapshots/change.ts";
import type { ContentStore } from "../../store/snapshots/contents.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { listed } from "../../util/text.ts";

type Content = Pick<ContentStore, "get" | "isLarge">;

const MAX_CHARACTERS = 1_000_000;
const FILE_LIMIT_MS = 1000;

/** The changes as a patch in git's form. What somebody else did to a file in between is not in it. */
export function patchOf(changes: readonly Change[], content: Content, scrub: Scrub): string {
  const runs = unbrokenRuns(changes).filter((change) => isOfFile(change) && !change.ignored);
  let patch = "";
  for (const [index, change] of runs.entries()) {
    const part = filePatch(change, content, scrub);
    if (patch.length + part.length > MAX_CHARACTERS) {
      return `${patch}Too large to show: ${listed(runs.slice(index).map(({ path }) => path), 50)}\n`;
    }
    patch += part;
  }
  return patch;
}

function filePatch({ path, before, after }: Change, content: Content, scrub: Scrub): string {
  const [oldMode, newMode] = [gitMode(before), gitMode(after)];
  const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const header = [`diff --git ${a} ${b}`];
  if (!oldMode) header.push(`new file mode ${newMode}`);
  else if (!newMode) header.push(`deleted file mode ${oldMode}`);
  else if (oldMode !== newMode) header.push(`old mode ${oldMode}`, `new mode ${newMode}`);

  const [from, to] = [oldMode ? a : "/dev/null", newMode ? b : "/dev/null"];
  // Whole files are scrubbed, because a hunk may start in the middle of a key.
  const [was, is] = [before, after].map((version) => textOf(version, content)).map((text) => text && scrub(text, path));
  const options = { context: 3, timeout: FILE_LIMIT_MS };
  const hunks = was === undefined || is === undefined
    ? undefined
    : structuredPatch("", "", was, is, "", "", options)?.hunks;
  const body = hunks?.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldLines ? oldStart : oldStart - 1},${oldLines} +${newLines ? newStart : newStart - 1},${newLines} @@`,
    ...lines,
  ]);
  const rest = !body ? [`Files ${from} and ${to} differ`] : body.length ? [`--- ${from}`, `+++ ${to}`, ...body] : [];
  return [...header, ...rest, ""].join("\n");
}

/** Undefined for what is large, is not text, or was not saved. */
function textOf(version: Version, content: Content): string | undefined {
  const id = idOf(version);
  if (!id) return version?.kind === "unsaved" ? undefined : "";
  if (content.isLarge(id)) return undefined;
  const text = tryOrUndefined(() => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(content.get(id)));
  return text?.includes("\0") ? undefined : text;
}

function gitMode(version: Version): string | undefined {
  if (!version || version.kind === "folder") return undefined;
  return version.kind === "link" ? "120000" : (modeOf(version) ?? 0) & 0o100 ? "100755" : "100644";
}

function quoted(path: string): string {
  return /["\\\p{Cc}]/u.test(path) ? JSON.stringify(path) : path;
}
