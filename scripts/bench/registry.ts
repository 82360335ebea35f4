import type { Benchmark } from "./benchmark.ts";
import { features } from "./features/mod.ts";
import { graph } from "./graph.ts";
import { indexSpeed } from "./index_speed.ts";
import { merges } from "./merges/mod.ts";
import { overhead } from "./overhead.ts";
import { retrieval } from "./retrieval.ts";
import { sandbox } from "./sandbox.ts";
import { screen } from "./screen.ts";
import { scrubbing } from "./scrubbing.ts";
import { search } from "./search.ts";
import { serving } from "./serving.ts";
import { snapshots } from "./snapshots.ts";
import { soak } from "./soak/mod.ts";
import { stats } from "./stats.ts";

/** By the name that selects each on the command line. */
export const BENCHMARKS: ReadonlyMap<string, Benchmark> = new Map([
  ["overhead", overhead],
  ["screen", screen],
  ["features", features],
  ["snapshots", snapshots],
  ["graph", graph],
  ["serving", serving],
  ["sandbox", sandbox],
  ["scrubbing", scrubbing],
  ["search", search],
  ["soak", soak],
  ["stats", stats],
  ["merges", merges],
  ["index", indexSpeed],
  ["retrieval", retrieval],
]);
