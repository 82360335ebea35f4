import { type Change, same } from "../../store/snapshots/change.ts";

/**
 * Takes what other calls have recorded out of the changes between two snapshots. What is left of a file's change
 * happened either before those calls or after them.
 */
export function unrecorded(found: readonly Change[], recorded: readonly Change[]): Record<"early" | "late", Change[]> {
  const byPath = Map.groupBy(recorded, ({ path }) => path);
  const early: Change[] = [];
  const late: Change[] = [];
  for (const change of found) {
    const others = byPath.get(change.path);
    const [first, last] = [others?.[0], others?.at(-1)];
    early.push(first ? { ...change, after: first.before } : change);
    if (last) late.push({ ...change, before: last.after });
  }
  const isChange = ({ before, after }: Change): boolean => !same(before, after);
  return { early: early.filter(isChange), late: late.filter(isChange) };
}
