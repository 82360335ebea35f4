import { namesIn, termsIn, termsOf, wholeTerm } from "../tokenizer.ts";
import { pathsIn } from "./path_finder.ts";
import { parseStackFrames, type StackFrame } from "./stack_frames.ts";
import type { Query } from "./types.ts";

/** What a request says about where to look. Each clue has a weight, which is 1 for a passing mention. */
export interface Clues {
  terms: Map<string, number>;
  /** Words that may be the name of a definition, as written. */
  names: Map<string, number>;
  /** Qualified names such as `shop.cart.Cart` or `Cart::total`, split into parts. */
  dotted: string[][];
  paths: string[];
  /** The frames of a traceback, and other locations given as a path and a line. */
  frames: StackFrame[];
  /** Every name in order, which is used to find the messages and code that the request quotes. */
  sequence: string[];
  /** True for a sentence or two, where every clue is deliberate. A long report mentions much in passing. */
  isBrief: boolean;
}

const MAX_TEXT_LENGTH = 12_000;
const MAX_TERMS = 300;
const MAX_BRIEF_TERMS = 25;
/** These weigh a word in the title, in test output, and joined to the next word. Any other word weighs 1. */
const TITLE = 3;
const FAILURE = 0.5;
const COMPOUND = 0.25;
/** The confidence that a word is an identifier, by how it is spelled. */
export const SPELLING = { code: 1, capital: 0.6, plain: 0.15 };

export function cluesIn({ text, failure }: Pick<Query, "text" | "failure">): Clues {
  const request = shortened(text.trim());
  const [title = "", ...rest] = request.split("\n");
  const sources: [text: string, weight: number][] = [
    [title, rest.length ? TITLE : 1],
    [rest.join("\n"), 1],
    [shortened(failure?.output ?? ""), FAILURE],
  ];
  const counts = new Map<string, number>();
  const names = new Map<string, number>();
  for (const [source, weight] of sources) {
    const prose = source.replace(/\bhttps?:\/\/[^\s#]+/g, " ");
    const count = (term: string, share = 1): unknown => counts.set(term, (counts.get(term) ?? 0) + weight * share);
    termsIn(prose).forEach((term) => count(term));
    compoundsIn(prose).forEach((term) => counts.has(term) || count(term, COMPOUND));
    for (const [name, sureness] of spellingsIn(prose)) {
      names.set(name, Math.max(names.get(name) ?? 0, sureness * Math.sqrt(weight)));
    }
  }
  const terms = [...counts].sort(([, a], [, b]) => b - a).slice(0, MAX_TERMS)
    .map(([term, count]): [string, number] => [term, count < 1 ? count : 1 + Math.log(count)]);
  return {
    terms: new Map(terms),
    names,
    dotted: [...new Set(request.match(/(?<![\w/.])[a-z_]\w*(?:(?:\.|::|#|->)[a-z_]\w*)+/gi))]
      .map((name) => name.split(/\.|::|#|->/)),
    paths: pathsIn(request.replace(/\bhttps?:\/\//g, " ")),
    frames: framesIn(request),
    sequence: sources.flatMap(([source]) => namesIn(source)),
    isBrief: new Set(termsIn(request)).size <= MAX_BRIEF_TERMS,
  };
}

/** A long paste has its subject at the start, and its error at the end. */
function shortened(text: string): string {
  return text.length > MAX_TEXT_LENGTH
    ? `${text.slice(0, MAX_TEXT_LENGTH / 2)}\n${text.slice(-MAX_TEXT_LENGTH / 2)}`
    : text;
}

/** Joins adjacent words, because "the invoice total" may be one identifier. */
function compoundsIn(text: string): string[] {
  return [...text.matchAll(/\b([a-z]{2,20})(?=[ -]([a-z]{2,20})\b)/gi)]
    .filter(([, first = "", second = ""]) => termsOf(first).length && termsOf(second).length)
    .map(([, first, second]) => wholeTerm(`${first}_${second}`));
}

function* spellingsIn(text: string): Generator<[name: string, sureness: number]> {
  for (const { 0: name, index } of text.matchAll(/[a-z_]\w+/gi)) {
    const [before, after] = [text.slice(Math.max(0, index - 2), index), text.slice(index + name.length).slice(0, 2)];
    if (/[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|_/.test(name) || /[`$@]$|\S\.$|::$/.test(before) || /^[(`]/.test(after)) {
      yield [name, SPELLING.code];
    } else if (termsOf(name).length) yield [name, /^[A-Z]/.test(name) && index ? SPELLING.capital : SPELLING.plain];
  }
}

/** Returns the innermost frame first. Only Python prints it last. */
function framesIn(text: string): StackFrame[] {
  // Chinese and Japanese prose runs straight into a path.
  const frames = parseStackFrames(text).map((frame) => ({ ...frame, path: pathsIn(frame.path).at(-1) ?? frame.path }));
  return /", line \d/.test(text) ? frames.reverse() : frames;
}
