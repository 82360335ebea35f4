// Finds the list that each top-level member of a block belongs in. It may be at any depth of the file.
import type { Block } from "./block.ts";
import { type Questions, Refusal } from "./context.ts";
import { withoutExample } from "./examples.ts";
import { isNamed, mergeList, update } from "./lists.ts";
import {
  descendantsOf,
  describe,
  enclosing,
  isDefinition,
  type Member,
  qualifiedName,
  type Source,
  textOf,
} from "./members.ts";
import { ambiguous, isNamesake, narrowed, pairByName, type Pairs, takesSelf } from "./namesakes.ts";
import type { Plan } from "./plan.ts";
import { highest, preferring, similarity } from "./similarity.ts";

const ALIKE = 0.4;
/** Where a function outside a class is the exception. */
const CLASS_LANGUAGES = ["java", "csharp", "ruby"];

export function namesakesIn(file: Source): (given: Member) => Member[] {
  const byName = Map.groupBy(descendantsOf(file.root), ({ name }) => name);
  return (given) =>
    byName.get(given.name)?.filter((old) =>
      isNamesake(given, old) && old.parent?.kind !== "import" &&
      (old.kind === given.kind || old.parent === file.root) &&
      (given.kind !== "preamble" || old.parent === file.root)
    ) ?? [];
}

export async function mergeDefinitions(plan: Plan, file: Source, block: Block): Promise<void> {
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
  for (const given of givens.filter((one) => !pairs.has(one))) await refuseLostOwner(given, file, questions);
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
async function isForOtherClass(given: Member, olds: readonly Member[], questions: Questions): Promise<boolean> {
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

/** A method that comes without its receiver or its `Class::` would be added as a function, and fix nothing. */
async function refuseLostOwner(given: Member, file: Source, questions: Questions): Promise<void> {
  if (given.kind !== "function") return;
  const old = descendantsOf(file.root).find((one) =>
    one.kind === "function" && one.name === given.name && one.role === given.role && !one.owner !== !given.owner &&
    similarity(textOf(one), textOf(given)) >= 1.5 * ALIKE
  );
  if (old && await questions.replaces(describe(old), describe(given)) !== false) {
    throw new Refusal(`Start ${given.name} as the file does: ${describe(old)}`);
  }
}

/** A namesake deep in the file may be a stranger, such as a local function. */
async function isMeant(given: Member, old: Member, questions: Questions): Promise<boolean> {
  const [around] = enclosing(old);
  if (!around || (isDefinition(old) && old.list && old.kind !== "block")) return true;
  const score = similarity(textOf(old), textOf(given));
  const isStranger = !questions.mentions(old.name) && score < ALIKE;
  const isFree = old.source.format === "python" && takesSelf(old) && !takesSelf(given) && score < 2 * ALIKE;
  if (!isStranger && !isFree) return true;
  const answer = await questions.replaces(`${describe(old)} in ${qualifiedName(around)}`, describe(given));
  if (answer === undefined) throw ambiguous(given.name, [old, old.source.root]);
  return answer;
}

/** The list for a member that the file does not have. */
function homeOf(given: Member, file: Source, block: Block, pairs: Pairs, questions: Questions): Member {
  const all = descendantsOf(file.root);
  const lists = [file.root, ...all.filter(({ list, kind }) => list && kind !== "import")];
  const isOuter = (list: Member): boolean =>
    [list, ...enclosing(list)].every(({ kind }) => kind === "group" || kind === "module");
  const only = (candidates: readonly Member[]): Member => {
    const named = preferring(candidates, ({ name }) => name !== given.name && questions.mentions(name));
    const [best, rival] = preferring(
      narrowed(given, named, questions),
      (one) => enclosing(one).every(({ kind }) => kind !== "class"),
    );
    if (!best || (rival && qualifiedName(rival) !== qualifiedName(best))) throw ambiguous(describe(given), named);
    return best;
  };
  if (given.kind === "preamble") return file.root;
  if (given.kind === "import") {
    const isGuard = ({ name, parent }: Member): boolean =>
      name.startsWith("#ifndef") && parent === file.root &&
      parent.members.every(({ kind }) => kind === "group" || kind === "comment");
    const withImports = lists.filter((one) => isOuter(one) && one.members.some(({ kind }) => kind === "import"));
    return withImports.find((one) => one.kind !== "group" || !one.parent || isGuard(one)) ?? lists.find(isGuard) ??
      file.root;
  }
  if (file.format === "markdown") return sectionFor(given, lists, pairs);

  const neighbour = highest(
    [...pairs].filter(([one]) => one.kind !== "preamble"),
    ([one]) => -Math.abs(one.start - given.start),
  )[0]?.[1].parent;
  if (neighbour && !neighbour.list) {
    if (given.kind === "comment") return neighbour;
    throw new Refusal(`Send all of ${neighbour.name || "the enclosing code"}, with every line.`);
  }
  const classes = lists.filter(({ kind, role, type }) =>
    (kind === "class" || (kind === "module" && file.format === "ruby")) && type !== "singleton_class" &&
    (file.format !== "rust" || (given.kind === "function") === role.startsWith("impl"))
  );
  const hasFreeFunctions = lists.some((list) =>
    !classes.includes(list) && isOuter(list) && list.members.some(({ kind }) => kind === "function")
  );
  const isMember = given.kind !== "class" && given.kind !== "module" && given.kind !== "block" && !given.owner && (
    block.isInner || block.members.some(takesSelf) ||
    (CLASS_LANGUAGES.includes(file.format) && !hasFreeFunctions &&
      (file.format !== "ruby" || block.members.some(({ kind }) => kind === "function"))) ||
    (file.format === "cpp" && !hasFreeFunctions && classes.some(({ name }) => questions.mentions(name)))
  );
  if (
    neighbour &&
    (isMember
      ? !isOuter(neighbour)
      : isOuter(neighbour) || block.indent || given.kind === "block" || (file.format === "cpp" && !given.owner))
  ) return neighbour;
  if (
    isMember && classes.length &&
    !(file.format === "go" && block.members[0]?.type !== "field_declaration" &&
      block.members[0]?.type !== "method_elem")
  ) {
    const inherent = preferring(
      preferring(classes, ({ kind }) => kind === "class"),
      ({ role }) => role === "impl " || !role,
    );
    return only(
      preferring(
        inherent,
        ({ members }) =>
          members.some(({ kind }) => kind === given.kind) || inherent.some(({ name }) => questions.mentions(name)),
      ),
    );
  }
  const isRustTest = (one: Member): boolean =>
    one.decorators.some((span) => /^#\[(?:\w+::)?test\]$/.test(textOf(one, span)));
  const tests = isRustTest(given) ? lists.findLast(({ members }) => members.some(isRustTest)) : undefined;
  if (tests) return tests;
  const callee = (member: Member): string => member.name.split("(")[0] ?? "";
  const suites = lists.filter(({ members }) =>
    given.kind === "block" && members.some((one) => one.kind === "block" && callee(one) === callee(given))
  );
  if (suites.length && !suites.includes(file.root)) {
    return preferring(suites, ({ name }) => questions.mentions(/\((.*)\)/.exec(name)?.[1] ?? "")).at(-1) ?? file.root;
  }
  return outerList(file.root);
}

/** The top level, within the namespace or include guard that holds all of it. */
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
