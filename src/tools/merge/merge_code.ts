import { isPlaceholder } from "../edits/placeholder.ts";
import { type Chunk, chunksOf, isComment, joined, likeness, partsOf, shifted } from "./chunks.ts";
import { replaceLikeLines } from "./like_lines.ts";

/** Whether the user's request allows the definition of this name to go. */
export type MayRemove = (name: string) => boolean;

/** A statement with another first line is still a version of an old one when it is this much like it. */
const ALIKE = 0.6;
/** What a file ends with, however much is added to it. */
const CLOSING =
  /^(?:module\.exports\b|export (?:default \w+;?$|\{)|#endif|if __name__|main\b.*[^{]$|(?:int|func|fn) main\()/;
const EXPORT_LIST = /^(module\.exports = |export )\{([\w$,\s]*)\}(;?)$/;
const DEMONSTRATES = /^(?:print|console\.log|fmt\.Print\w*)\(/;

/**
 * Puts code into a file's lines, be it the whole file, some of its definitions or a few of its lines.
 * A definition that the code leaves out stays. Undefined when the code's place is not plain.
 */
export function mergeCode(old: readonly string[], code: readonly string[], mayRemove: MayRemove): string[] | undefined {
  const [olds, news] = [chunksOf(old), chunksOf(shifted(withoutRemarks(code, old), old))];
  const known = ({ key }: Chunk): boolean => olds.some((chunk) => chunk.key === key);
  if (!news.some((chunk) => chunk.name && known(chunk))) {
    const inside = mergeInside(olds, news, mayRemove);
    if (inside) return inside;
    const onlyLines = !news.some(known) && !news.some(isBlockDefinition);
    const replaced = onlyLines && replaceLikeLines(old, joined(news));
    if (replaced) return replaced;
    if (onlyLines && !news.every(({ kind }) => kind !== "statement")) return undefined;
  }
  if (news[0] && isAmbiguous(news[0], olds)) return undefined;
  return mergeLevel(olds, news, mayRemove, code.some(isRemark));
}

/** A setting that several sections have, sent without its section. */
function isAmbiguous({ key, name, lines }: Chunk, olds: Chunk[]): boolean {
  const [best, next] = olds.filter((old) => name && old.key === key).map((old) => likeness(old.lines, lines)).sort((
    a,
    b,
  ) => b - a);
  return next !== undefined && next === best && best !== 1;
}

function mergeLevel(olds: Chunk[], news: Chunk[], mayRemove: MayRemove, admitsGaps: boolean): string[] {
  const pairs = pairUp(olds, news, mayRemove);
  const paired = new Set(pairs.values());
  const accounted = (chunk: Chunk | undefined): boolean => !chunk || paired.has(chunk) || mayGo(chunk, mayRemove);
  // Only code that runs from the first statement to the last can mean that what it lacks is to go.
  const whole = !admitsGaps && paired.size * 2 >= olds.length &&
    [olds[0], olds.at(-1), ...olds.filter(({ name }) => name)].every(accounted);

  const merged = olds.filter((chunk) => !whole || paired.has(chunk));
  let previous: Chunk | undefined;
  for (const chunk of news) {
    const old = pairs.get(chunk);
    const next = old && newVersion(old, chunk, whole, mayRemove);
    if (old && next) merged[merged.indexOf(old)] = previous = next;
    else if (old || !DEMONSTRATES.test(chunk.lines[0] ?? "") || !news.some(isBlockDefinition)) {
      const following = news.slice(news.indexOf(chunk)).map((later) => pairs.get(later)).find(Boolean);
      previous = insert(merged, chunk, previous, following);
    }
  }
  return joined(merged.map((chunk, index) => index ? chunk : { ...chunk, gap: olds[0]?.gap ?? [] }));
}

function pairUp(olds: Chunk[], news: Chunk[], mayRemove: MayRemove): Map<Chunk, Chunk> {
  const pairs = new Map<Chunk, Chunk>();
  const free = new Set(olds);
  const pair = (chunk: Chunk, old: Chunk | undefined): void => {
    if (old && free.delete(old)) pairs.set(chunk, old);
  };
  const mostLike = (chunk: Chunk, candidates: Chunk[], least = 0): Chunk | undefined =>
    candidates.map((old) => ({ old, score: likeness(old.lines, chunk.lines) }))
      .filter(({ score }) => score >= least).sort((a, b) => b.score - a.score)[0]?.old;
  news.forEach((chunk, index) => {
    const namesakes = [...free].filter(({ key }) => key === chunk.key);
    // Settings repeat their keys in each section, so there the one after the last match is meant.
    const before = pairs.get(news[index - 1] ?? chunk);
    const next = before && chunk.lines.length === 1 &&
      namesakes.find((old) => olds.indexOf(old) > olds.indexOf(before));
    pair(chunk, next || mostLike(chunk, namesakes));
  });
  for (const chunk of news.filter((chunk) => !pairs.has(chunk))) {
    const rivals = [...free].filter((old) =>
      old.kind === chunk.kind && (old.kind === "statement" || mayGo(old, mayRemove))
    );
    pair(chunk, mostLike(chunk, rivals, ALIKE));
  }
  return pairs;
}

/** Undefined where both are needed: two imports of different names from one module. */
function newVersion(old: Chunk, chunk: Chunk, whole: boolean, mayRemove: MayRemove): Chunk | undefined {
  const lead = [...(chunk.lead.some(isComment) && !old.lead.includes("") ? chunk : old).lead.filter(isNote)];
  const decorated = chunk.lead.some((line) => !isNote(line)) || whole ? chunk : old;
  const kept = {
    ...old,
    lead: sameNotes(old, chunk) ? old.lead : [...lead, ...decorated.lead.filter((line) => !isNote(line))],
  };
  if (!whole && (old.kind === "import" || CLOSING.test(old.lines[0] ?? ""))) {
    const [had, has] = [wordsOf(old), wordsOf(chunk)];
    if (has.isSubsetOf(had)) return kept;
    if (old.kind === "import" && has.difference(had).size && had.difference(has).size) return undefined;
    const exported = [old, chunk].map(({ lines }) => EXPORT_LIST.exec(lines.join(" ")));
    const names = exported.flatMap((match) => match?.[2]?.match(/[\w$]+/g) ?? []);
    if (exported.every(Boolean) && !had.isSubsetOf(has)) {
      const staying = [...new Set(names)].filter((name) => has.has(name) || !mayRemove(name));
      return { ...kept, lines: [`${exported[0]?.[1]}{ ${staying.join(", ")} }${exported[0]?.[3]}`] };
    }
  }
  const [was, is] = [partsOf(old), partsOf(chunk)];
  if (old.kind !== "container" || !was.body.length || !is.body.length) return { ...kept, lines: chunk.lines };
  const members = chunksOf(shifted(withoutRemarks(is.body, was.body), was.body));
  return {
    ...kept,
    lines: [...is.head, ...mergeLevel(chunksOf(was.body), members, mayRemove, is.body.some(isRemark)), ...was.foot],
  };
}

function insert(merged: Chunk[], chunk: Chunk, previous: Chunk | undefined, following: Chunk | undefined): Chunk {
  const afterImports = merged.findLastIndex(({ kind }) => kind === "import") + 1;
  const beforeClosing = merged.findLastIndex(({ lines }) => !CLOSING.test(lines[0] ?? "")) + 1;
  const anchored = previous && (previous.kind !== "import" || following) && !CLOSING.test(previous.lines[0] ?? "");
  const at = chunk.kind === "import"
    ? afterImports
    : anchored
    ? Math.max(afterImports, merged.indexOf(previous) + 1)
    : following && merged.includes(following)
    ? merged.indexOf(following)
    : CLOSING.test(chunk.lines[0] ?? "")
    ? merged.length
    : beforeClosing;
  const usualGap = merged.findLast(({ gap, lines }) => gap.length && lines.length > 1)?.gap ?? [""];
  const placed = { ...chunk, gap: chunk.lines.length > 1 ? usualGap : chunk.gap };
  const [first] = merged;
  if (at === 0 && first) {
    // A shebang or a licence stays at the top.
    const header = first.lead.findLastIndex((line) => !line.trim() || line.startsWith("#!")) + 1;
    placed.lead = [...first.lead.slice(0, header), ...placed.lead.filter((line) => !first.lead.includes(line))];
    merged[0] = Object.assign(first, {
      lead: first.lead.slice(header),
      gap: first.kind === chunk.kind ? [] : usualGap,
    });
  }
  merged.splice(at, 0, placed);
  return placed;
}

/** Methods may come without the class around them. */
function mergeInside(olds: Chunk[], news: Chunk[], mayRemove: MayRemove): string[] | undefined {
  const containers = olds.filter((old) => old.kind === "container" && partsOf(old).body.length);
  const holders = containers.filter((old) => {
    const members = chunksOf(partsOf(old).body);
    return news.some(({ name, key }) => name && members.some((member) => member.key === key));
  });
  const usesSelf = news.every(({ lines }) => /\((?:&(?:mut )?)?self\b/.test(lines[0] ?? "") || isBareMethod(lines));
  const [home, rival] = holders.length ? holders : usesSelf ? containers : [];
  if (!home || rival) return undefined;
  const { head, body, foot } = partsOf(home);
  const lines = [
    ...head,
    ...mergeLevel(chunksOf(body), chunksOf(shifted(joined(news), body)), mayRemove, true),
    ...foot,
  ];
  return joined(olds.map((old) => old === home ? { ...old, lines } : old));
}

function isBareMethod([first = "", ...rest]: string[]): boolean {
  return /^\s*(?:async |static |get |set )*(?!function\b)[\w$#]+\(.*\{$/.test(first) && rest.length > 0;
}

function isBlockDefinition({ name, lines }: Chunk): boolean {
  return name !== undefined &&
    (lines.length > 1 ||
      /\(.*(?:\{|=>|\);$)|\bdef /.test(lines[0] ?? "") && !/^\s*(?:const|let|var) .*[^>]= [^(]/.test(lines[0] ?? ""));
}

function mayGo({ name }: Chunk, mayRemove: MayRemove): boolean {
  return name !== undefined && mayRemove(name);
}

function isNote(line: string): boolean {
  return !line.trim() || isComment(line);
}

function sameNotes(old: Chunk, chunk: Chunk): boolean {
  return chunk.lead.every((line) => old.lead.includes(line));
}

function wordsOf({ lines }: Chunk): Set<string> {
  return new Set(lines.join(" ").match(/\w+/g));
}

function isRemark(line: string): boolean {
  return line.trim() === "..." || isPlaceholder(line.trim());
}

/** A remark such as "rest unchanged" between statements says what a merge does anyway. Inside one, it stays to be refused. */
function withoutRemarks(code: readonly string[], old: readonly string[]): string[] {
  const depth = code.find((line) => line.trim())?.search(/\S/) ?? 0;
  return code.filter((line) => !isRemark(line) || line.search(/\S/) > depth || old.includes(line));
}
