import type { Aim } from "./aim.ts";
import { type Chunk, extendsText, likeness } from "./chunks.ts";

/** A statement with another first line is still a version of an old one when it is this much like it. */
const ALIKE = 0.6;
const QUOTED = /(["'`]).*?\1/;

/** For each new statement that is a version of an old one, that one. */
export function pairUp(olds: Chunk[], news: Chunk[], aim: Aim): Map<Chunk, Chunk> {
  const pairs = new Map<Chunk, Chunk>();
  const free = new Set(olds);
  const pair = (chunk: Chunk, old: Chunk | undefined): void => {
    if (old && free.delete(old)) pairs.set(chunk, old);
  };
  news.forEach((chunk, index) => {
    const namesakes = [...free].filter((old) => old.key === chunk.key && !(aim.duplicates && isOverload(old, chunk)));
    // Settings repeat their keys in each section, so there the one after the last match is meant.
    const before = pairs.get(news[index - 1] ?? chunk);
    const next = before && chunk.lines.length === 1 &&
      namesakes.find((old) => olds.indexOf(old) > olds.indexOf(before));
    pair(chunk, next || mostLike(chunk, namesakes));
  });
  for (const chunk of news.filter((chunk) => !pairs.has(chunk))) {
    pair(chunk, mostLike(chunk, [...free].filter((old) => mayBecome(old, chunk, aim)), ALIKE));
  }
  if (!aim.adds && olds.length === news.length && pairs.size * 2 >= olds.length) {
    // All the members are there again, so a line that is like none has taken the place of the one that it stands at.
    news.forEach((chunk, index) => {
      if (!pairs.has(chunk) && isPlainLine(chunk) && isPlainLine(olds[index])) pair(chunk, olds[index]);
    });
  }
  return pairs;
}

function isPlainLine(chunk: Chunk | undefined): boolean {
  return chunk?.kind === "statement" && chunk.lines.length === 1;
}

export function mostLike(chunk: Chunk, candidates: readonly Chunk[], least = 0): Chunk | undefined {
  return candidates.map((old) => ({ old, score: likeness(old.lines, chunk.lines) }))
    .filter(({ score }) => score >= least).sort((a, b) => b.score - a.score)[0]?.old;
}

/** A setting that several sections have, sent without its section. */
export function isAmbiguous({ key, name, lines }: Chunk, olds: Chunk[]): boolean {
  const scores = olds.filter((old) => name && old.key === key).map((old) => likeness(old.lines, lines));
  const [best, next] = scores.sort((a, b) => b - a);
  return next !== undefined && next === best && best !== 1;
}

export function mayGo({ kind, name }: Chunk, aim: Aim): boolean {
  return kind === "import" ? aim.mayRemove("import") : name !== undefined && aim.mayRemove(name);
}

function mayBecome(old: Chunk, chunk: Chunk, aim: Aim): boolean {
  if (old.kind !== chunk.kind) return false;
  if (old.kind !== "statement") return old.name !== undefined && mayGo(old, aim);
  if (aim.adds) return extendsText(old.lines, chunk.lines);
  // Two routes or two handlers look alike, and differ by the string that they start with.
  const [was, is] = [old, chunk].map(({ lines }) => QUOTED.exec(lines[0] ?? "")?.[0].slice(1, -1));
  return old.lines.length === 1 || was === undefined || was === is || aim.mentions(was);
}

function isOverload(old: Chunk, chunk: Chunk): boolean {
  const [was, is] = [old, chunk].map(({ lines }) => /\(.*\)/.exec(lines[0] ?? "")?.[0]);
  return old.kind === "definition" && was !== is;
}
