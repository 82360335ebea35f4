// Finds the list that each top-level member of a block belongs in. It may be at any depth of the file.
import type { Block } from "./block.ts";
import { type MergeQuestions, MergeRefusal } from "./context.ts";
import { withoutExample } from "./examples.ts";
import { isNamed, mergeList, update } from "./lists.ts";
import {
  descendantsOf,
  describe,
  enclosing,
  isDefinition,
  type Member,
  type ParsedSource,
  qualifiedName,
  textOf,
} from "./members.ts";
import { ambiguous, isNamesake, pairByName, type Pairs, takesSelf } from "./namesakes.ts";
import { homeOf } from "./new_members.ts";
import type { MergePlan } from "./plan.ts";
import { highest, similarity } from "./similarity.ts";

const ALIKE = 0.4;
const MUCH_ALIKE = 0.6;
const NEAR_COPY = 0.8;
export function namesakesIn(file: ParsedSource): (given: Member) => Member[] {
  const byName = Map.groupBy(descendantsOf(file.root), ({ name }) => name);
  return (given) =>
    byName.get(given.name)?.filter((old) =>
      isNamesake(given, old) && old.parent?.kind !== "import" &&
      (old.kind === given.kind || old.parent === file.root) &&
      (given.kind !== "preamble" || old.parent === file.root)
    ) ?? [];
}

export async function mergeDefinitions(plan: MergePlan, file: ParsedSource, block: Block): Promise<void> {
  const { questions } = plan;
  const namesakesOf = namesakesIn(file);
  const named: Member[] = [];
  for (const given of block.members.filter(isNamed)) {
    if (!await isForOtherClass(given, namesakesOf(given), questions)) named.push(given);
  }
  const pairs = await pairByName(named, namesakesOf, questions);
  const givens = await withoutExample(block.members, file, pairs, questions);
  for (const [given, old] of pairs) {
    if (!givens.includes(given) || !await isMeant(given, old, questions)) pairs.delete(given);
  }
  for (const given of givens.filter((one) => !pairs.has(one))) await refuseOtherForm(given, file, questions);
  const homes = new Map<Member, Member>();
  for (const given of givens) {
    homes.set(given, pairs.get(given)?.parent ?? homeOf(given, file, block, pairs, questions));
  }
  for (const [home, members] of Map.groupBy(givens, (given) => homes.get(given) ?? file.root)) {
    const own: Pairs = new Map([...pairs].filter(([given]) => members.includes(given)));
    if (home.list) {
      await mergeList(plan, {
        home,
        givens: members,
        source: block.source,
        span: block.source.given,
        isEnclosed: false,
      }, own);
    } else for (const [given, old] of own) await update(plan, old, given);
  }
}

/** A method may be meant for a class that the request names, while only other classes have one of its name. */
async function isForOtherClass(given: Member, olds: readonly Member[], questions: MergeQuestions): Promise<boolean> {
  const [old] = highest(olds, (one) => similarity(textOf(one), textOf(given)));
  const isNamedClass = ({ kind, name }: Member): boolean =>
    kind === "class" && name !== given.name && questions.mentions(name);
  const isElsewhere = (one: Member): boolean =>
    enclosing(one)[0]?.kind === "class" && !enclosing(one).some(isNamedClass);
  if (!old || given.kind === "class" || !olds.every(isElsewhere)) return false;
  const other = descendantsOf(old.source.root).find((one) => one.list && isNamedClass(one));
  if (!other) return false;
  const answer = await questions.replaces(
    `${describe(old)} in ${enclosing(old)[0]?.name}`,
    `${describe(given)} in ${other.name}`,
  );
  if (answer === undefined) throw ambiguous(given.name, [...olds, other]);
  return !answer;
}

/**
 * What is nearly a copy of something with its name, but in another form, would be added beside it and fix nothing. A
 * method that comes without its receiver or its `Class::` is the usual case.
 */
async function refuseOtherForm(given: Member, file: ParsedSource, questions: MergeQuestions): Promise<void> {
  const old = descendantsOf(file.root).find((one) =>
    isNamed(one) && one.name === given.name && !isNamesake(given, one) && (!one.owner || !given.owner) &&
    similarity(textOf(one), textOf(given)) >= (!one.owner !== !given.owner ? MUCH_ALIKE : NEAR_COPY)
  );
  if (old && await questions.replaces(describe(old), describe(given)) !== false) {
    throw new MergeRefusal(`Start ${given.name} as the file does: ${describe(old)}`);
  }
}

/** A namesake deep in the file may be a stranger, such as a local function. */
async function isMeant(given: Member, old: Member, questions: MergeQuestions): Promise<boolean> {
  const [around] = enclosing(old);
  if (!around || (isDefinition(old) && old.list && old.kind !== "block")) return true;
  const score = similarity(textOf(old), textOf(given));
  const isStranger = !questions.mentions(old.name) && score < ALIKE;
  const isFree = old.source.format === "python" && takesSelf(old) && !takesSelf(given) && score < NEAR_COPY;
  if (!isStranger && !isFree) return true;
  const answer = await questions.replaces(`${describe(old)} in ${qualifiedName(around)}`, describe(given));
  if (answer === undefined) throw ambiguous(given.name, [old, old.source.root]);
  return answer;
}
