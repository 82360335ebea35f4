// How often retrieval finds the code that answers a question, with a real embedding model on a real Ollama.
import { join } from "node:path";
import { budgetFor } from "../../src/context/budget.ts";
import { Embedder } from "../../src/context/embedder.ts";
import { CodeIndex } from "../../src/context/index/code_index.ts";
import { CodeLocator } from "../../src/context/locate/code_locator.ts";
import { nearestLines } from "../../src/context/locate/excerpts.ts";
import type { LineRange, Ranking } from "../../src/context/locate/types.ts";
import { retrieve } from "../../src/context/locate/retrieval.ts";
import type { ContextDeps } from "../../src/context/services.ts";
import { Failure } from "../build/failure.ts";
import { setUpEmbedder, startOllama } from "../model/mod.ts";
import type { Result, Setup } from "./benchmark.ts";
import { QUESTION_SETS, type QuestionSet, readSet, unpack } from "./corpus.ts";
import { commitAll, contextDepsFor, locatorWith, UNHURRIED } from "./indexed.ts";

const AIM = 0.85;
const TOP = 5;
/** Of a longer definition, only this many lines around its best one count as found. */
const MAX_LINES = 80;
const WINDOWS = [32_768, 8192];
const WAYS = ["no index", "both", ...WINDOWS.map((window) => `both, as sent at ${window}`)];

type Span = { path: string; lines: LineRange };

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
      const findings = await ask(set, await contextDepsFor(root, env, { memory: { semantic: { embeddingModel } } }));
      result.table.push(...rowsOf(`${name}, ${set.package}`, findings));
      const missed = findings.filter(({ found }) => !found[WAYS.indexOf("both")]).length / findings.length;
      if (name === "frozen") result.targets.push({ label: "missed by both", ratio: missed, limit: 1 - AIM });
    }
  } finally {
    await ollama.stop();
  }
  return result;
}

export async function ask({ questions }: QuestionSet, deps: ContextDeps): Promise<Findings> {
  const embedder = new Embedder(deps);
  const index = await CodeIndex.of(deps, embedder);
  const { problem } = await index.update(UNHURRIED);
  if (problem) throw new Failure(problem);
  const [plain, indexed] = [new CodeLocator(deps), locatorWith(deps, index)];
  const status = await deps.git.status();
  const findings: Findings = [];
  for (const { question: text, identifier, answers } of questions) {
    const query = { text, signal: UNHURRIED.signal };
    const both = await indexed.rank(query);
    if (!both.byMeaning) throw new Failure("A question could not be embedded in time. Try again on a quieter machine.");
    const ways = [topOf(await plain.rank(query)), topOf(both)];
    for (const window of WINDOWS) {
      const options = { query, status, budget: budgetFor("code", window), visibilityCheck: () => () => false };
      const { code } = await retrieve(indexed, options);
      ways.push(code.map(({ source = "", lines }) => ({ path: source, lines: lines ?? [1, Infinity] })));
    }
    const isAnswer = ({ path: found, lines: [from, to] }: Span): boolean =>
      answers.some(({ path, lines: [first, last] }) => path === found && first <= to && from <= last);
    findings.push({ identifier, found: ways.map((spans) => spans.some(isAnswer)) });
  }
  return findings;
}

export function topOf({ regions }: Ranking): Span[] {
  return regions.slice(0, TOP).map(({ path, lines, focus = [] }) => {
    const counted = nearestLines(lines, focus.slice(0, 1), []).slice(0, MAX_LINES);
    return { path, lines: [Math.min(...counted), Math.max(...counted)] };
  });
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
