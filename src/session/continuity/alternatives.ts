import type { Billing } from "../../protocol/limit.ts";
import type { Candidate, Survey } from "../../providers/directory.ts";
import { type Ladders, names, rungsBetween, standingOf } from "../../providers/ladder.ts";

export interface Circumstances extends Survey {
  stopped: Candidate;
  ladders: Ladders | undefined;
  /** The free and local models that may take over. */
  preferred: readonly string[];
  ratings: ReadonlyMap<string, number>;
  /** Why it cannot be tried now, if that is so. */
  obstacle(candidate: Candidate): string | undefined;
}

export interface Alternatives {
  /** In the order in which to try them. */
  chain: Candidate[];
  setAside: { name: string; why: string }[];
}

const ORDER: Record<Billing, number> = { subscription: 0, paid: 1, free: 2, local: 2 };
const UNRATED = 3;
/** A gateway has hundreds of equivalents. */
const MOST_OF_A_PROVIDER = 2;

/** The models that could take over from one that has met a limit: those within a rung of it. */
export function alternativesTo(circumstances: Circumstances): Alternatives {
  const { stopped, candidates, problems, ladders, preferred, ratings, obstacle } = circumstances;
  const family = standingOf(stopped)?.family;
  const others = candidates.filter(({ reference }) => reference !== stopped.reference).map((candidate) => {
    const isListed = preferred.some((entry) => names(entry, candidate));
    // Where nothing tells how strong it is, the user's word does.
    const rungs = rungsBetween(stopped, candidate, candidates, ladders) ?? (isListed ? 1 : Infinity);
    const isBarred = ORDER[candidate.billing] === ORDER.free && !isListed;
    const why = rungs > 1
      ? rungs < Infinity ? `${rungs} rungs away` : "not on a ladder with it; see the setting ladders"
      : obstacle(candidate) ?? (isBarred ? `${candidate.billing}, and not in continuity.preferred` : undefined);
    const rank = [
      ORDER[candidate.billing],
      -(ratings.get(candidate.reference) ?? UNRATED),
      Math.min(rungs, 100),
      Number(standingOf(candidate)?.family !== family),
    ];
    return { candidate, why, rungs, isListed, rank };
  }).sort((a, b) => a.rank.map((value, index) => value - (b.rank[index] ?? 0)).find(Boolean) ?? 0);

  const groups = [...Map.groupBy(others, ({ candidate }) => `${candidate.provider} ${candidate.billing}`).values()];
  const chosen = groups.flatMap((group) =>
    group.filter(({ why }) => !why).filter(({ isListed }, index) => isListed || index < MOST_OF_A_PROVIDER)
  );
  const telling = groups.flatMap((group) => {
    const near = group.filter(({ why, rungs, isListed }) => why && (rungs <= 1 || isListed));
    const nearest = group.some(({ why }) => !why) ? [] : group.toSorted((a, b) => a.rungs - b.rungs || 0).slice(0, 1);
    return near.length ? near.slice(0, MOST_OF_A_PROVIDER) : nearest;
  });
  return {
    chain: others.filter((other) => chosen.includes(other)).map(({ candidate }) => candidate),
    setAside: [
      ...telling.map(({ candidate, why = "" }) => ({ name: candidate.reference, why })),
      ...problems.filter(({ provider }) => provider !== stopped.provider)
        .map(({ provider, why }) => ({ name: provider, why: why.replace(/\. .*|\.$/s, "") })),
    ],
  };
}
