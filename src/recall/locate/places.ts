import type { Definition, Outline } from "../../code/model.ts";
import { type Clues, SPELLING } from "./clues.ts";
import { addTo, type Counts, type Weights } from "./matcher.ts";
import { moduleOf } from "./paths.ts";
import type { Survey } from "./survey.ts";
import type { Place } from "./ranking.ts";
import type { Candidate } from "./shortlist.ts";
import { STANDING } from "./standing.ts";
import { isContainer, type Unit, unitsOf } from "./units.ts";
import { commentLines, termsIn, wholeTerm } from "./words.ts";
import { t } from "./tune.ts";

export interface ParsedFile extends Candidate {
  /** From the working directory. */
  shown: string;
  size: number;
  lines: string[];
  outline: Outline | undefined;
}

export interface RankedPlace extends Place {
  /** Whether the request names it, or its file, in so many words. */
  isNamed: boolean;
  terms: string[];
}

interface Measured extends Unit {
  file: ParsedFile;
  counts: Counts;
  phrases: Counts;
  length: number;
  /** For each of its lines, the weight of the terms in it. */
  heat: number[];
}

const MOST_FOCUS = 12;

/** Ranks the definitions and stretches of these files, the best first. */
export function rankPlaces(files: readonly ParsedFile[], survey: Survey): RankedPlace[] {
  const { clues, weights, index } = survey;
  const units = files.flatMap((file) => measure(file, survey));
  const usualLength = t("len", 120);
  const byWords = units.map(({ counts, phrases, length }) =>
    weights.score(counts, (length + t("pad", 30)) / usualLength) + t("phrase", 1) * weights.score(phrases, 0.5)
  );
  const best = byWords.reduce((best, score, index) => Math.max(best, score * (units[index]?.file.standing ?? 0)), 0);
  const naming = new Naming(clues, weights, units);
  const places = new Map<Definition | Unit, RankedPlace>();
  units.forEach((unit, at) => {
    const { file, counts, phrases } = unit;
    const words = (byWords[at] ?? 0) / (best || 1);
    const meaning = index?.meaning &&
      (index.meaning.of(file.path, file.lines.slice(unit.lines[0] - 1, unit.lines[1])) ?? words * t("unk", 0.6));
    const named = naming.of(unit);
    const frame = file.frames.find(({ line, name }) =>
      name && file.outline?.definitions.some((one) => one.name === name)
        ? unit.definition?.name === name && (holds(unit.definition, line) || naming.isOnly(file, name))
        : unit.lines[0] <= line && line <= unit.lines[1]
    );
    const terms = [...counts.keys()].sort((a, b) => weights.of(b) - weights.of(a));
    const [quote] = [...phrases.keys()].sort((a, b) => weights.of(b) - weights.of(a));
    const signals: [amount: number, reason: string | false | undefined][] = [
      [named.score * t("name", 0.5), named.definition && `names ${named.definition.qualifiedName}`],
      [named.owner * t("owner", 0.25), named.owner > 0.3 && "its class is named"],
      [frame ? t("frame", 0.5) / (1 + t("depth", 0.5) * frame.depth) : 0, frame && `points to line ${frame.line}`],
      [0, phrases.size > 1 && `quotes "${quote}"`],
      [
        words * (meaning === undefined ? 1 : 1 - t("mean", 0.5)),
        terms.length > 0 && `words: ${terms.slice(0, 4).join(", ")}`,
      ],
      [(meaning ?? 0) * t("mean", 0.5), (meaning ?? 0) > 0.5 && "near in meaning"],
    ];
    const own = signals.reduce((sum, [amount]) => sum + amount, 0);
    if (!own && !file.isNamed && !file.reasons.length) return;
    const isNamed = clues.isBrief && (named.isSure || frame !== undefined);
    const definition = named.definition?.kind === "variable" && isNamed ? named.definition : unit.definition;
    const isWhole = definition && !isContainer(definition);
    // A test that is asked for by name is no longer mere evidence.
    const standing = isNamed && naming.isOnly(undefined, named.definition?.name) ? STANDING.source : file.standing;
    const score = (own + t("file", 0.7) * file.score) * standing *
      (definition?.kind === "function" ? 1 : t("other", 0.9));
    const focus = [
      ...frame && holds({ first: unit.lines[0], last: unit.lines[1] }, frame.line) ? [frame.line] : [],
      ...hottest(unit),
    ];
    const place: RankedPlace = {
      path: file.shown,
      lines: isWhole ? [definition.first, definition.last] : unit.lines,
      definition,
      focus,
      score,
      reasons: [...signals.flatMap(([, reason]) => reason || []), ...file.reasons],
      isNamed,
      terms,
    };
    const key = isWhole ? definition : unit;
    const [first, second] = [place, places.get(key)].sort((a, b) => (b?.score ?? 0) - (a?.score ?? 0));
    places.set(key, { ...first ?? place, focus: [...first?.focus ?? [], ...second?.focus?.slice(0, 3) ?? []] });
  });
  return [...places.values()].sort((a, b) => b.score - a.score);
}

function holds({ first, last }: Pick<Definition, "first" | "last">, line: number): boolean {
  return first <= line && line <= last;
}

function measure(file: ParsedFile, { matcher, weights }: Survey): Measured[] {
  const isComment = commentLines(file.lines);
  return unitsOf(file.lines, file.outline).map((unit) => {
    const measured: Measured = { ...unit, file, counts: new Map(), phrases: new Map(), length: 0, heat: [] };
    for (let line = unit.lines[0]; line <= unit.lines[1]; line++) {
      const { terms, phrases, length } = matcher.match(file.lines[line - 1] ?? "");
      const isImport = file.outline?.imports.some((one) => holds(one, line));
      const weight = isImport ? 0.1 : isComment[line - 1] ? t("comment", 0.5) : 1;
      addTo(measured.counts, terms, weight);
      addTo(measured.phrases, phrases, weight);
      measured.length += length * (isImport ? 1 : weight);
      measured.heat.push(terms.length && weight * weights.sum([...terms, ...phrases]));
    }
    const { name = "", qualifiedName = "" } = unit.definition ?? {};
    addTo(measured.counts, matcher.match(name).terms, t("nametf", 2));
    addTo(measured.counts, matcher.match(qualifiedName.slice(0, -name.length)).terms, t("ownertf", 1));
    return measured;
  });
}

function hottest({ heat, lines: [first] }: Measured): number[] {
  return [...heat.keys()].filter((index) => heat[index]).sort((a, b) => (heat[b] ?? 0) - (heat[a] ?? 0))
    .slice(0, MOST_FOCUS).map((index) => first + index);
}

/** Tells how clearly a request names a definition. A name that many definitions have says little. */
class Naming {
  readonly #namesakes: Map<string, { file: ParsedFile; definition: Definition }[]>;
  readonly #spellings: Map<string, number>;
  readonly #pairs: Set<string>;
  /** The names that are part of a qualified one. Alone they point to nothing more. */
  readonly #qualified: Set<string>;

  constructor(private readonly clues: Clues, private readonly weights: Weights, units: readonly Measured[]) {
    const all = units.flatMap(({ file, defines }) => defines.map((definition) => ({ file, definition })));
    this.#namesakes = Map.groupBy(all, ({ definition }) => definition.name);
    this.#spellings = new Map([...clues.names].map(([name, weight]) => [plain(name), weight]));
    this.#pairs = new Set(
      clues.dotted.flatMap((names) => names.slice(1).map((name, at) => plain(`${names[at]}.${name}`))),
    );
    this.#qualified = new Set(all.flatMap(({ definition: { qualifiedName } }) => {
      const pair = qualifiedName.split(".").slice(-2);
      return this.#pairs.has(plain(pair.join("."))) ? pair : [];
    }));
  }

  /** Whether a file, or else the whole shortlist, has one definition of this name. */
  isOnly(file: ParsedFile | undefined, name = ""): boolean {
    return this.#namesakes.get(name)?.filter((one) => !file || one.file === file).length === 1;
  }

  of(
    { definition, defines, file }: Measured,
  ): { score: number; owner: number; isSure: boolean; definition?: Definition } {
    const own = definition && !isContainer(definition) ? [definition] : defines;
    const [best] = own.map((definition) => ({ definition, ...this.#clarity(definition, file) }))
      .filter(({ score }) => score).sort((a, b) => b.score - a.score);
    const ownerName = definition?.qualifiedName.split(".").at(isContainer(definition) ? -1 : -2) ?? "";
    return { score: 0, isSure: false, ...best, owner: this.#weightOf(ownerName) };
  }

  #clarity({ name, qualifiedName, kind }: Definition, file: ParsedFile): { score: number; isSure: boolean } {
    const owner = qualifiedName.split(".").at(-2) ?? moduleOf(file.path).split("/").at(-1);
    if (this.#pairs.has(plain(`${owner}.${name}`))) return { score: t("qual", 1.2), isSure: true };
    const score = this.#weightOf(name) * (kind === "function" ? 1 : t("nonfn", 0.6));
    return {
      score,
      isSure: !this.#qualified.has(name) &&
        this.#spellingOf(name) >= (/^[A-Z]/.test(name) ? SPELLING.capital : SPELLING.code),
    };
  }

  #spellingOf(name: string): number {
    const share = termsIn(name).length > 1 ? 1 : t("case", 0.5);
    return this.clues.names.get(name) ?? share * (this.#spellings.get(plain(name)) ?? 0);
  }

  #weightOf(name: string): number {
    if (!this.#spellings.has(plain(name))) return 0;
    const rarity = this.weights.rarity(wholeTerm(name)) / this.weights.rarity("");
    return this.#spellingOf(name) * Math.min(1, t("rar", 2) * rarity) /
      (this.#namesakes.get(name)?.length ?? 1) ** t("sakes", 0.5);
  }
}

function plain(name: string): string {
  return name.replace(/(?<=[^_.])_(?=[^_.])/g, "").toLowerCase();
}
