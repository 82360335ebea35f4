// What a rename leaves for the user to look at.
import { basename } from "../../platform/paths.ts";
import { oneLine, plural } from "../../util/text.ts";
import type { Holder, ProjectFiles } from "../files/project_files.ts";
import type { Verdict } from "./members.ts";
import { wordPattern } from "./names.ts";
import type { Judged } from "./references.ts";
import { familyOf } from "./survey.ts";
import type { CodeSymbol } from "./symbol.ts";

const MAX_LISTED = 20;
const LONGEST_LINE = 160;

interface Hit {
  line: string;
  /** Undefined outside the code of the target's languages. */
  verdict?: Verdict;
}

/** The lines that keep the old name. Code that may well mean the target comes first, and then other code. */
export function linesLeft(
  files: ProjectFiles,
  holders: readonly Holder[],
  judged: readonly Judged[],
  old: string,
): string[] {
  const byPath = Map.groupBy(judged, ({ file }) => file.path);
  const hits = holders.flatMap(({ path }): Hit[] => {
    const own = byPath.get(path) ?? [];
    const text = own[0]?.file.text ?? files.text(path);
    return text === undefined ? [{ line: `${path}:1: (too large to show)` }] : hitsIn(path, text, own, old);
  });
  const linesWith = (wanted?: Verdict): string[] =>
    hits.filter(({ verdict }) => verdict === wanted).map(({ line }) => line);
  const unsure = linesWith("unsure");
  const lines = [...unsure, ...linesWith("no"), ...linesWith(undefined)];
  return [
    ...unsure.length ? [`${plural(unsure.length, "line")} may mean the same ${old}, and should be checked:`] : [],
    ...lines.slice(0, MAX_LISTED),
    ...lines.length > MAX_LISTED ? [`(and ${lines.length - MAX_LISTED} more)`] : [],
  ];
}

function hitsIn(path: string, text: string, judged: readonly Judged[], old: string): Hit[] {
  const byStart = Map.groupBy(judged, ({ occurrence }) => occurrence.start);
  const word = new RegExp(wordPattern(old), "g");
  let next = 0;
  return text.split("\n").flatMap((line, index) => {
    const start = next;
    next += line.length + 1;
    const verdictsAt = (column: number): Verdict[] => byStart.get(start + column)?.map(({ verdict }) => verdict) ?? [];
    const left = [...line.matchAll(word)].map((match) => match.index).filter((at) => !verdictsAt(at).includes("yes"));
    if (left[0] === undefined) return [];
    const verdicts = left.flatMap(verdictsAt);
    const excerpt = line.slice(Math.max(0, left[0] - LONGEST_LINE / 2), left[0] + 2 * LONGEST_LINE);
    return {
      line: `${path}:${index + 1}: ${oneLine(excerpt, LONGEST_LINE)}`,
      verdict: verdicts.includes("unsure") ? "unsure" : verdicts[0],
    };
  });
}

/** Hidden files are not searched, since even whether they have a word is not to be told. */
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
    .map(({ file, occurrence }) =>
      `${file.path}:${occurrence.line}: the file must also be renamed, to ${
        basename(file.path).replace(old, () => name)
      }`
    );
}
