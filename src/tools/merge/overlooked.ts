import { type MergeQuestions, MergeRefusal } from "./context.ts";
import { descendantsOf, describe, enclosing, holds, lineRange, type Member, scopeOf, textOf } from "./members.ts";
import { isCode } from "./readers/mod.ts";
import { similarity, squeezed, wordsIn } from "./similarity.ts";

const ALIKE = 0.7;

/**
 * A member that seems new may be in the file where its list does not show it: in an anonymous union, in a `begin`
 * block, or in code that did not parse. To add it would leave the old one as it is.
 */
export async function refuseOverlooked(given: Member, home: Member, questions: MergeQuestions): Promise<void> {
  const { text, format, errors, root } = home.source;
  const [opening = "", more] = textOf(given, { start: given.head, end: given.end }).split("\n");
  if (!isCode(format) || !["variable", "function"].includes(given.kind)) return;
  const considered = new Set(scopeOf(home));
  const known = descendantsOf(root)
    .filter((old) => old.name === given.name && (considered.has(old) || (!errors && !holds(home, old))))
    .map(lineRange);
  const isInScope = (old: Member): boolean =>
    old.name === given.name && old.kind === given.kind && enclosing(old)[0] === home;
  const hidden = descendantsOf(home).filter(isInScope).map((old) => lineRange(old)[0]);
  const nested = descendantsOf(home).filter(({ name }) => name === given.name).map(lineRange);
  for (const [at, line] of text.split("\n").entries()) {
    if (!line.includes(given.name) || known.some(([first, last]) => first <= at + 1 && at < last)) continue;
    // The first line of a longer definition may look like a call of it.
    const isDefinition = more === undefined || errors > 0 ||
      nested.some(([first, last]) => first <= at + 1 && at < last);
    const isAlike = isDefinition && wordsIn(line).includes(given.name) && similarity(line, opening) >= ALIKE;
    if (!isAlike && !hidden.includes(at + 1)) continue;
    if (await questions.replaces(squeezed(line), describe(given)) === false) return;
    throw new MergeRefusal(`Line ${at + 1} already has ${given.name}. Change it with a SEARCH/REPLACE block.`);
  }
}
