// Decides which of the file's members each named member of the block is a new version of.
import { indentAt } from "./indentation.ts";
import type { Member } from "./members.ts";
import { describe, enclosing, headerOf, lineRange, qualifiedName, removalName, textOf } from "./members.ts";
import { type MergeQuestions, MergeRefusal } from "./merge_context.ts";
import { collapseSpace, highest, missingFrom, nonBlankLines, preferring, similarity } from "./similarity.ts";

/** Maps the block's members to the file's. */
export type Pairs = Map<Member, Member>;

/** In these languages, functions, classes and variables share one namespace. */
const ONE_NAMESPACE = ["javascript", "typescript", "tsx", "python"];
const VALUES = ["function", "class", "variable", "entry"];
/** The runner-up must differ from the block in this many times as many lines. */
const MIN_MARGIN = 1.5;
/** An overload whose body is this similar to the old one may be an edit of the old one. */
const SAME_BODY = 0.9;

export function isNamesake(given: Member, old: Member): boolean {
  const isSameKind = given.kind === old.kind ||
    (ONE_NAMESPACE.includes(old.source.format) && VALUES.includes(given.kind) && VALUES.includes(old.kind));
  // A Python setter may come without the decorator that makes it one.
  const isSameRole = given.role === old.role || (!given.role && !given.decorators.length && old.decorators.length > 0 &&
    old.source.format === "python");
  // C++ may spell a class with its namespace or without.
  const ownerOf = ({ owner, source }: Member): string | undefined =>
    source.format === "cpp" ? owner.split(".").at(-1) : owner;
  return given.name === old.name && ownerOf(given) === ownerOf(old) && isSameKind && isSameRole;
}

/** Pairs each named member with one of its candidates, or with none if it is new. */
export async function pairByName(
  givens: readonly Member[],
  candidatesOf: (given: Member) => readonly Member[],
  questions: MergeQuestions,
): Promise<Pairs> {
  const pairs: Pairs = new Map();
  const taken = new Set<Member>();
  const pair = (given: Member, old?: Member): void => void (old && pairs.set(given, old) && taken.add(old));
  const free = (given: Member): readonly Member[] =>
    preferring(candidatesOf(given).filter((old) => !taken.has(old)), ({ kind }) => kind === given.kind);
  const alike = (given: Member): Member[] => free(given).filter(({ variant }) => variant === given.variant);
  const open = (): Member[] => givens.filter((given) => !pairs.has(given));

  // If the block has as many identical declarations as the file, they are paired in order.
  const twinsOf = ({ kind, name, owner, role, variant }: Member): string =>
    [kind, name, owner, role, variant].join("\0");
  for (const twins of Map.groupBy(givens, twinsOf).values()) {
    const olds = twins[0] ? alike(twins[0]) : [];
    const isSure = olds.length > 1 || twins.every((given) => free(given).length === 1);
    if (isSure && olds.length === twins.length) twins.forEach((given, at) => pair(given, olds[at]));
  }
  const neighbors = new Set([...taken].map(({ parent }) => parent));
  for (const given of open()) {
    // The parameters tell overloads apart, but not the methods of different classes.
    const candidates = [...Map.groupBy(free(given), ({ parent }) => parent).values()]
      .flatMap((siblings) => preferring(siblings, ({ variant }) => variant === given.variant));
    if (!candidates.some(({ variant }) => variant === given.variant)) continue;
    const old = await choose(given, preferring(candidates, ({ parent }) => neighbors.has(parent)), questions);
    if (old.variant === given.variant) pair(given, old);
  }
  for (const given of open()) pair(given, await replacedOverload(given, free(given), questions));
  return pairs;
}

async function replacedOverload(
  given: Member,
  olds: readonly Member[],
  questions: MergeQuestions,
): Promise<Member | undefined> {
  const bodyOf = (member: Member): string => textOf(member, member.body);
  const [old] = highest(narrowed(given, olds, questions), (one) => similarity(textOf(one), textOf(given)));
  if (!old) return undefined;
  const answer = await questions.replaces(describe(old), describe(given));
  const isAmbiguous = olds.some((one) => !given.body || similarity(bodyOf(one), bodyOf(given)) >= SAME_BODY);
  if (answer === undefined && isAmbiguous) {
    throw unclearReplacement([old], [given]);
  }
  return answer ? old : undefined;
}

/** Narrows candidates to those that the model was shown, then to those whose enclosing names the request mentions. */
export function narrowed(
  given: Pick<Member, "name">,
  candidates: readonly Member[],
  questions: MergeQuestions,
): readonly Member[] {
  if (candidates.length < 2) return candidates;
  const shown = questions.shown ? preferring(candidates, (old) => questions.wasShown(...lineRange(old))) : candidates;
  const isMentioned = (one: Member): boolean => removalName(one) !== given.name && questions.mentions(removalName(one));
  return highest(shown, (old) => enclosing(old).filter(isMentioned).length);
}

async function choose(given: Member, candidates: readonly Member[], questions: MergeQuestions): Promise<Member> {
  const lines = nonBlankLines(textOf(given));
  // A container may be sent in part, so omitted members do not count as differences.
  const distance = (old: Member): number => {
    const own = nonBlankLines(textOf(old, { start: given.decorators.length ? old.start : old.head, end: old.end }));
    return missingFrom(own, lines).length + (given.list ? 0 : missingFrom(lines, own).length);
  };
  const shared = (old: Member): number =>
    given.members.filter((one) => old.members.some((other) => one.name && isNamesake(one, other))).length;
  const complete = preferring(candidates, ({ body }) => !body === !given.body);
  const remaining = narrowed(given, given.kind === "function" ? complete : candidates, questions);
  const likely = highest(remaining, (old) => given.list ? shared(old) : 0);
  const ranked = likely.map((old) => ({ old, distance: likely.length > 1 ? distance(old) : 0 })).sort((a, b) =>
    a.distance - b.distance
  );
  const least = ranked[0]?.distance ?? 0;
  // The request may name one class in passing, while the block is clearly a copy of another class's method.
  const [chosen] = ranked;
  const isOutdone = (old: Member): boolean =>
    !likely.includes(old) && distance(old) <= 2 && questions.wasShown(...lineRange(old));
  const original = given.list || lines.length < 4 ? undefined : candidates.find(isOutdone);
  if (chosen && original && distance(chosen.old) > 4) throw ambiguous(given.name, [chosen.old, original]);
  const close = ranked.filter((one) => one.distance === least || one.distance < least * MIN_MARGIN).map(({ old }) =>
    old
  );
  const indent = indentAt(given.source.text, given.start);
  const isAtDepth = (old: Member): boolean => indent !== "" && indentAt(old.source.text, old.start) === indent;
  const fitting = preferring(preferring(close, (old) => takesSelf(old) === takesSelf(given)), isAtDepth);
  const [best, rival] = preferring(fitting, (old) => fitting.length > 1 && !given.list && differsInOneWord(old, given));
  // A change can turn a definition into a copy of its namesake.
  const near = ranked.filter((one) => one.distance <= 2).map(({ old }) => old);
  const isAlone = given.parent?.members.length === 1 && !given.parent.parent;
  if (!least && !given.list && isAlone && near.length > close.length) throw ambiguous(given.name, near);
  if (best && !rival) return best;
  // Any candidate will do if nothing changes, or if the block adds to a scope that the file opens twice.
  const isReopened = ["class", "module", "group"].includes(given.kind) && given.members.some(({ name }) => name) &&
    !close.some(shared) &&
    close.every(({ parent }) => parent === best?.parent);
  if (best && (isReopened || (!isAlone && collapseSpace(textOf(best)) === collapseSpace(textOf(given))))) return best;
  // Read literally, the block means the top-level definition.
  const [outer, twin] = close.filter((old) => !enclosing(old).length);
  if (outer && !twin && await questions.replaces(`${describe(outer)} at the top level`, describe(given))) return outer;
  throw ambiguous(given.name, close);
}

/** Two namesakes may each differ from the block in one line, and only one of them slightly. */
function differsInOneWord(old: Member, given: Member): boolean {
  const [was = [], is = []] = [old, given].map((one) =>
    textOf(one, { start: one.head, end: one.end }).match(/[\p{L}\p{N}_]+|[^\p{L}\p{N}_\s]+/gu) ?? []
  );
  return was.length === is.length && was.filter((word, at) => word !== is[at]).length <= 1;
}

export function takesSelf(member: Member): boolean {
  return member.kind === "function" && /\(\s*(?:&(?:'\w+ )?)?(?:mut )?(?:self|cls)\b/.test(headerOf(member));
}

export function ambiguous(what: string, candidates: readonly Member[]): MergeRefusal {
  const places = candidates.slice(0, 6).map((one) =>
    `${qualifiedName(one) || "the top level"} (line ${lineRange(one)[0]})`
  );
  const options = places.join(" or ");
  return new MergeRefusal(`It is unclear where ${what} belongs: ${options}. Send it with the lines that enclose it.`);
}

export function unclearReplacement([old]: readonly Member[], [given]: readonly Member[]): MergeRefusal {
  return new MergeRefusal(
    `It is unclear whether ${given && describe(given)} replaces ${old && describe(old)}. To add it, send both. ` +
      "To replace it, send a SEARCH/REPLACE block.",
  );
}
