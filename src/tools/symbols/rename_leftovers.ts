// Lists what a rename leaves for the user to check.
import { basename } from "../../platform/paths.ts";
import { oneLine, plural } from "../../util/text.ts";
import type { FileMatch, ProjectFiles } from "../files/project_files.ts";
import { wordPattern } from "./identifiers.ts";
import type { ReferenceVerdict } from "./members.ts";
import type { Reference } from "./references.ts";
import { familyOf } from "./source_files.ts";
import type { CodeSymbol } from "./symbol.ts";

const MAX_LISTED = 20;
const MAX_LINE_LENGTH = 160;

interface Hit {
  line: string;
  /** Undefined outside the code of the target's languages. */
  verdict?: ReferenceVerdict;
}

/** Lists the lines that keep the old name, starting with code that may refer to the target. */
export function leftoverLines(
  files: ProjectFiles,
  matches: readonly FileMatch[],
  judged: readonly Reference[],
  old: string,
): string[] {
  const byPath = Map.groupBy(judged, ({ file }) => file.path);
  const hits = matches.flatMap(({ path }): Hit[] => {
    const own = byPath.get(path) ?? [];
    const text = own[0]?.file.text ?? files.text(path);
    return text === undefined ? [{ line: `${path}:1: (too large to show)` }] : hitsIn(path, text, own, old);
  });
  const linesWith = (wanted?: ReferenceVerdict): string[] =>
    hits.filter(({ verdict }) => verdict === wanted).map(({ line }) => line);
  const unsure = linesWith("unsure");
  const lines = [...unsure, ...linesWith("no"), ...linesWith(undefined)];
  return [
    ...unsure.length ? [`${plural(unsure.length, "line")} may refer to the same ${old} and should be checked:`] : [],
    ...lines.slice(0, MAX_LISTED),
    ...lines.length > MAX_LISTED ? [`(and ${lines.length - MAX_LISTED} more)`] : [],
  ];
}

function hitsIn(path: string, text: string, judged: readonly Reference[], old: string): Hit[] {
  const byStart = Map.groupBy(judged, ({ occurrence }) => occurrence.start);
  const word = new RegExp(wordPattern(old), "g");
  let next = 0;
  return text.split("\n").flatMap((line, index) => {
    const start = next;
    next += line.length + 1;
    const verdictsAt = (column: number): ReferenceVerdict[] =>
      byStart.get(start + column)?.map(({ verdict }) => verdict) ?? [];
    const left = [...line.matchAll(word)].map((match) => match.index).filter((at) => !verdictsAt(at).includes("yes"));
    if (left[0] === undefined) return [];
    const verdicts = left.flatMap(verdictsAt);
    const excerpt = line.slice(Math.max(0, left[0] - MAX_LINE_LENGTH / 2), left[0] + 2 * MAX_LINE_LENGTH);
    return {
      line: `${path}:${index + 1}: ${oneLine(excerpt, MAX_LINE_LENGTH)}`,
      verdict: verdicts.includes("unsure") ? "unsure" : verdicts[0],
    };
  });
}

/** Denied files are not searched, because even whether they contain a word must not be revealed. */
export async function hiddenWarning(
  files: ProjectFiles,
  { family, level }: CodeSymbol,
  signal: AbortSignal,
): Promise<string[]> {
  const count = level === "local" ? 0 : await files.countHidden(signal, (path) => familyOf(path) === family);
  return count ? [`Not searched: ${plural(count, `${family.name} file`)} that a rule denies reading.`] : [];
}

/** A Java or PHP class is found by the name of its file. */
export function fileNameWarning({ sites, family }: CodeSymbol, old: string, name: string): string[] {
  return sites.filter(({ file }) => /^(?:Java|PHP)$/.test(family.name) && basename(file.path).startsWith(`${old}.`))
    .map(({ file: { path }, occurrence: { line } }) =>
      `${path}:${line}: the file must also be renamed, to ${basename(path).replace(old, () => name)}`
    );
}
