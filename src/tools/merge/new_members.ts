// Which list a new member at the top level of a block goes into.
import type { Block } from "./block.ts";
import { type MergeQuestions, MergeRefusal } from "./context.ts";
import {
  descendantsOf,
  describe,
  enclosing,
  isDefinition,
  type Member,
  type ParsedSource,
  qualifiedName,
  removalName,
  textOf,
} from "./members.ts";
import { indentAt } from "./indentation.ts";
import { ambiguous, narrowed, type Pairs, takesSelf } from "./namesakes.ts";
import { highest, preferring } from "./similarity.ts";

export function homeOf(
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

  const [nearest] = highest(
    [...pairs].filter(([one]) => one.kind !== "preamble"),
    ([one]) => -Math.abs(one.start - given.start),
  );
  const neighbour = nearest?.[1].parent;
  if (neighbour && !neighbour.list) {
    if (given.kind === "comment") return neighbour;
    throw new MergeRefusal(`Send all of ${neighbour.name || "the enclosing code"}, with every line.`);
  }
  const classes = lists.filter(({ kind, role, type }) =>
    (kind === "class" || (kind === "module" && file.format === "ruby")) && type !== "singleton_class" &&
    (file.format !== "rust" || (given.kind === "function") === role.startsWith("impl"))
  );
  if (belongsInClass(given, block, lists, classes, questions)) {
    if (neighbour && !isOuter(neighbour)) return neighbour;
    if (classes.length) return classFor(given, classes, questions);
  } else if (neighbour) {
    const isSibling = indentAt(given.source.text, given.start) || given.kind === "block" ||
      (file.format === "cpp" && !given.owner);
    if (isOuter(neighbour) || isSibling) return neighbour;
  }
  return suiteFor(given, lists, questions) ?? outerList(file.root);
}

/** Whether a list is the top level, or only within namespaces and groups. */
function isOuter(list: Member): boolean {
  return [list, ...enclosing(list)].every(({ kind }) => kind === "group" || kind === "module");
}

/** Where the file has its imports, or else inside its include guard. Never inside a conditional. */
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
