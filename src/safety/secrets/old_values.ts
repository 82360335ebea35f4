import { randomParts } from "./file_values.ts";
import { SECRET, type Span } from "./masks.ts";
import { isSecretFile } from "./secret_files.ts";

const DIFF_START = /^diff --git .* b\/(.+)/;
const HIT_IN_REVISION = /^[^\s:]+:([^\s:]+):/;
const ASSIGNMENT = /(?<!\w)([A-Z][A-Z\d_]{0,80})=\S+/g;

/**
 * Earlier values of secret files in git's output, which no file has any more: in a word diff, a blame, a search of a
 * revision, or lines that a pipe has parted from their header. `isSecretName` tells a variable of such a file.
 */
export function findOldValues(text: string, isSecretName: (name: string) => boolean): Span[] {
  const spans: Span[] = [];
  let inSecretDiff = false;
  for (const { 0: line, index: offset } of text.matchAll(/[^\r\n]+/g)) {
    const path = DIFF_START.exec(line)?.[1];
    if (path || line.startsWith("commit ")) inSecretDiff = isSecretFile(path ?? "");
    const isFromSecretFile = inSecretDiff || isSecretFile(HIT_IN_REVISION.exec(line)?.[1] ?? "");
    for (const { 0: assignment, 1: name = "", index } of line.matchAll(ASSIGNMENT)) {
      if (!(isFromSecretFile || isSecretName(name)) || !randomParts(assignment.slice(name.length)).length) continue;
      spans.push({ start: offset + index + name.length + 1, end: offset + index + assignment.length, label: SECRET });
    }
  }
  return spans;
}
