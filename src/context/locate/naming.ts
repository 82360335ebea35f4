import type { Definition } from "../../code/model.ts";
import { type Clues, SPELLING } from "./clues.ts";
import type { Bm25Weights } from "./matcher.ts";
import { moduleOf } from "./paths.ts";
import { termsIn, wholeTerm } from "./words.ts";

export interface Defined {
  path: string;
  definition: Definition;
}

export interface Mention {
  definition: Definition;
  /** About 1 for a rare name that is spelled as code. */
  clarity: number;
  /** Whether the word cannot be meant as plain language. */
  isCertain: boolean;
}

const QUALIFIED = 1.2;
/** A report names the classes and settings that it uses, but the fault is more often in a function. */
const NO_FUNCTION = 0.6;
/** `cart` may mean `Cart`, and `addTax` surely means `add_tax`. */
const ONE_WORD_RESPELLED = 0.5;

/** Tells how clearly a request names a definition. A name that many definitions have says little. */
export class NameScorer {
  readonly #namesakes: Map<string, Defined[]>;
  readonly #spellings: Map<string, number>;
  readonly #pairs: Set<string>;
  /** The names that are part of a qualified one. Alone they point to nothing more. */
  readonly #qualified: Set<string>;

  constructor(private readonly clues: Clues, private readonly weights: Bm25Weights, all: readonly Defined[]) {
    this.#namesakes = Map.groupBy(all, ({ definition }) => definition.name);
    this.#spellings = new Map([...clues.names].map(([name, weight]) => [plain(name), weight]));
    this.#pairs = new Set(
      clues.dotted.flatMap((names) => names.slice(1).map((name, at) => plain(`${names[at]}.${name}`))),
    );
    this.#qualified = new Set(all.map(pairOf).filter((pair) => this.#pairs.has(plain(pair.join(".")))).flat());
  }

  /** How many definitions have this name, in one file or in all. */
  count(name: string, path?: string): number {
    return this.#namesakes.get(name)?.filter((one) => !path || one.path === path).length ?? 0;
  }

  /** Of these, the one that is named most clearly. */
  clearest(path: string, definitions: readonly Definition[]): Mention | undefined {
    return definitions.map((definition) => this.#mention({ path, definition }))
      .filter(({ clarity }) => clarity).sort((a, b) => b.clarity - a.clarity)[0];
  }

  clarityOf(name: string): number {
    if (!this.#spellings.has(plain(name))) return 0;
    const rarity = Math.min(1, 2 * this.weights.rarity(wholeTerm(name)) / this.weights.rarity(""));
    return this.#spellingOf(name) * rarity / Math.sqrt(this.count(name) || 1);
  }

  #mention(defined: Defined): Mention {
    const { definition, definition: { name, kind } } = defined;
    if (this.#pairs.has(plain(pairOf(defined).join(".")))) return { definition, clarity: QUALIFIED, isCertain: true };
    const clarity = this.clarityOf(name) * (kind === "function" ? 1 : NO_FUNCTION);
    const needed = /^[A-Z]/.test(name) ? SPELLING.capital : SPELLING.code;
    return {
      definition,
      clarity,
      isCertain: clarity > 0 && !this.#qualified.has(name) && this.#spellingOf(name) >= needed,
    };
  }

  #spellingOf(name: string): number {
    const share = termsIn(name).length > 1 ? 1 : ONE_WORD_RESPELLED;
    return this.clues.names.get(name) ?? share * (this.#spellings.get(plain(name)) ?? 0);
  }
}

/** Its name after that of its class, or else of its module. */
function pairOf({ path, definition: { name, qualifiedName } }: Defined): [string, string] {
  return [qualifiedName.split(".").at(-2) ?? moduleOf(path).split("/").at(-1) ?? "", name];
}

/** Without case and inner underscores. */
function plain(name: string): string {
  return name.replace(/(?<=[^_.])_(?=[^_.])/g, "").toLowerCase();
}
