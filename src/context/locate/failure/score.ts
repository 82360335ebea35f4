import type { Signal, Suspect } from "./suspects.ts";

/**
 * The log of a place's odds of holding the fault is the sum of its signals, each times its weight. The weights are
 * rounded from a logistic fit to real fixes, but for `named`, `changed` and `route`, which are set by judgement.
 */
const WEIGHTS: Record<Signal, [withCoverage: number, without: number]> = {
  executed: [2, 0],
  ochiai: [1.6, 0],
  differs: [2.2, 0],
  late: [0.8, 0],
  data: [4.6, 0],
  frame: [1, 2.5],
  route: [0, 1.5],
  words: [2.8, 3.3],
  name: [2.6, 2.8],
  title: [1.2, 0.9],
  file: [1, 1.5],
  message: [0.5, 1.3],
  request: [0.5, 1.2],
  named: [5, 5],
  changed: [1.5, 1.5],
  size: [2.8, 4.5],
};

export interface Scored {
  suspect: Suspect;
  /** That it holds the fault, if any suspect does. */
  probability: number;
}

/** The most likely first. */
export function score(suspects: readonly Suspect[]): Scored[] {
  const column = suspects.some(({ signals }) => signals.executed) ? 0 : 1;
  const names = Object.keys(WEIGHTS) as Signal[];
  const odds = suspects.map(({ signals }) =>
    Math.exp(names.reduce((sum, name) => sum + WEIGHTS[name][column] * (signals[name] ?? 0), 0))
  );
  const total = odds.reduce((sum, one) => sum + one, 0);
  return suspects.map((suspect, index) => ({ suspect, probability: odds[index]! / total }))
    .sort((a, b) => b.probability - a.probability);
}

/** Empty for a place that merely shares a file with the evidence. */
export function reasonsFor({ signals, via }: Suspect): string[] {
  const { named, frame, executed, ochiai = 0, data, route, message, title = 0, words = 0, changed } = signals;
  const reasons = [
    named && "named in the request",
    frame && "in the failure's output",
    executed && (ochiai > 0.9 ? "executed mostly by failing tests" : "executed by a failing test"),
    data && "used by code that a failing test executed",
    route && (via ? `reached from the test through ${via}` : "used by the failing test"),
    message && "writes the failure's message",
    title && words + title >= 0.8 && "shares words with the failing test",
  ].filter((reason) => typeof reason === "string");
  return reasons.length && changed ? [...reasons, "uncommitted changes"] : reasons;
}
