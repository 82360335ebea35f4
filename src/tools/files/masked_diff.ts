import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from "diff";
import type { View } from "../../protocol/views.ts";
import type { Scrub } from "../../safety/scrubber.ts";

const DIFF_LIMIT_MS = 1000;

/** The real texts are compared, so that a changed secret still shows as a changed line. The masked ones are shown. */
export function maskedDiff(shown: string, before: string | undefined, after: string, scrub: Scrub): View {
  const options = { timeout: DIFF_LIMIT_MS, context: 3 };
  const from = before === undefined ? "/dev/null" : shown;
  const patch = structuredPatch(from, shown, before ?? "", after, undefined, undefined, options);
  if (!patch) return { kind: "text", text: `${shown} becomes:\n${scrub(after)}` };
  const [was, is] = [scrub(before ?? "").split("\n"), scrub(after).split("\n")];
  const hunks = patch.hunks.map((hunk) => {
    let [old, current] = [hunk.oldStart - 1, hunk.newStart - 1];
    const lines = hunk.lines.map((line) => {
      const sign = line.charAt(0);
      if (sign === "\\") return line;
      if (sign === " ") old++;
      return sign + (sign === "-" ? was[old++] : is[current++]);
    });
    return { ...hunk, lines };
  });
  return { kind: "diff", patch: formatPatch({ ...patch, hunks }, FILE_HEADERS_ONLY) };
}
