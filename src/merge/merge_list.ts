// Merges a list member by member. Members that the block leaves out are kept.
import { updateComments, updateDecorators } from "./annotations.ts";
import { hasElision } from "./elisions.ts";
import { joinImports } from "./imports.ts";
import { indentAt } from "./indentation.ts";
import { planInsertions } from "./insertion_point.ts";
import { editList } from "./list_edits.ts";
import {
  commentOf,
  descendantsOf,
  describe,
  enclosing,
  headerOf,
  holds,
  isDefinition,
  lineRange,
  type Member,
  scopeOf,
  type Span,
  textOf,
} from "./members.ts";
import { type ListPair, pairByContent } from "./pair_by_content.ts";
import { isNamesake, pairByName, type Pairs } from "./pair_by_name.ts";
import type { MergePlan } from "./plan.ts";
import { type MergeQuestions, MergeRefusal } from "./merge_context.ts";
import { isCode } from "./readers/reader.ts";
import { replaceMember, withPrefix } from "./replace_member.ts";
import { collapseSpace, missingFrom, similarity, tokensIn } from "./similarity.ts";

const ALIKE_LINE = 0.7;

/** Whether a member is matched by its name. Imports have their own rules. */
export function isNamed({ name, kind }: Member): boolean {
  return name !== "" && kind !== "import";
}

/** `known` holds the pairs by name, if the caller has already found them. */
export async function mergeList(plan: MergePlan, lists: ListPair, known?: Pairs): Promise<void> {
  const { container, givens } = lists;
  const { questions } = plan;
  const scope = Map.groupBy(scopeOf(container), ({ name }) => name);
  // A group's member may be sent without the group. If the block has the group too, its members are matched there.
  const groups = new Set(givens.filter(({ kind }) => kind === "group").map(({ name }) => name));
  const isOpen = ({ parent }: Member): boolean =>
    !parent || parent === container || (!groups.has(parent.name) && isOpen(parent));
  const candidatesOf = (given: Member): Member[] =>
    scope.get(given.name)?.filter((old) => isNamesake(given, old) && isOpen(old)) ?? [];
  const pairs = known ?? await pairByName(givens.filter(isNamed), candidatesOf, questions);
  const imports = await joinImports(plan, container, givens.filter(({ kind }) => kind === "import"));
  for (const [given, old] of imports.pairs) pairs.set(given, old);
  const removed = await pairByContent(lists, pairs, questions);
  for (const given of givens) {
    const old = pairs.get(given);
    if (old && given.kind !== "import") await update(plan, old, given);
    else if (old && commentOf(old) && old.name === given.name && !removed.has(old)) {
      await updateComments(plan, old, given);
    }
  }
  const isWhole = container.members.length <= pairs.size + removed.size;
  const isWanted = (given: Member, at: number): boolean => {
    if (pairs.has(given) || given.kind === "import" || textOf(given) === "pass") return false;
    if (given.kind === "preamble") {
      return given.name === "docstring" || given.start === 0 && textOf(given).startsWith("#!") && isWhole;
    }
    // A standalone comment is usually the model's commentary.
    return given.kind !== "comment" || (isWhole && (lists.isEnclosed || (at > 0 && at < givens.length - 1)));
  };
  const insertions = [...imports.insertions, ...planInsertions(lists, givens.filter(isWanted), pairs)];
  for (const { member } of insertions) await refuseHiddenDuplicate(member, container, questions);
  const [only, other] = container.members;
  if (only && !other && insertions.length && textOf(only) === "pass") removed.add(only);
  editList(plan, container, insertions, removed.union(new Set(imports.removed)));
}

/** Updates a member of the file to match the block's version. */
export async function update(plan: MergePlan, old: Member, given: Member): Promise<void> {
  // Models invent a package clause when they have not seen one.
  const isClause = old.kind === "preamble" && old.name !== "docstring";
  const isMadeUp = isClause && !plan.questions.mentions(tokensIn(textOf(given)).at(-1) ?? "");
  if (isClause && !commentOf(old) && isMadeUp) return;
  if (textOf(old) !== textOf(given) && !isMadeUp) {
    await updateDecorators(plan, old, given);
    if (old.list && given.list && isMergedByMember(old, given)) {
      await updateContainer(plan, old, given, old.list, given.list);
    } else if (old.list && isDefinition(old) && old.kind !== "block" && !given.body) return;
    else {
      await refuseLostItems(plan, old, given);
      await replaceMember(plan, old, given);
    }
  }
  await updateComments(plan, old, given);
}

/** A list with different brackets cannot be merged item by item, so it must include every item. */
async function refuseLostItems({ questions }: MergePlan, old: Member, given: Member): Promise<void> {
  if (!old.list || !given.list || isDefinition(old)) return;
  const sent = new Set(tokensIn(textOf(given)));
  for (const item of old.members.filter(({ kind }) => kind !== "comment")) {
    const [word] = tokensIn(textOf(item));
    if (word && !sent.has(word) && !await questions.removes(word)) {
      throw new MergeRefusal(`That would drop ${word} from ${old.name}. Start it as the file does: ${headerOf(old)}`);
    }
  }
}

function isMergedByMember(old: Member, given: Member): boolean {
  // A test or route is replaced like a function, but a suite is merged like a container.
  if (old.kind === "block") return old.members.some(({ kind }) => kind === "block");
  const opener = (member: Member): string => /[{[(]?$/.exec(headerOf(member))?.[0] ?? "";
  const isSequence = ({ members }: Member): boolean => members.every(({ name }) => !name);
  // A list with the same items in another order is replaced whole.
  const texts = ({ members }: Member): string[] => members.map((member) => collapseSpace(textOf(member)));
  const isReordered = !isDefinition(old) && isSequence(old) && texts(old).join() !== texts(given).join() &&
    old.members.length === given.members.length && !missingFrom(texts(old), texts(given)).length;
  return opener(old) === opener(given) && !isReordered;
}

async function updateContainer(plan: MergePlan, old: Member, given: Member, list: Span, sent: Span): Promise<void> {
  const indent = indentAt(old.source.text, old.start);
  const trimmed = (member: Member, start: number, end: number): Span => (
    { start, end: start + textOf(member, { start, end }).trimEnd().length }
  );
  /** A header that only omits words, such as bases or modifiers, is treated as an abbreviation of the old one. */
  const isChanged = async (was: string, is: string): Promise<boolean> => {
    if (collapseSpace(was).replaceAll(" ", "") === collapseSpace(is).replaceAll(" ", "")) return false;
    const lost = missingFrom(tokensIn(is), tokensIn(was));
    if (missingFrom(tokensIn(was), tokensIn(is)).length) return true;
    // The words are the same, so only the punctuation can differ.
    if (!lost.length) return old.name !== given.name || (/[<>=*&?]/.test(was + is) && signsOf(was) !== signsOf(is));
    for (const word of lost) if (await plan.questions.removes(word)) return true;
    return false;
  };

  const [header, sentHeader] = [trimmed(old, old.head, list.start), trimmed(given, given.head, sent.start)];
  const isImpl = old.role.startsWith("impl ") &&
    textOf(given, sentHeader).replace(/\w+::/g, "") === textOf(old, header).replace(/\w+::/g, "");
  if (!isImpl && await isChanged(textOf(old, header), textOf(given, sentHeader))) {
    const text = plan.render(given, sentHeader, indent, textOf(old, header));
    plan.rewrite(header, await withPrefix(plan, old, given, text));
  }
  const span = { start: sent.start, end: given.end };
  await mergeList(plan, { container: old, givens: given.members, span, isEnclosed: true, source: given.source });
  const [footer, sentFooter] = [{ start: list.end, end: old.end }, { start: sent.end, end: given.end }];
  const isGiven = given.end <= given.source.given.end && sent.end < given.end &&
    !hasElision(given.source, sent.end, given.end);
  if (isGiven && await isChanged(textOf(old, footer), textOf(given, sentFooter))) {
    plan.rewrite(footer, plan.render(given, sentFooter, indent, textOf(old, footer)));
  }
}

function signsOf(text: string): string {
  return text.replace(/[^<>=*&?]/g, "");
}

/**
 * Refuses a member that looks new but exists where its list does not show it: in an anonymous union, in a `begin`
 * block, or in code that did not parse. Adding it would leave the old one unchanged.
 */
async function refuseHiddenDuplicate(given: Member, container: Member, questions: MergeQuestions): Promise<void> {
  const { text, format, errors, root } = container.source;
  const [opening = "", more] = textOf(given, { start: given.head, end: given.end }).split("\n");
  if (!isCode(format) || !["variable", "function"].includes(given.kind)) return;
  const considered = new Set(scopeOf(container));
  const known = descendantsOf(root)
    .filter((old) => old.name === given.name && (considered.has(old) || (!errors && !holds(container, old))))
    .map(lineRange);
  const isInScope = (old: Member): boolean =>
    old.name === given.name && old.kind === given.kind && enclosing(old)[0] === container;
  const hidden = descendantsOf(container).filter(isInScope).map((old) => lineRange(old)[0]);
  const nested = descendantsOf(container).filter(({ name }) => name === given.name).map(lineRange);
  for (const [at, line] of text.split("\n").entries()) {
    if (!line.includes(given.name) || known.some(([first, last]) => first <= at + 1 && at < last)) continue;
    // The first line of a longer definition may look like a call of it.
    const isDefinition = more === undefined || errors > 0 ||
      nested.some(([first, last]) => first <= at + 1 && at < last);
    const isAlike = isDefinition && tokensIn(line).includes(given.name) && similarity(line, opening) >= ALIKE_LINE;
    if (!isAlike && !hidden.includes(at + 1)) continue;
    if (await questions.replaces(collapseSpace(line), describe(given)) === false) return;
    throw new MergeRefusal(`Line ${at + 1} already has ${given.name}. Change it with a SEARCH/REPLACE block.`);
  }
}
