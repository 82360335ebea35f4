import { ancestorsOf, type Definition } from "../../../code/model.ts";
import type { ProjectCode } from "../project_code.ts";
import type { Place } from "../ranking.ts";
import { linesOf } from "../units.ts";
import { reasonsFor, type Scored } from "./score.ts";
import type { Suspect } from "./suspects.ts";

const MAX_PLACES = 60;
const MAX_FOCUS = 20;
/** A model rewrites whole functions, so the most likely one is not shown in pieces up to this many characters. */
const WHOLE_LENGTH = 3500;
/** In characters. The second holds where the first is unlikely to show the fault. */
const ROOM = { usual: 3500, unsure: 10_000 };
/** How likely what is shown must be to hold the fault: to stay in the usual room, and to stop before it is full. */
const CONFIDENCE = { usual: 0.75, plenty: 0.98 };
/** The lines that give a place its context. */
const OVERHEAD = 80;
/** Below 1, so that many small, unlikely places do not crowd out a long, likely one. */
const LENGTH_PENALTY = 0.7;

interface Candidate {
  place: Place;
  length: number;
  /** It is shown whatever its score. */
  isPinned: boolean;
}

/** Puts first the places that are worth a model's reading time, and says how many they are. */
export function choose(project: ProjectCode, scored: readonly Scored[]): { places: Place[]; worthShowing: number } {
  const candidates = candidatesOf(project, scored);
  const usual = fill(candidates, ROOM.usual);
  const shown = chanceOf(usual) >= CONFIDENCE.usual * chanceOf(candidates) ? usual : fill(candidates, ROOM.unsure);
  const ordered = [...candidates.filter((one) => shown.includes(one)), ...candidates];
  return { places: [...new Set(ordered)].map(({ place }) => place), worthShowing: shown.length };
}

/** Those that there is a reason to suspect, the most likely first. */
function candidatesOf(project: ProjectCode, scored: readonly Scored[]): Candidate[] {
  const raised = scored.find(({ suspect }) => suspect.signals.frame === 1);
  const likely = likelyFunction(scored);
  const wholeOf = (suspect: Suspect): Definition | undefined => functionOf(suspect) === likely ? likely : undefined;
  const groups = Map.groupBy(scored, ({ suspect }) => wholeOf(suspect) ?? suspect);
  return [...groups.values()]
    .map((parts) => ({ parts, score: parts.reduce((sum, { probability }) => sum + probability, 0) }))
    .filter(({ parts }) => parts.some(({ suspect }) => reasonsFor(suspect).length))
    .sort((a, b) => b.score - a.score)
    .filter(({ parts }, rank) => rank < MAX_PLACES || (raised && parts.includes(raised)))
    .map(({ parts, score }, rank) => {
      const [best, ...others] = parts.map(({ suspect }) => suspect) as [Suspect, ...Suspect[]];
      const whole = wholeOf(best);
      const focus = [best, ...others].flatMap(({ focus }) => [...focus]).sort(([, a], [, b]) => b - a);
      const place: Place = {
        path: best.path,
        lines: whole ? [whole.first, whole.last] : best.lines,
        definition: whole ?? best.definition,
        focus: focus.slice(0, MAX_FOCUS).map(([line]) => line),
        score,
        reasons: [best, ...others].map(reasonsFor).find(({ length }) => length) ?? [],
      };
      const { length } = linesOf(project.text(best.path) ?? "").slice(place.lines[0] - 1, place.lines[1]).join("\n");
      const isPinned = rank === 0 || (!!raised && parts.includes(raised));
      return { place, length: length + OVERHEAD, isPinned };
    });
}

/** The function whose pieces together are more likely than all else. */
function likelyFunction(scored: readonly Scored[]): Definition | undefined {
  const best = scored[0] && functionOf(scored[0].suspect);
  const pieces = scored.filter(({ suspect }) => functionOf(suspect) === best);
  return pieces.reduce((sum, { probability }) => sum + probability, 0) >= 0.5 ? best : undefined;
}

function functionOf({ definition }: Suspect): Definition | undefined {
  return (definition ? [...ancestorsOf(definition), definition] : [])
    .find(({ kind, start, end }) => kind === "function" && end - start <= WHOLE_LENGTH);
}

/** The candidates that are most likely to show the fault in this much room. */
function fill(candidates: readonly Candidate[], room: number): Candidate[] {
  const worth = ({ place, length }: Candidate): number => place.score / length ** LENGTH_PENALTY;
  const chosen = candidates.filter(({ isPinned }) => isPinned);
  for (const candidate of candidates.filter(({ isPinned }) => !isPinned).sort((a, b) => worth(b) - worth(a))) {
    const used = chosen.reduce((sum, { length }) => sum + length, 0);
    // A few lines more cost a model little, however sure the rest is.
    const isEnough = chanceOf(chosen) >= CONFIDENCE.plenty * chanceOf(candidates);
    if (used + candidate.length <= (isEnough ? ROOM.usual / 3 : room)) chosen.push(candidate);
  }
  return chosen;
}

function chanceOf(candidates: readonly Candidate[]): number {
  return candidates.reduce((sum, { place }) => sum + place.score, 0);
}
