import { byteLength } from "../../../protocol/text.ts";
import type { ProjectCode } from "../project_code.ts";
import type { Place, Query, Ranking } from "../ranking.ts";
import { gatherSuspects } from "./evidence.ts";
import type { Signal, Suspect } from "./suspects.ts";

export { failingTests } from "./quote.ts";

/** A place's score is the log of its odds of holding the fault: the sum of its signals, each times its weight. */
const WEIGHTS: Record<Signal, number> = {
  frame: 2,
  route: 2,
  executed: 2,
  ochiai: 7,
  late: 1,
  data: 3,
  name: 1,
  file: 1,
  words: 2,
  request: 3,
  size: 2,
};

const MAX_PLACES = 30;
const MAX_FOCUS = 20;
const USUAL_BYTES = 3600;

/** Ranks the code by how likely it is to make the tests fail. */
export async function rankByFailure(project: ProjectCode, { failure }: Query, byWords: Ranking): Promise<Ranking> {
  const suspects = failure ? await gatherSuspects(project, failure, byWords) : [];
  if (!suspects.length) return byWords;
  const scored = suspects.map((suspect) => ({ suspect, odds: Math.exp(scoreOf(suspect)) }))
    .sort((a, b) => b.odds - a.odds).slice(0, MAX_PLACES);
  const total = scored.reduce((sum, { odds }) => sum + odds, 0);
  let bytes = 0;
  const fitting = scored.filter(({ suspect }) => (bytes += byteLength(suspect.text)) <= USUAL_BYTES).length;
  return {
    places: scored.map(({ suspect, odds }) => placeOf(suspect, odds / total)),
    worthShowing: Math.max(1, fitting),
    isStrong: true,
  };
}

function scoreOf({ signals }: Suspect): number {
  return (Object.keys(WEIGHTS) as Signal[]).reduce((sum, signal) => sum + WEIGHTS[signal] * (signals[signal] ?? 0), 0);
}

function placeOf(suspect: Suspect, score: number): Place {
  const { path, lines, definition } = suspect;
  const focus = [...suspect.focus].sort(([, a], [, b]) => b - a).slice(0, MAX_FOCUS).map(([line]) => line);
  return { path, lines, definition, focus, score, reasons: reasonsFor(suspect) };
}

function reasonsFor({ signals, via }: Suspect): string[] {
  const { frame, executed, ochiai = 0, data, route, name = 0, words = 0, request } = signals;
  return [
    frame && "in the failure's output",
    executed && (ochiai > 0.9 ? "executed mostly by failing tests" : "executed by a failing test"),
    data && "used by code that a failing test executed",
    route && (via ? `reached from the test through ${via}` : "used by the failing test"),
    name >= 0.5 && "named like the test",
    words >= 0.7 && "shares words with the test",
    request && "matches the request",
  ].filter((reason) => typeof reason === "string");
}
