import type { Billing } from "../../protocol/limit.ts";
import { estimateRung, type Ladders, matchesModel, rungsBetween } from "../../providers/ladder.ts";
import type { Candidate, ModelSurvey } from "../../providers/registry.ts";

export interface FailoverContext {
  survey: ModelSurvey;
  stopped: Candidate;
  ladders: Ladders | undefined;
  /** The free and local models that may take over. */
  preferred: readonly string[];
  ratings: ReadonlyMap<string, number>;
  /** Why the candidate cannot be tried now, if it cannot. */
  obstacle(candidate: Candidate): string | undefined;
}

export interface Alternatives {
  /** In the order in which to try them. */
  chain: Candidate[];
  skipped: { name: string; why: string }[];
}

const ORDER: Record<Billing, number> = { subscription: 0, paid: 1, free: 2, local: 2 };
const UNRATED = 3;
/** A gateway has hundreds of equivalents. */
const MAX_PER_PROVIDER = 2;

/** A candidate, as it compares with the model that was stopped. */
interface Assessed {
  candidate: Candidate;
  /** The distance on the ladder, or Infinity if it is unknown. */
  rungs: number;
  isPreferred: boolean;
  /** Why it is skipped, if it is. */
  why: string | undefined;
  /** The first number that differs decides, and the lower one wins. */
  rank: number[];
}

/** The models that could take over from one that has met a limit: those within a rung of it. */
export function alternativesTo(context: FailoverContext): Alternatives {
  const { stopped, survey: { candidates, problems } } = context;
  const others = candidates.filter(({ reference }) => reference !== stopped.reference)
    .map((candidate) => assess(candidate, context)).sort(byRank);
  const groups = [...Map.groupBy(others, ({ candidate }) => `${candidate.provider} ${candidate.billing}`).values()];
  const chosen = new Set(groups.flatMap(worthTrying));
  return {
    chain: others.filter((other) => chosen.has(other)).map(({ candidate }) => candidate),
    skipped: [
      ...groups.flatMap(worthExplaining).map(({ candidate, why = "" }) => ({ name: candidate.reference, why })),
      ...problems.filter(({ provider }) => provider !== stopped.provider)
        .map(({ provider, why }) => ({ name: provider, why: firstSentence(why) })),
    ],
  };
}

function assess(
  candidate: Candidate,
  { stopped, survey: { candidates }, ladders, preferred, ratings, obstacle }: FailoverContext,
): Assessed {
  const isPreferred = preferred.some((entry) => matchesModel(entry, candidate));
  // A preferred model of unknown strength counts as an equivalent.
  const rungs = rungsBetween(stopped, candidate, candidates, ladders) ?? (isPreferred ? 1 : Infinity);
  const whyNot = (): string | undefined => {
    if (rungs === Infinity) return 'not on the same ladder; see the "ladders" setting';
    if (rungs > 1) return `${rungs} rungs away`;
    const isBarred = (candidate.billing === "free" || candidate.billing === "local") && !isPreferred;
    return obstacle(candidate) ?? (isBarred ? `${candidate.billing}, and not in continuity.preferred` : undefined);
  };
  const rank = [
    ORDER[candidate.billing],
    -(ratings.get(candidate.reference) ?? UNRATED),
    rungs,
    Number(estimateRung(candidate)?.family !== estimateRung(stopped)?.family),
  ];
  return { candidate, rungs, isPreferred, why: whyNot(), rank };
}

function byRank({ rank: one }: Assessed, { rank: other }: Assessed): number {
  const at = one.findIndex((value, index) => value !== other[index]);
  return (one[at] ?? 0) - (other[at] ?? 0);
}

/** Picks the best few of one provider's models, and every preferred one. */
function worthTrying(group: Assessed[]): Assessed[] {
  return group.filter(({ why }) => !why).filter(({ isPreferred }, index) => isPreferred || index < MAX_PER_PROVIDER);
}

/** Picks the skipped models of one provider that the user would expect in the chain, or else its nearest one. */
function worthExplaining(group: Assessed[]): Assessed[] {
  const expected = group.filter(({ why, rungs, isPreferred }) => why && (rungs <= 1 || isPreferred));
  if (expected.length) return expected.slice(0, MAX_PER_PROVIDER);
  if (group.some(({ why }) => !why)) return [];
  return [group.reduce((nearest, next) => next.rungs < nearest.rungs ? next : nearest)];
}

function firstSentence(text: string): string {
  return text.replace(/\. .*|\.$/s, "");
}
