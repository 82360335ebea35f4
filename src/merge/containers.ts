// Finds the list that each top-level member of a block belongs in. It may be at any depth of the file.
import type { Block } from "./block.ts";
import { indentAt } from "./indentation.ts";
import {
  descendantsOf,
  describe,
  enclosing,
  isDefinition,
  lineRange,
  type Member,
  type ParsedSource,
  qualifiedName,
  removalName,
  textOf,
} from "./members.ts";
import { isNamed, mergeList, update } from "./merge_list.ts";
import { ambiguous, isNamesake, narrowed, pairByName, type Pairs, takesSelf } from "./pair_by_name.ts";
import type { MergePlan } from "./plan.ts";
import { type MergeQuestions, MergeRefusal } from "./merge_context.ts";
import { isCode } from "./readers/reader.ts";
import { collapseSpace, highest, preferring, similarity } from "./similarity.ts";
import { withoutExample } from "./usage_examples.ts";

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
    if (!givens.includes(given) || !await isIntendedTarget(given, old, questions)) pairs.delete(given);
  }
  for (const given of givens.filter((one) => !pairs.has(one))) await refuseOtherForm(given, file, questions);
  const containers = new Map<Member, Member>();
  for (const given of givens) {
    containers.set(given, pairs.get(given)?.parent ?? containerFor(given, file, block, pairs, questions));
  }
  for (const [container, members] of Map.groupBy(givens, (given) => containers.get(given) ?? file.root)) {
    const own: Pairs = new Map([...pairs].filter(([given]) => members.includes(given)));
    if (container.list) {
      const { source } = block;
      await mergeList(plan, { container, givens: members, source, span: source.given, isEnclosed: false }, own);
    } else for (const [given, old] of own) await update(plan, old, given);
  }
}

/** A method may be new to the class that the request names, even though other classes have one of that name. */
async function isForOtherClass(given: Member, olds: readonly Member[], questions: MergeQuestions): Promise<boolean> {
  const [old] = highest(olds, (one) => similarity(textOf(one), textOf(given)));
  const isNamedClass = ({ kind, name }: Member): boolean =>
    kind === "class" && name !== given.name && questions.mentions(name);
  const isElsewhere = (one: Member): boolean =>
    enclosing(one)[0]?.kind === "class" && !enclosing(one).some(isNamedClass);
  if (!old || given.kind === "class" || !olds.every(isElsewhere)) return false;
  const other = descendantsOf(old.source.root).find((one) => one.list && isNamedClass(one));
  if (!other) return false;
  const existing = `${describe(old)} in ${enclosing(old)[0]?.name}`;
  const answer = await questions.replaces(existing, `${describe(given)} in ${other.name}`);
  if (answer === undefined) throw ambiguous(given.name, [...olds, other]);
  return !answer;
}

/**
 * Refuses a near copy of a definition in another form, usually a method without its receiver or `Class::`. It would be
 * added next to the original and fix nothing.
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

/** A nested definition with the same name may be unrelated, such as a local function. */
async function isIntendedTarget(given: Member, old: Member, questions: MergeQuestions): Promise<boolean> {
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

/** Returns the list that a new top-level member of the block goes into. */
function containerFor(
  given: Member,
  file: ParsedSource,
  block: Block,
  pairs: Pairs,
  questions: MergeQuestions,
): Member {
  const lists = [file.root, ...descendantsOf(file.root).filter(({ list, kind }) => list && kind !== "import")];
  if (given.kind === "preamble") return file.root;
  if (given.kind === "import") return importsOf(lists) ?? file.root;
  if (file.format === "markdown") return sectionFor(given, lists, pairs);

  const paired = [...pairs].filter(([one]) => one.kind !== "preamble");
  const [nearest] = highest(paired, ([one]) => -Math.abs(one.start - given.start));
  const neighbor = nearest?.[1].parent;
  if (neighbor && !neighbor.list) {
    if (given.kind === "comment") return neighbor;
    throw new MergeRefusal(`Send all of ${neighbor.name || "the enclosing code"}, with every line.`);
  }
  const classes = lists.filter(({ kind, role, type }) =>
    (kind === "class" || (kind === "module" && file.format === "ruby")) && type !== "singleton_class" &&
    (file.format !== "rust" || (given.kind === "function") === role.startsWith("impl"))
  );
  if (belongsInClass(given, block, lists, classes, questions)) {
    if (neighbor && !isOuter(neighbor)) return neighbor;
    if (classes.length) return classFor(given, classes, questions);
  } else if (neighbor) {
    const isSibling = indentAt(given.source.text, given.start) || given.kind === "block" ||
      (file.format === "cpp" && !given.owner);
    if (isOuter(neighbor) || isSibling) return neighbor;
  }
  return suiteFor(given, lists, questions) ?? outerList(file.root);
}

/** Whether a list is the top level, or only within namespaces and groups. */
function isOuter(list: Member): boolean {
  return [list, ...enclosing(list)].every(({ kind }) => kind === "group" || kind === "module");
}

/** Returns the list with the file's imports, or else its include guard, but never a conditional. */
function importsOf(lists: readonly Member[]): Member | undefined {
  const isGuard = ({ name, parent }: Member): boolean =>
    name.startsWith("#ifndef") && !parent?.parent &&
    Boolean(parent?.members.every(({ kind }) => kind === "group" || kind === "comment"));
  const withImports = lists.filter((one) => isOuter(one) && one.members.some(({ kind }) => kind === "import"));
  return withImports.find((one) => one.kind !== "group" || !one.parent || isGuard(one)) ?? lists.find(isGuard);
}

function belongsInClass(
  given: Member,
  block: Block,
  lists: readonly Member[],
  classes: readonly Member[],
  questions: MergeQuestions,
): boolean {
  const { format } = given.source;
  if (given.owner || ["class", "module", "block"].includes(given.kind)) return false;
  if (format === "go") return given.type === "field_declaration" || given.type === "method_elem";
  if (format === "python" && given.kind === "function") {
    const isMarked = given.decorators.some((span) => textOf(given, span) === "@staticmethod");
    return takesSelf(given) || isMarked || indentAt(given.source.text, given.start) !== "";
  }
  if (block.isInner || block.members.some(takesSelf)) return true;
  const isFunction = ({ kind }: Member): boolean => kind === "function";
  if (lists.some((list) => !classes.includes(list) && isOuter(list) && list.members.some(isFunction))) return false;
  if (format === "cpp") return classes.some(({ name }) => questions.mentions(name));
  return format === "java" || format === "csharp" || (format === "ruby" && block.members.some(isFunction));
}

function classFor(given: Member, classes: readonly Member[], questions: MergeQuestions): Member {
  const tests: ((one: Member) => boolean)[] = [
    ({ name }) => name !== given.name && questions.mentions(name),
    ({ kind }) => kind === "class",
    // A Rust method that the file does not have belongs to no trait.
    ({ role }) => role === "impl " || !role,
    ({ members }) => members.some(({ kind }) => kind === given.kind),
  ];
  const likely = narrowed(given, tests.reduce(preferring<Member>, classes), questions);
  const [best, ...rivals] = preferring(likely, (one) => enclosing(one).every(({ kind }) => kind !== "class"));
  if (!best || rivals.some((rival) => qualifiedName(rival) !== qualifiedName(best))) {
    throw ambiguous(describe(given), likely);
  }
  return best;
}

/** A new test goes where the others are. */
function suiteFor(given: Member, lists: readonly Member[], questions: MergeQuestions): Member | undefined {
  const sortOf = (one: Member): string | undefined =>
    one.kind === "block"
      ? one.name.split("(")[0]
      : one.decorators.some((span) => /^#\[(?:\w+::)?test\]$/.test(textOf(one, span)))
      ? "#[test]"
      : undefined;
  const sort = sortOf(given);
  const suites = lists.filter(({ members }) => sort && members.some((one) => sortOf(one) === sort));
  return suites.find(({ parent }) => !parent) ??
    preferring(suites, (one) => questions.mentions(removalName(one))).at(-1);
}

/** Returns the top level, or the namespace or include guard that wraps all of it. */
function outerList(list: Member): Member {
  const scopes = list.members.filter(({ kind, list, source }) =>
    list && (kind === "module" || (kind === "group" && source.format !== "go"))
  );
  const hasOwn = list.members.some((member) => isDefinition(member) && member.kind !== "module");
  const filled = scopes.filter((scope) =>
    descendantsOf(scope).some(isDefinition) ||
    scopes.length === list.members.filter(({ kind }) => kind !== "comment").length
  );
  const [inner] = highest(filled, ({ start, end }) => end - start);
  const isWrapper = inner &&
    (inner.kind === "module"
      ? inner.source.format !== "css" && inner.source.format !== "rust"
      : /^#ifndef|^extern/.test(inner.name));
  return !hasOwn && isWrapper ? outerList(inner) : list;
}

/** A new section goes beside the others of its level. */
function sectionFor(given: Member, lists: readonly Member[], pairs: Pairs): Member {
  const [sibling] = [...pairs.values()].filter(({ type }) => type === given.type);
  const parents = lists.filter(({ type, parent }) => !parent || type < given.type);
  const peers = preferring(parents, ({ members }) => members.some(({ type }) => type === given.type));
  return sibling?.parent ?? (given.kind === "module" ? peers.at(-1) : lists[0]) ?? given;
}

/** Returns the list that a block of keys or items belongs in, and refuses if that is ambiguous. */
export function containerForData(file: ParsedSource, { members, indent }: Block, questions: MergeQuestions): Member {
  const givens = members.filter(({ kind }) => kind !== "comment");
  const [first] = givens;
  const isTopLevel = ({ kind, type }: Member): boolean =>
    file.format === "toml" && (kind === "module" || type.startsWith("[["));
  if (!first || file.format === "lines" || givens.some(isTopLevel)) return file.root;
  const keyOf = (member: Member): string => member.name || collapseSpace(textOf(member));
  const keys = new Set(givens.map(keyOf));
  const innerKeys = new Set(givens.flatMap((given) => given.members.map(({ name }) => name)).filter(Boolean));
  const shared = (list: Member): number => list.members.filter((old) => keys.has(keyOf(old))).length;
  const isAlike = (list: Member): boolean =>
    list.members.some((old) => old.members.some(({ name }) => innerKeys.has(name)));
  const isMentioned = ({ name }: Member): boolean =>
    [name, name.replace(/ies$/, "y").replace(/s$/, "")].some((one) =>
      questions.mentions(one) || questions.mentions(one.toLowerCase())
    );

  const holdsSuch = ({ members, kind }: Member): boolean =>
    members.length ? members.some((old) => old.kind === first.kind) : kind !== "function";
  const lists = [...isCode(file.format) ? [] : [file.root], ...descendantsOf(file.root)]
    .filter((one) => one.list && one.kind !== "import" && (holdsSuch(one) || file.format === "markdown"));
  const isAtRoot = !indent && lists.includes(file.root);
  if (isAtRoot && shared(file.root)) return file.root;

  let likely: readonly Member[] = highest(lists, shared);
  const isNew = !likely.some(shared);
  if (indent) {
    likely = preferring(likely, ({ members: [old] }) => old !== undefined && indentAt(file.text, old.start) === indent);
  }
  if (isNew) likely = preferring(likely, isAlike);
  const hasHint = likely.some(isMentioned) || likely.some(isAlike);
  if (isNew && !hasHint && file.format === "markdown") return lists.at(-1) ?? file.root;
  if (isNew && !hasHint && isAtRoot) return file.root;
  likely = highest(likely, (list) => Number(isMentioned(list)) * 2 + Number(enclosing(list).some(isMentioned)));
  const [best, rival] = preferring(likely, (list) => questions.wasShown(...lineRange(list)));
  if (!best || rival) throw ambiguous(describe(first), best ? likely : [file.root]);
  return best;
}

/** Refuses keys that match an existing list item but may be meant as a new item. */
export async function refuseOtherItem(
  container: Member,
  givens: readonly Member[],
  questions: MergeQuestions,
): Promise<void> {
  const isWhole = container.members.every((old) => givens.some(({ name }) => name === old.name));
  const isChanged = !givens.some((given) =>
    container.members.some((old) => collapseSpace(textOf(old)) === collapseSpace(textOf(given)))
  );
  const isRenamed = givens.some((given) =>
    /^(?:id|name)$/.test(given.name) &&
    container.members.some((old) => old.name === given.name && textOf(old) !== textOf(given))
  );
  if (container.kind !== "item" || !(isRenamed || (isWhole && isChanged && givens.length > 1))) return;
  if (await questions.replaces(describe(container), givens.map(describe).join(", "))) return;
  throw new MergeRefusal("To add an item, send it inside its list, with the key of that list.");
}
