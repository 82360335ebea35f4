import type { Benchmark } from "./benchmark.ts";
import { overhead } from "./overhead.ts";

/** By the name that selects each on the command line. */
export const BENCHMARKS: ReadonlyMap<string, Benchmark> = new Map([
  ["overhead", overhead],
]);
