/** For each kind of mutation, the share of the bugs on a line that it fixes. */
const SHARES = {
  boundary: 0.05,
  operator: 0.05,
  constant: 0.06,
  order: 0.035,
  offByOne: 0.03,
  logic: 0.025,
  deletion: 0.02,
  opening: 0.1,
  name: 0.045,
  member: 0.03,
  call: 0.025,
  condition: 0.065,
  presence: 0.2,
  fallback: 0.055,
};

export type MutationKind = keyof typeof SHARES;

const ARBITRARY: readonly MutationKind[] = ["constant", "name", "member", "call", "condition", "presence", "fallback"];

/** These kinds have so many forms that one of them can disable almost any line without seeming to. */
export function isArbitrary(kind: MutationKind | undefined): boolean {
  return !!kind && ARBITRARY.includes(kind);
}

/** The chance of one replacement, if a line has `places` of its kind, and it is number `rank` of `count` in its place. */
export function shareOf(kind: MutationKind, places: number, count: number, rank: number): number {
  return SHARES[kind] / Math.sqrt(places * count) / (1 + rank / 4);
}
