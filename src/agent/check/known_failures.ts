import { basename } from "../../platform/paths.ts";

/** A request that is about the check itself, or that carries on from an earlier turn, covers every failure. */
const COVERS_ALL =
  /\b(?:tests?|specs?|checks?|ci|lint\w*|build|compil\w+|fail\w*|red|green|pass\w*|broke\w*|errors?|go on|continue|again|fix (?:it|that|this|them|those))\b/i;
const SAYS_NOTHING = new Set(
  "test tests spec should when with that this from does return returns error fail failed index main".split(" "),
);

/** The failures that were there before the turn, and that neither its request nor its changes speak of. */
export function outsideRequest(
  failures: readonly string[],
  known: readonly string[],
  { prompt, changed }: { prompt: string; changed: readonly string[] },
): string[] {
  if (COVERS_ALL.test(prompt)) return [];
  const subjects = new Set(wordsOf([prompt, ...changed.map((path) => basename(path))].join(" ")));
  return failures.filter((name) => known.includes(name) && !wordsOf(name).some((word) => subjects.has(word)));
}

function wordsOf(text: string): string[] {
  const words = text.replace(/\.\w{1,4}\b/g, " ").replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  return (words.match(/\p{L}{3,}/gu) ?? []).filter((word) =>
    !SAYS_NOTHING.has(word) && !/^(?:the|and|for|not)$/.test(word)
  );
}
