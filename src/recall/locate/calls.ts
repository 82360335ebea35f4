import type { ParsedFile, RankedPlace } from "./places.ts";
import { commentLines, namesIn } from "./words.ts";
import { t } from "./tune.ts";

const MOST_FOLLOWED = 5;

/** A request describes what goes wrong, and the cause often lies one call further. So the best places lift what they use. */
export function followCalls(places: readonly RankedPlace[], files: readonly ParsedFile[]): RankedPlace[] {
  const functions = Map.groupBy(
    places.filter(({ definition }) => definition?.kind === "function"),
    ({ definition }) => definition?.name,
  );
  const lifts = new Map<RankedPlace, { score: number; caller: RankedPlace }>();
  for (const caller of places.slice(0, t("followed", MOST_FOLLOWED))) {
    const lines = files.find(({ shown }) => shown === caller.path)?.lines.slice(caller.lines[0] - 1, caller.lines[1]) ??
      [];
    const isComment = commentLines(lines);
    const used = new Set(namesIn(lines.filter((_, index) => !isComment[index]).join("\n")));
    used.delete(caller.definition?.name ?? "");
    for (const name of used) {
      const namesakes = functions.get(name) ?? [];
      const near = namesakes.filter(({ path }) => path === caller.path);
      const callees = near.length ? near : namesakes;
      for (const callee of callees) {
        const score = callee.score + t("call", 0.25) * (caller.score - callee.score) / callees.length;
        if (score > (lifts.get(callee) ?? callee).score) lifts.set(callee, { score, caller });
      }
    }
  }
  return places.map((place) => {
    const { score, caller } = lifts.get(place) ?? {};
    if (!score || !caller) return place;
    return {
      ...place,
      score,
      reasons: [...place.reasons, `used by ${caller.definition?.qualifiedName ?? caller.path}`],
    };
  }).sort((a, b) => b.score - a.score);
}
