import { indentOf } from "../edits/splice.ts";
import type { Aim } from "./aim.ts";
import { type Chunk, chunksOf, joined, partsOf, shifted } from "./chunks.ts";
import { isListItem, kindredOf } from "./insertion.ts";
import { addListItems, replaceLikeLines } from "./like_lines.ts";
import { isBlockDefinition, mergeLevel, mergeMembers } from "./merge_level.ts";
import { isAmbiguous } from "./pairing.ts";
import { isRemark, withoutRemarks } from "./remarks.ts";

/** The work grows with the square of each, and nobody writes more by hand. */
const MOST = { linesInBlock: 2000, lineLength: 10_000 };

/**
 * Puts code into a file's lines, be it the whole file, some of its definitions or a few of its lines.
 * A definition that the code leaves out stays. Undefined when the code's place is not plain.
 */
export function mergeCode(old: readonly string[], code: readonly string[], aim: Aim): string[] | undefined {
  if (code.length > MOST.linesInBlock || [...old, ...code].some(({ length }) => length > MOST.lineLength)) {
    return undefined;
  }
  const [olds, news] = [chunksOf(old), chunksOf(shifted(withoutRemarks(code, old), old))];
  const [first] = news;
  if (!first) return undefined;
  if (aim.adds && isAnotherTable(old, code)) return [...old, "", ...code];
  const known = ({ key }: Chunk): boolean => olds.some((chunk) => chunk.key === key);
  if (!news.some((chunk) => chunk.name && known(chunk))) {
    const homes = containersFor(olds, news, aim);
    if (homes.length || news.every(usesSelf)) return mergeInside(olds, homes, news, aim);
    if (!news.some((chunk) => known(chunk) || isBlockDefinition(chunk) || chunk.kind === "container")) {
      if (aim.adds && isListItem(first)) return addListItems(old, joined(news));
      const isAnother = indentOf(code[0] ?? "") === "" && kindredOf(first, olds) &&
        (aim.adds || first.lines.length > 2);
      const replaced = isAnother ? undefined : replaceLikeLines(old, joined(news), aim);
      if (replaced || (!isAnother && news.some(({ kind }) => kind === "statement"))) return replaced;
    }
  }
  const merged = isAmbiguous(first, olds) ? undefined : mergeLevel(olds, news, aim, code.some(isRemark));
  return merged && joined(merged);
}

/** One more of TOML's `[[name]]` tables, sent without those that are there. */
function isAnotherTable(old: readonly string[], code: readonly string[]): boolean {
  const [heading = "", entry = ""] = code;
  return /^\[\[[\w.-]+\]\]$/.test(heading) && !old.includes(entry);
}

/** Members may come without the container around them. */
function containersFor(olds: Chunk[], news: Chunk[], aim: Aim): Chunk[] {
  const containers = olds.filter((old) => old.kind === "container" && partsOf(old).body.length);
  const holders = containers.filter((old) => {
    const members = chunksOf(partsOf(old).body);
    return news.some(({ name, key }) => name && members.some((member) => member.key === key));
  });
  const areMethods = news.every((chunk) => usesSelf(chunk) || isBareMethod(chunk));
  const classes = containers.filter(({ lines }) => /\b(?:class|impl|trait)\b/.test(lines[0] ?? ""));
  const possible = holders.length ? holders : areMethods ? classes : [];
  const named = (areMethods ? classes : possible).filter(({ name }) => name && aim.mentions(name));
  return named.length === 1 ? named : possible;
}

function mergeInside(olds: Chunk[], [home, rival]: Chunk[], news: Chunk[], aim: Aim): string[] | undefined {
  const lines = home && !rival ? mergeMembers(home, joined(news), aim, true) : undefined;
  return lines && joined(olds.map((old) => old === home ? { ...old, lines } : old));
}

function usesSelf({ lines }: Chunk): boolean {
  return /\b(?:def|fn) \w+\((?:&(?:mut )?)?self\b/.test(lines[0] ?? "");
}

function isBareMethod({ lines: [first = "", ...rest] }: Chunk): boolean {
  const opening =
    /^\s*(?:(?:public|private|protected) [^=(]*|(?:async |static |get |set )*(?!function\b)[\w$#]+)\(.*\{$/;
  return opening.test(first) && !/^\s*\w+\(["'`]/.test(first) && rest.length > 0;
}
