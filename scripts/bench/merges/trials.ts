// Draws definitions from real code, sends each back with one line changed, and compares the result byte for byte.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { languageOf } from "../../../src/code/language.ts";
import { ancestorsOf, type Definition, type DefinitionKind } from "../../../src/code/definitions.ts";
import { type CodeParser, parserFor } from "../../../src/code/parser.ts";
import { mergeBlock, type MergeContext } from "../../../src/merge/merge.ts";
import { mutate, type Mutation, type Random } from "./mutation.ts";

export interface Trial {
  language: string;
  path: string;
  name: string;
  kind: DefinitionKind;
  block: string;
  expected: string;
  /** A change that is dropped without a word counts as wrong. */
  outcome: "landed" | "refused" | "wrong";
  /** The same with what a guided turn adds: the lines that were shown, and the answer that the block replaces them. */
  inTurn: Trial["outcome"];
  /** The merged text, or the reason for the refusal. */
  result: string;
}

const LARGEST_FILE = 150_000;
const LONGEST_LINE = 1000;
const MAX_LINES = 300;
const FILES_PER_LANGUAGE = 150;

interface Candidate {
  path: string;
  text: string;
  parser: CodeParser;
  definition: Definition;
}

/** As many trials in each language that the folders have, and no definition twice. */
export async function* trials(folders: readonly string[], count: number, seed: number): AsyncGenerator<Trial> {
  const random = seeded(seed);
  const paths = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
      !/(?:^|\/)(?:\.git|node_modules)\//.test(path)
    )
      .sort().map((path) => join(folder, path))
  );
  const languages = [...Map.groupBy(paths, (path) => languageOf(path)?.replace("tsx", "typescript") ?? "")]
    .filter(([language]) => !["", "yaml", "toml"].includes(language)).sort(([a], [b]) => a.localeCompare(b));
  let done = 0;
  for (const [at, [language, files]] of languages.entries()) {
    const goal = done + Math.ceil((count - done) / (languages.length - at));
    const candidates = await candidatesIn(shuffled(files, random).slice(0, Math.min(count, FILES_PER_LANGUAGE)));
    for (const candidate of shuffled(candidates, random)) {
      if (done >= goal) break;
      const { parser, text, definition } = candidate;
      const mutation = mutate(parser, text, definition, random) ?? mutate(parser, text, definition, random);
      if (!mutation) continue;
      done++;
      yield { language, ...await run(candidate, mutation, random) };
    }
  }
}

async function candidatesIn(paths: readonly string[]): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const path of paths) {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (!stat?.isFile() || stat.size > LARGEST_FILE) continue;
    const text = readFileSync(path, "utf8").replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
    const parser = await parserFor(path);
    const lines = text.split("\n");
    if (!parser || lines.some(({ length }) => length > LONGEST_LINE)) continue;
    for (const definition of parser.outline(text).definitions) {
      const { start, end, first, last } = definition;
      const around = lines.slice(first - 1, last).join("\n").replace(text.slice(start, end), "");
      // A block holds whole lines.
      if (last - first < MAX_LINES && /^\s*[,;]?\s*(?:(?:\/\/|#).*)?$/.test(around)) {
        candidates.push({ path, text, parser, definition });
      }
    }
  }
  return candidates;
}

async function run(
  { path, text, parser, definition }: Candidate,
  mutation: Mutation,
  random: Random,
): Promise<Omit<Trial, "language">> {
  const lines = text.split("\n").toSpliced(mutation.line - 1, 1, ...mutation.lines);
  const expected = lines.join("\n");
  const shift = mutation.lines.length - 1;
  const { first, last, parent, name } = definition;
  const numbers = (from: number, to: number): number[] => Array.from({ length: to - from + 1 }, (_, at) => from + at);
  const own = numbers(first, last + shift);
  const form = random(3);
  const frame = form === 0 && parent ? frameOf(parent, text, parser) : undefined;
  const shown = frame
    ? [...numbers(parent?.first ?? 0, frame.opens), 0, ...own, 0, ...frame.closes ? [frame.closes + shift] : []]
    : own;
  const margin = form === 1 ? "" : /^[ \t]*/.exec(lines[(shown[0] ?? 1) - 1] ?? "")?.[0] ?? "";
  const inString = linesInStrings(parser, expected);
  const gap = [
    "...",
    parser.language === "python" || parser.language === "ruby" ? "# ... rest unchanged" : "/* ... existing code ... */",
  ][random(2)];
  const indent = /^[ \t]*/.exec(lines[first - 1] ?? "")?.[0] ?? "";
  const block = shown.map((number) => {
    const line = number ? lines[number - 1] ?? "" : indent + gap;
    return line.startsWith(margin) && !inString.has(number) ? line.slice(margin.length) : line;
  }).join("\n");

  const send = async (known: Partial<MergeContext>): Promise<Pick<Trial, "outcome" | "result">> => {
    const merged = await mergeBlock(path, text, block, {
      mentions: (word) => word === name,
      removes: () => Promise.resolve(false),
      replaces: () => Promise.resolve(undefined),
      ...known,
    });
    if ("refusal" in merged) return { outcome: "refused", result: merged.refusal };
    return { outcome: merged.text === expected ? "landed" : "wrong", result: merged.text };
  };
  const sent = await send({});
  const asInTurn: Partial<MergeContext> = {
    shown: [...ancestorsOf(definition).map(({ first }): [number, number] => [first, first]), [first, last]],
    replaces: () => Promise.resolve(true),
  };
  const inTurn = (await send(asInTurn)).outcome;
  return { path, name: definition.qualifiedName, kind: definition.kind, block, expected, inTurn, ...sent };
}

/** The last line of a class's header, and its closing line if it has one. */
function frameOf(
  { kind, body, first, last }: Definition,
  text: string,
  { language }: CodeParser,
): { opens: number; closes?: number } | undefined {
  if (!body || (kind !== "class" && kind !== "module")) return undefined;
  const lines = text.split("\n");
  if (/\{\s*$/.test(lines[body.first - 1] ?? "") && language !== "python" && language !== "ruby") {
    return /^\s*\}/.test(lines[last - 1] ?? "") ? { opens: body.first, closes: last } : undefined;
  }
  if (language === "ruby") return { opens: first, closes: last };
  const header = lines.findIndex((line, at) => at + 1 >= first && /:\s*(?:#.*)?$/.test(line)) + 1;
  return language === "python" ? { opens: header } : undefined;
}

/** The lines that start inside a string, whose indentation is content. A docstring moves with its code. */
function linesInStrings(parser: CodeParser, text: string): Set<number> {
  const inString = new Set<number>();
  parser.withTree(text, (root) => {
    const visit = (node: typeof root): void => {
      const [first, last] = [node.startPosition.row + 1, node.endPosition.row + 1];
      if (first === last) return;
      const isText = /string|heredoc|nowdoc/.test(node.type) && !/concatenated|chained|_array|redirect/.test(node.type);
      if (!isText) return node.children.forEach(visit);
      if (parser.language === "python" && node.parent?.type === "expression_statement") return;
      for (
        let line = first + Number(parser.language !== "shell" || node.type !== "heredoc_body");
        line <= last;
        line++
      ) inString.add(line);
    };
    visit(root);
  });
  return inString;
}

/** Park and Miller's generator. */
function seeded(seed: number): Random {
  let state = seed;
  return (below) => Math.floor((state = state * 48271 % 2147483647) / 2147483647 * below);
}

function shuffled<T>(items: readonly T[], random: Random): T[] {
  return items.map((item) => ({ item, place: random(1e9) })).sort((a, b) => a.place - b.place).map(({ item }) => item);
}
