// Checks every merge by comparing the file before and after, independently of how the merge was made.
import {
  commentOf,
  decoratorName,
  descendantsOf,
  describe,
  enclosing,
  exportOf,
  isDefinition,
  type Member,
  type ParsedSource,
  qualifiedName,
  removalName,
  type Span,
  textOf,
} from "./members.ts";
import { type MergeQuestions, MergeRefusal } from "./merge_context.ts";
import { isCode } from "./readers/reader.ts";
import { collapseSpace, missingFrom } from "./similarity.ts";

/** Something in a file that a merge may remove only if the user asked for that. */
interface Fact {
  key: string;
  member: Member;
  /** The names that a request would use for it. */
  names: string[];
  /** The description that a question about replacing it would have used. */
  description: string;
  label: string;
}

/**
 * Throws a refusal unless `after` parses no worse, differs only in `targets`, and loses nothing unrequested.
 * `isExplicit` is for hunks: they quote what they remove and omit nothing by accident, so only definitions are guarded.
 */
export async function verify(
  before: ParsedSource,
  after: ParsedSource,
  targets: readonly Span[],
  questions: MergeQuestions,
  { isExplicit = false } = {},
): Promise<void> {
  // Code that already fails to parse can hide a new error, so the bracket balance is compared too.
  if (after.errors > before.errors || (after.errors > 0 && balanceOf(after.text) !== balanceOf(before.text))) {
    throw new MergeRefusal(
      "The file would no longer parse. Check brackets and indentation, and send whole definitions.",
    );
  }
  const [had, has] = [descendantsOf(before.root), descendantsOf(after.root)];
  const factsIn = (members: readonly Member[]): Fact[] =>
    isExplicit
      ? members.filter((one) =>
        isDefinition(one) && one.kind !== "block" && one.kind !== "rule" && isCode(one.source.format)
      )
        .flatMap((one) =>
          factsOf(one).filter(({ key }) => !key.startsWith("comment")).map((fact) => ({
            ...fact,
            key: fact.key.replace(` ${one.variant}`, " "),
          }))
        )
      : members.flatMap(factsOf);
  await verifyNothingLost(factsIn(had), factsIn(has), questions);
  verifyRestUnchanged(before.text, after.text, targets);
  const texts = new Set(has.filter(isLeaf).map(identityOf));
  const isTouched = (member: Member): boolean =>
    targets.some(({ start, end }) => start <= member.end && member.start <= end);
  const moved = had.find((member) => isLeaf(member) && !isTouched(member) && !texts.has(identityOf(member)));
  // Markdown has no brackets, so a new heading legitimately changes the parent of what follows it.
  if (moved && before.format !== "markdown") {
    throw new MergeRefusal(
      `That would also change ${qualifiedName(moved)}. Send whole definitions, indented as in the file.`,
    );
  }
  const [twice] = missingFrom(repeated(had), repeated(has));
  if (twice) throw new MergeRefusal(`That would define ${twice.split("\0")[0]} twice. Write it as the file has it.`);
}

/** Checks that every line outside the targets is still there, in order. */
export function verifyRestUnchanged(before: string, after: string, targets: readonly Span[]): void {
  const lines = after.split("\n");
  let [start, next] = [0, 0];
  for (const line of before.split("\n")) {
    const end = start + line.length;
    const isTarget = targets.some((target) => target.start <= end && start <= target.end);
    start = end + 1;
    if (isTarget || !line.trim()) continue;
    next = lines.indexOf(line, next) + 1;
    if (!next) {
      throw new MergeRefusal(`That would also change the line "${collapseSpace(line)}". Send whole definitions.`);
    }
  }
}

async function verifyNothingLost(
  before: readonly Fact[],
  has: readonly Fact[],
  questions: MergeQuestions,
): Promise<void> {
  const after = Map.groupBy(has, ({ key }) => key);
  const lost = [...Map.groupBy(before, ({ key }) => key)].flatMap(([key, facts]) => {
    const left = after.get(key) ?? [];
    if (left.length >= facts.length) return [];
    const kept = new Set(left.map(({ member }) => collapseSpace(textOf(member))));
    const changed = facts.filter(({ member }) => !kept.has(collapseSpace(textOf(member))));
    return { count: facts.length - left.length, facts: changed.length ? changed : facts };
  }).sort((a, b) => (a.facts[0]?.member.start ?? 0) - (b.facts[0]?.member.start ?? 0));

  const gone = new Set<Member>();
  const isGone = (member?: Member): boolean =>
    member !== undefined && (gone.has(member) || (member.kind === "item" && questions.isReplaced(describe(member))) ||
      isGone(member.parent));
  for (const { count, facts } of lost) {
    const unasked: Fact[] = [];
    for (const fact of facts) {
      let isAsked = isGone(fact.member) || questions.isReplaced(fact.description) ||
        (fact.member.kind === "import" && questions.isReplaced(fact.names[0] ?? ""));
      for (const name of fact.names) isAsked ||= await questions.removes(name);
      if (!isAsked) unasked.push(fact);
      else if (fact.key.startsWith("member")) gone.add(fact.member);
    }
    if (facts.length - unasked.length < Math.min(count, facts.length)) {
      throw new MergeRefusal(
        `That would remove ${unasked[0]?.label}, which the user did not ask for. Keep it in the block.`,
      );
    }
  }
}

function factsOf(member: Member): Fact[] {
  const { kind, role, variant, decorators, bases, docstring } = member;
  const path = qualifiedName(member);
  const fact = (key: string, label: string, names: string[], description = label): Fact => (
    { key, member, label, names, description }
  );
  if (kind === "import") {
    return member.imports.flatMap(({ module, bindings }) =>
      bindings.length ? bindings.map(({ local }) => local) : module
    )
      .map((name) => fact(`import ${name}`, `the import of ${name}`, [name, removalName(member)], describe(member)));
  }
  // Prose is rewritten freely within its section.
  if (kind === "item" && member.source.format !== "markdown") {
    return [fact(`member item of ${path}`, describe(member), [removalName(member)])];
  }
  if (!member.name || kind === "group" || member.parent?.kind === "import") return [];
  const label = kind === "function" && variant ? describe(member) : path;
  const isDocumented = docstring !== undefined || (isDefinition(member) && commentOf(member) !== "");
  return [
    fact(`member ${path} ${role} ${variant}`, label, [removalName(member)], describe(member)),
    ...decorators.map((span) => {
      const name = decoratorName(textOf(member, span));
      const text = collapseSpace(textOf(member, span));
      return fact(`decorator ${path} ${name}`, `${text} from ${path}`, [name, name.split(".").at(-1) ?? name], text);
    }),
    ...bases.map((base) =>
      fact(`base ${path} ${base}`, `${kind === "class" ? "the base " : ""}${base} of ${path}`, [base])
    ),
    ...exportOf(member)
      ? [fact(`export ${path}`, `the export of ${path}`, [/\w+/.exec(exportOf(member))?.[0] ?? ""])]
      : [],
    ...isDocumented
      ? [fact(`comment ${path}`, `the documentation of ${path}`, [docstring ? "docstring" : "comment"])]
      : [],
  ];
}

function isLeaf({ name, kind, members, parent }: Member): boolean {
  return name !== "" && !members.length && kind !== "group" && kind !== "import" && parent?.kind !== "import";
}

function identityOf(member: Member): string {
  return `${qualifiedName(member)}\0${textOf(member)}`;
}

/** Returns the functions, types and keys that occur more than once in one list. */
function repeated(members: readonly Member[]): string[] {
  const keys = members.flatMap((member) => {
    const { kind, role, variant, parent, source } = member;
    const isUnique = isCode(source.format)
      ? (kind === "function" || kind === "class") && !role.startsWith("impl") && parent?.list && member.name !== "init"
      : kind === "entry" || (kind === "module" && source.format === "toml");
    // The branches of a conditional, the items of a list and the impls of a type may each have their own.
    const isApart = parent?.parent &&
      (parent.kind === "group" || parent.kind === "item" || parent.role || !parent.name);
    const scope = isApart || enclosing(member).length > 1 ? parent?.start : "";
    return isUnique ? `${qualifiedName(member)}\0${role}\0${variant}\0${scope}` : [];
  });
  return missingFrom([...new Set(keys)], keys).map((key) => key.replace(/\0\d*$/, ""));
}

function balanceOf(text: string): number {
  return text.replace(/[^{([]+/g, "").length - text.replace(/[^})\]]+/g, "").length;
}
