import type { Definition } from "../../code/definitions.ts";
import { termsIn, wholeTerm } from "../tokenizer.ts";
import type { Bm25Weights } from "./bm25.ts";
import { type Clues, SPELLING } from "./clues.ts";
import { moduleOf } from "./path_finder.ts";

export interface Defined {
  path: string;
  definition: Definition;
}

export interface Mention {
  definition: Definition;
  /** This is about 1 for a rare name that is spelled as code. */
  confidence: number;
  /** Whether the word cannot be meant as plain language. */
  isCertain: boolean;
}

const QUALIFIED = 1.2;
/** A bug report names the classes and settings that it uses, but the bug is more often in a function. */
const NO_FUNCTION = 0.6;
/** `cart` may mean `Cart`, and `addTax` surely means `add_tax`. */
const ONE_WORD_RESPELLED = 0.5;

/** Scores how clearly a request names a definition. A name that many definitions share scores low. */
export class NameScorer {
  readonly #byName: Map<string, Defined[]>;
  readonly #spellings: Map<string, number>;
  readonly #pairs: Set<string>;
  /** The parts of the qualified names in the request. They do not also count on their own. */
  readonly #qualified: Set<string>;

  constructor(private readonly clues: Clues, private readonly weights: Bm25Weights, all: readonly Defined[]) {
    this.#byName = Map.groupBy(all, ({ definition }) => definition.name);
    this.#spellings = new Map([...clues.names].map(([name, weight]) => [normalized(name), weight]));
    this.#pairs = new Set(
      clues.dotted.flatMap((names) => names.slice(1).map((name, at) => normalized(`${names[at]}.${name}`))),
    );
    this.#qualified = new Set(all.map(pairOf).filter((pair) => this.#pairs.has(normalized(pair.join(".")))).flat());
  }

  /** How many definitions have this name, in one file or in all. */
  count(name: string, path?: string): number {
    return this.#byName.get(name)?.filter((one) => !path || one.path === path).length ?? 0;
  }

  /** Returns the definition that the request names most clearly. */
  bestMention(path: string, definitions: readonly Definition[]): Mention | undefined {
    return definitions.map((definition) => this.#mention({ path, definition }))
      .filter(({ confidence }) => confidence).sort((a, b) => b.confidence - a.confidence)[0];
  }

  confidenceOf(name: string): number {
    if (!this.#spellings.has(normalized(name))) return 0;
    const rarity = Math.min(1, 2 * this.weights.idf(wholeTerm(name)) / this.weights.idf(""));
    return this.#spellingOf(name) * rarity / Math.sqrt(this.count(name) || 1);
  }

  #mention(defined: Defined): Mention {
    const { definition, definition: { name, kind } } = defined;
    if (this.#pairs.has(normalized(pairOf(defined).join(".")))) {
      return { definition, confidence: QUALIFIED, isCertain: true };
    }
    const confidence = this.confidenceOf(name) * (kind === "function" ? 1 : NO_FUNCTION);
    const needed = /^[A-Z]/.test(name) ? SPELLING.capital : SPELLING.code;
    const isCertain = confidence > 0 && !this.#qualified.has(name) && this.#spellingOf(name) >= needed;
    return { definition, confidence, isCertain };
  }

  #spellingOf(name: string): number {
    const share = termsIn(name).length > 1 ? 1 : ONE_WORD_RESPELLED;
    return this.clues.names.get(name) ?? share * (this.#spellings.get(normalized(name)) ?? 0);
  }
}

/** Returns the name of the class, or else the module, followed by the definition's own name. */
function pairOf({ path, definition: { name, qualifiedName } }: Defined): [string, string] {
  return [qualifiedName.split(".").at(-2) ?? moduleOf(path).split("/").at(-1) ?? "", name];
}

/** Removes case and inner underscores. */
function normalized(name: string): string {
  return name.replace(/(?<=[^_.])_(?=[^_.])/g, "").toLowerCase();
}
