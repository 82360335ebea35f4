// One step of the index benchmark, in a process of its own so that its peak memory can be told.
import type { EmbeddingModel } from "../../src/providers/ollama/embeddings.ts";
import { budgetFor } from "../../src/context/budget.ts";
import { CodeIndex, type Embedding } from "../../src/context/index/code_index.ts";
import { retrieve } from "../../src/context/locate/retrieval.ts";
import { run } from "../build/programs.ts";
import { readSet } from "./corpus.ts";
import { contextDepsFor, locatorWith, UNHURRIED } from "./indexed.ts";
import { median, sampleInterleaved } from "./sampling.ts";

export interface Step {
  what: "build" | "query" | "reindex";
  root: string;
  home: string;
  files: number;
  runs: number;
}

export type Figures = Record<string, number>;

const MIN_ANSWERED = 40;
/** As many as nomic-embed-text has. */
const DIMENSIONS = 768;
const randomVector = (): Float32Array => {
  const vector = new Float32Array(DIMENSIONS);
  for (let index = 0; index < DIMENSIONS; index++) vector[index] = (Math.random() - 0.5) * Math.sqrt(12 / DIMENSIONS);
  return vector;
};

/** The model's own time is not kolk's, and what a vector holds changes no timing. */
const MODEL: EmbeddingModel = {
  name: "random",
  id: "random",
  window: 2048,
  remote: undefined,
  embed: (_, texts) => Promise.resolve(texts.map(randomVector)),
};
const EMBEDDING: Embedding = {
  find: () => Promise.resolve(MODEL),
  query: () => Promise.resolve({ model: MODEL.id, vector: randomVector() }),
};

async function timed(work: () => Promise<unknown>): Promise<number> {
  const from = performance.now();
  await work();
  return performance.now() - from;
}

async function take({ what, root, home, files, runs }: Step): Promise<Figures> {
  const env = { PATH: Deno.env.get("PATH") ?? "", HOME: home };
  const deps = await contextDepsFor(root, env, { index: { maxFiles: files } });
  const index = await CodeIndex.of(deps, EMBEDDING);
  if (what === "build") {
    const ms = await timed(() => index.update(UNHURRIED));
    const { chunks = NaN, embedded = NaN, bytes = NaN } = await index.status() ?? {};
    if (embedded !== chunks) throw new Error(`Only ${embedded} of ${chunks} chunks were embedded.`);
    return { ms, chunks, bytes };
  }
  if (what === "reindex") {
    const steps = [
      () => run("git", ["status", "--porcelain"], { cwd: root, env, clearEnv: true }),
      () => index.update(UNHURRIED),
    ];
    const [status = NaN, ms = NaN] = [
      ...(await sampleInterleaved<() => Promise<unknown>, number>(steps, runs, timed)).values(),
    ].map(median);
    return { status, ms };
  }
  const times: number[] = [];
  const locator = locatorWith(deps, index);
  const around = {
    status: await deps.git.status(),
    budget: budgetFor("code", 32_768),
    visibilityCheck: () => () => false,
  };
  for (const { question: text } of readSet("tuning").questions) {
    let found = 0;
    const query = { text, signal: UNHURRIED.signal };
    const ms = await timed(async () => found = (await retrieve(locator, { ...around, query })).code.length);
    // A weak match ends early, and would flatter the figure.
    if (found) times.push(ms);
  }
  if (times.length < MIN_ANSWERED) throw new Error(`Only ${times.length} questions were given any code.`);
  return { first: times[0] ?? NaN, ms: median(times), slow: times.toSorted((a, b) => a - b).at(-3) ?? NaN };
}

const figures = await take(JSON.parse(Deno.args[0] ?? ""));
const peak = Number(/VmHWM:\s*(\d+)/.exec(Deno.readTextFileSync("/proc/self/status"))?.[1]) / 1024;
console.log(JSON.stringify({ ...figures, peak }));
