import { namesIn, termsOf } from "../tokenizer.ts";
import type { Clues } from "./clues.ts";

/** The number of blocks in the project, and how many of them contain each term. */
export interface CorpusStats {
  total: number;
  frequencies: Map<string, number>;
}

export type Counts = Map<string, number>;

const SATURATION = 2;
const LENGTH_EFFECT = 0.75;

/** Finds a request's terms in text, along with any three-word phrases that the request quotes. */
export class TermMatcher {
  readonly #known = new Map<string, { terms: string[]; isQuoted: boolean }>();
  readonly #quoted: Set<string>;
  readonly #phrases: Set<string>;

  constructor(private readonly clues: Clues) {
    const { sequence } = clues;
    this.#quoted = new Set(sequence);
    this.#phrases = new Set(sequence.slice(2).map((_, index) => sequence.slice(index, index + 3).join(" ")));
  }

  /** `length` is the number of names in the text. */
  match(text: string): { terms: string[]; phrases: string[]; length: number } {
    const names = namesIn(text);
    const [terms, phrases]: [string[], string[]] = [[], []];
    for (let index = 0, run = 0; index < names.length; index++) {
      const name = names[index] ?? "";
      const known = this.#known.get(name) ?? this.#learn(name);
      for (const term of known.terms) terms.push(term);
      run = known.isQuoted ? run + 1 : 0;
      if (run < 3) continue;
      const phrase = `${names[index - 2]} ${names[index - 1]} ${name}`;
      if (this.#phrases.has(phrase)) phrases.push(phrase);
    }
    return { terms, phrases, length: names.length };
  }

  #learn(name: string): { terms: string[]; isQuoted: boolean } {
    const terms = termsOf(name).filter((term) => this.clues.terms.has(term));
    const known = { terms, isQuoted: this.#quoted.has(name) };
    this.#known.set(name, known);
    return known;
  }
}

/** Scores text against one request with BM25. */
export class Bm25Weights {
  readonly #weights = new Map<string, number>();

  constructor(private readonly clues: Clues, readonly stats: CorpusStats) {}

  idf(term: string): number {
    const frequencies = this.stats.frequencies.get(term) ?? 0;
    return Math.log(1 + (Math.max(0, this.stats.total - frequencies) + 0.5) / (frequencies + 0.5));
  }

  /** Returns the weight of a term or phrase. A phrase weighs as much as its words, capped by its own IDF. */
  of(term: string): number {
    return this.#weights.getOrInsertComputed(term, () => {
      if (!term.includes(" ")) return this.idf(term) * (this.clues.terms.get(term) ?? 0);
      const words = term.split(" ").map((name) => Math.max(0, ...termsOf(name).map((one) => this.idf(one))));
      return Math.min(this.idf(term), words.reduce((a, b) => a + b)) / 2;
    });
  }

  /** `length` is relative to the average length. */
  score(counts: Counts, length = 1): number {
    const damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length);
    let sum = 0;
    for (const [term, count] of counts) sum += this.of(term) * count / (count + damping);
    return sum;
  }

  /** Adds up the weights of the distinct terms. */
  sum(terms: Iterable<string>): number {
    return new Set(terms).values().reduce((sum, term) => sum + this.of(term), 0);
  }
}

export function addTo(counts: Counts, terms: Iterable<string>, weight = 1): Counts {
  for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + weight);
  return counts;
}
