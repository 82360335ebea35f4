import type { Benchmark } from "../benchmark.ts";
import { type Trial, trials } from "./trials.ts";

const DEFINITIONS = 2000;
const SEED = 1;
const MAX_REFUSED = 0.03;

type Outcome = Pick<Trial, "language" | "kind" | "outcome" | "inTurn">;

const COLUMNS: Record<string, (one: Outcome) => boolean> = {
  "definitions": () => true,
  "landed": ({ outcome }) => outcome === "landed",
  "refused": ({ outcome }) => outcome === "refused",
  "wrong": ({ outcome }) => outcome === "wrong",
  "landed in a turn": ({ inTurn }) => inTurn === "landed",
  "wrong in a turn": ({ inTurn }) => inTurn === "wrong",
};

export const merges: Benchmark = async ({ code }) => {
  const outcomes: Outcome[] = [];
  for await (const { language, kind, outcome, inTurn, path, name } of trials(code, DEFINITIONS, SEED)) {
    outcomes.push({ language, kind, outcome, inTurn });
    if (isWrong({ outcome, inTurn })) console.error(`Merged wrongly: ${name} in ${path}`);
  }
  const shareOf = (test: (one: Outcome) => boolean): number => outcomes.filter(test).length / outcomes.length;
  const rows = [
    ...Map.groupBy(outcomes, ({ language }) => language),
    ...Map.groupBy(outcomes, ({ kind }) => `every ${kind}`),
    ["all", outcomes] as const,
  ];
  return {
    title: "Merging definitions that come back with one line changed",
    table: [
      ["", ...Object.keys(COLUMNS)],
      ...rows.map((
        [label, some],
      ) => [label, ...Object.values(COLUMNS).map((test) => String(some.filter(test).length))]),
    ],
    targets: [
      { label: "share merged wrongly", ratio: shareOf(isWrong), limit: 0 },
      { label: "share refused", ratio: shareOf(({ outcome }) => outcome === "refused"), limit: MAX_REFUSED },
    ],
  };
};

function isWrong({ outcome, inTurn }: Pick<Trial, "outcome" | "inTurn">): boolean {
  return outcome === "wrong" || inTurn === "wrong";
}
