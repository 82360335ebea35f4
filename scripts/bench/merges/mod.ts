import type { Benchmark } from "../benchmark.ts";
import { type Trial, trials } from "./trials.ts";

const DEFINITIONS = 2000;
const SEED = 1;
const MOST_REFUSED = 0.03;

type Outcome = Pick<Trial, "language" | "outcome">;

export const merges: Benchmark = async ({ code }) => {
  const outcomes: Outcome[] = [];
  for await (const { language, outcome, path, name } of trials(code, DEFINITIONS, SEED)) {
    outcomes.push({ language, outcome: outcome === "unchanged" ? "wrong" : outcome });
    if (outcome === "wrong" || outcome === "unchanged") console.error(`Merged wrongly: ${name} in ${path}`);
  }
  const count = (some: readonly Outcome[], wanted: string): number =>
    some.filter(({ outcome }) => outcome === wanted).length;
  const columns = ["landed", "refused", "wrong"];
  const rows = [...Map.groupBy(outcomes, ({ language }) => language), ["all", outcomes] as const];
  return {
    title: "Merging definitions that come back with one line changed",
    table: [
      ["language", "definitions", ...columns],
      ...rows.map(([language, some]) => [language, some.length, ...columns.map((one) => count(some, one))].map(String)),
    ],
    targets: [
      { label: "share merged wrongly", ratio: count(outcomes, "wrong") / outcomes.length, limit: 0 },
      { label: "share refused", ratio: count(outcomes, "refused") / outcomes.length, limit: MOST_REFUSED },
    ],
  };
};
