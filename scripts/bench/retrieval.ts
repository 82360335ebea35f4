// How often retrieval finds the code that answers a question, with a real embedding model on a real Ollama.
import { join } from "node:path";
import { budgetFor } from "../../src/recall/budget.ts";
import { Embedder } from "../../src/recall/embedder.ts";
import { CodeIndex } from "../../src/recall/index/code_index.ts";
import type { Span } from "../../src/recall/index/excerpts.ts";
import { Retrieval } from "../../src/recall/index/retrieval.ts";
import { termsOf } from "../../src/recall/index/search.ts";
import type { RecallParts } from "../../src/recall/parts.ts";
import { CodeTables } from "../../src/store/code_tables.ts";
import { Failure } from "../build/failure.ts";
import { setUpEmbedder, startOllama } from "../model/mod.ts";
import type { Result, Setup } from "./benchmark.ts";
import { QUESTION_SETS, type QuestionSet, readSet, unpack } from "./corpus.ts";
import { commitAll, recallPartsFor, UNHURRIED } from "./indexed.ts";

const AIM = 0.85;
const WINDOWS = [32_768, 8192];
const WAYS = ["keywords", "embeddings", "both", ...WINDOWS.map((window) => `both, as sent at ${window}`)];

/** For each question, whether each way found an answer. */
export type Findings = { identifier: boolean; found: boolean[] }[];

export async function retrieval({ scratch, packages }: Setup): Promise<Result> {
  const embeddingModel = await setUpEmbedder();
  const ollama = await startOllama();
  const result: Result = {
    title: `Recall at 5, with ${embeddingModel}. Only the frozen set is judged`,
    table: [["questions", ...WAYS]],
    targets: [],
  };
  try {
    for (const name of QUESTION_SETS) {
      const set = readSet(name);
      const root = join(Deno.realPathSync(scratch), name);
      const env = { PATH: Deno.env.get("PATH") ?? "", HOME: scratch, OLLAMA_HOST: ollama.origin };
      await unpack(set, packages, root);
      await commitAll(root, env);
      const findings = await ask(set, await recallPartsFor(root, env, { memory: { semantic: { embeddingModel } } }));
      result.table.push(...rowsOf(`${name}, ${set.package}`, findings));
      const missed = findings.filter(({ found }) => !found[WAYS.indexOf("both")]).length / findings.length;
      if (name === "frozen") result.targets.push({ label: "missed by both", ratio: missed, limit: 1 - AIM });
    }
  } finally {
    await ollama.stop();
  }
  return result;
}

export async function ask({ questions }: QuestionSet, parts: RecallParts): Promise<Findings> {
  const embedder = new Embedder(parts);
  const index = await CodeIndex.of(parts, embedder);
  const { problem } = await index.update(UNHURRIED);
  if (problem) throw new Failure(problem);
  using tables = await CodeTables.open(index.path);
  const findings: Findings = [];
  for (const { question: text, identifier, answers } of questions) {
    const vector = await embedder.query(text, UNHURRIED.signal);
    if (!vector) throw new Failure("A question could not be embedded in time. Try again on a quieter machine.");
    const words = termsOf(tables, text);
    const look = new Retrieval(parts, tables);
    const sent = (window: number): Span[] =>
      look.excerpts({ question: text, vector, budget: budgetFor("code", window), holderOf: () => () => false })
        .map(({ source = "", lines: [first, last] = [1, Infinity] }) => ({ path: source, first, last }));
    const ways = [
      ...[{ words }, { vector }, { words, vector }].map((query) => look.top({ ...query, text })),
      ...WINDOWS.map(sent),
    ];
    const isAnswer = (span: Span): boolean =>
      answers.some(({ path, lines: [first, last] }) => path === span.path && first <= span.last && span.first <= last);
    findings.push({ identifier, found: ways.map((spans) => spans.some(isAnswer)) });
  }
  return findings;
}

export function rowsOf(title: string, all: Findings): string[][] {
  const groups: [string, Findings][] = [
    [title, all],
    ["  naming an identifier", all.filter(({ identifier }) => identifier)],
    ["  naming none", all.filter(({ identifier }) => !identifier)],
  ];
  return groups.map(([label, findings]) => [
    `${label} (${findings.length})`,
    ...WAYS.map((_, way) =>
      `${(findings.filter(({ found }) => found[way]).length / findings.length * 100).toFixed(0)}%`
    ),
  ]);
}
