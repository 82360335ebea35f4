import { ancestorsOf, type Definition } from "../../../code/definitions.ts";
import type { ProjectCode } from "../project_code.ts";
import type { Region } from "../types.ts";
import { linesOf } from "../units.ts";
import type { Signal, Suspect } from "./suspects.ts";

const MAX_REGIONS = 60;
const MAX_FOCUS = 20;
/** Models rewrite whole functions, so the likeliest function is shown whole up to this many characters. */
const WHOLE_LENGTH = 3500;
/** The budget in characters. `unsure` applies when the usual budget is unlikely to include the bug. */
const BUDGET = { usual: 3500, unsure: 10_000 };
/** The probability of showing the bug that is needed to keep the usual budget, and to stop before it is full. */
const CONFIDENCE = { usual: 0.75, plenty: 0.98 };
/** The estimated size of the context lines around a region. */
const OVERHEAD = 80;
/** This is below 1, so that many small, unlikely regions do not crowd out a long, likely one. */
const LENGTH_PENALTY = 0.7;

interface Candidate {
  region: Region;
  length: number;
  /** A pinned candidate is shown whatever its score. */
  isPinned: boolean;
}

/** Moves the regions worth showing to the front, and returns how many there are. */
export function choose(project: ProjectCode, scored: readonly Scored[]): { regions: Region[]; worthShowing: number } {
  const candidates = candidatesOf(project, scored);
  const usual = fill(candidates, BUDGET.usual);
  const shown = totalProbability(usual) >= CONFIDENCE.usual * totalProbability(candidates)
    ? usual
    : fill(candidates, BUDGET.unsure);
  const ordered = [...candidates.filter((one) => shown.includes(one)), ...candidates];
  return { regions: [...new Set(ordered)].map(({ region }) => region), worthShowing: shown.length };
}

/** Returns the regions that have any evidence against them, most likely first. */
function candidatesOf(project: ProjectCode, scored: readonly Scored[]): Candidate[] {
  const raised = scored.find(({ suspect }) => suspect.signals.frame === 1);
  const likely = likelyFunction(scored);
  const wholeOf = (suspect: Suspect): Definition | undefined => functionOf(suspect) === likely ? likely : undefined;
  const groups = Map.groupBy(scored, ({ suspect }) => wholeOf(suspect) ?? suspect);
  return [...groups.values()]
    .map((parts) => ({ parts, score: parts.reduce((sum, { probability }) => sum + probability, 0) }))
    .filter(({ parts }) => parts.some(({ suspect }) => reasonsFor(suspect).length))
    .sort((a, b) => b.score - a.score)
    .filter(({ parts }, rank) => rank < MAX_REGIONS || (raised && parts.includes(raised)))
    .map(({ parts, score }, rank) => {
      const [best, ...others] = parts.map(({ suspect }) => suspect) as [Suspect, ...Suspect[]];
      const whole = wholeOf(best);
      const focus = [best, ...others].flatMap(({ focus }) => [...focus]).sort(([, a], [, b]) => b - a);
      const region: Region = {
        path: best.path,
        lines: whole ? [whole.first, whole.last] : best.lines,
        definition: whole ?? best.definition,
        focus: focus.slice(0, MAX_FOCUS).map(([line]) => line),
        score,
        reasons: [best, ...others].map(reasonsFor).find(({ length }) => length) ?? [],
      };
      const { length } = linesOf(project.text(best.path) ?? "").slice(region.lines[0] - 1, region.lines[1]).join("\n");
      const isPinned = rank === 0 || (!!raised && parts.includes(raised));
      return { region, length: length + OVERHEAD, isPinned };
    });
}

/** Returns the function whose pieces together are more likely than everything else. */
function likelyFunction(scored: readonly Scored[]): Definition | undefined {
  const best = scored[0] && functionOf(scored[0].suspect);
  const pieces = scored.filter(({ suspect }) => functionOf(suspect) === best);
  return pieces.reduce((sum, { probability }) => sum + probability, 0) >= 0.5 ? best : undefined;
}

function functionOf({ definition }: Suspect): Definition | undefined {
  return (definition ? [...ancestorsOf(definition), definition] : [])
    .find(({ kind, start, end }) => kind === "function" && end - start <= WHOLE_LENGTH);
}

/** Picks the candidates that are most likely to show the bug within `room` characters. */
function fill(candidates: readonly Candidate[], room: number): Candidate[] {
  const worth = ({ region, length }: Candidate): number => region.score / length ** LENGTH_PENALTY;
  const chosen = candidates.filter(({ isPinned }) => isPinned);
  for (const candidate of candidates.filter(({ isPinned }) => !isPinned).sort((a, b) => worth(b) - worth(a))) {
    const used = chosen.reduce((sum, { length }) => sum + length, 0);
    // A few more lines cost little, so small candidates are added even when confidence is already high.
    const isEnough = totalProbability(chosen) >= CONFIDENCE.plenty * totalProbability(candidates);
    if (used + candidate.length <= (isEnough ? BUDGET.usual / 3 : room)) chosen.push(candidate);
  }
  return chosen;
}

function totalProbability(candidates: readonly Candidate[]): number {
  return candidates.reduce((sum, { region }) => sum + region.score, 0);
}

/**
 * A region's log-odds of containing the bug are the weighted sum of its signals. The weights are rounded from a
 * logistic fit to real fixes, except for `named`, `changed` and `route`, which are set by judgement.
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
  /** The probability that this suspect contains the bug, given that one of them does. */
  probability: number;
}

/** Returns the suspects with their probabilities, most likely first. */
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

/** Returns no reasons for a region that merely shares a file with the evidence. */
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
