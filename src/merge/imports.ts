// Merges a block's imports into those of the file.
import type { Import } from "../code/definitions.ts";
import { endOfOpening } from "./insertion_point.ts";
import { editList, type Insertion } from "./list_edits.ts";
import { describe, holds, type Member, removalName, scopeOf, textOf } from "./members.ts";
import type { Pairs } from "./pair_by_name.ts";
import type { MergePlan } from "./plan.ts";
import { MergeRefusal } from "./merge_context.ts";
import { similarity, tokensIn } from "./similarity.ts";

const ALIKE = 0.4;

interface Binding {
  key: string;
  /** The local name, unless several imports may share it, as they do `*`. */
  local: string | undefined;
  from: Import;
}

export interface ImportChanges {
  pairs: Pairs;
  insertions: Insertion[];
  removed: Member[];
}

/** Adds names to existing imports where possible, and returns the import statements to add or remove. */
export async function joinImports(
  plan: MergePlan,
  container: Member,
  givens: readonly Member[],
): Promise<ImportChanges> {
  const joined: ImportChanges = { pairs: new Map(), insertions: [], removed: [] };
  if (!givens.length) return joined;
  const olds = container.members.filter(({ kind }) => kind === "import");
  // A Rust module does not see the imports around it.
  const isClosed = container.source.format === "rust" || container.kind === "class";
  const present = isClosed ? olds.flatMap(bindingsOf) : bindingsOf(container.source.root);
  const known = new Set(present.map(({ key }) => key));
  const declarations = scopeOf(container).filter(({ kind }) => kind === "function" || kind === "class");
  const defined = new Set(declarations.map(({ name }) => name));
  const names = new Map<Member, Insertion[]>();
  const unwanted = new Map<Member, Set<Member>>();
  const sent = new Set(tokensIn(givens[0]?.source.text ?? ""));
  let previous: Member | undefined;

  for (const given of givens) {
    const own = bindingsOf(given);
    const missing = own.filter(({ key, local }) => !known.has(key) && !defined.has(local ?? ""));
    missing.forEach(({ key }) => known.add(key));
    const namesake = olds.find((old) => old.name === given.name && Boolean(old.list) === Boolean(given.list)) ??
      (given.source.format === "go" ? olds.find(({ list }) => list) : undefined);
    const covered = olds.filter((old) =>
      !joined.removed.includes(old) &&
      bindingsOf(old).every((one) => own.some(({ key, local }) => key === one.key || (local && local === one.local)))
    );
    const rival = olds.find((old) =>
      bindingsOf(old).some((one) => missing.some(({ local }) => local && local === one.local))
    );
    if (rival) {
      const answer = await plan.questions.replaces(describe(rival), describe(given));
      if (answer === false) continue;
      const parts = entriesFor(rival, bindingsOf(rival).filter((one) => own.some(({ local }) => local === one.local)));
      if (!answer || (!covered.includes(rival) && !parts.length)) {
        throw new MergeRefusal(
          `The file already has ${describe(rival)}. Keep that, or change it with a SEARCH/REPLACE block.`,
        );
      }
      if (!covered.includes(rival)) unwanted.set(rival, new Set([...unwanted.get(rival) ?? [], ...parts]));
    }
    const parts = entriesFor(given, missing);
    const isJoinable = namesake?.list && !covered.includes(rival ?? given) &&
      (given.source.format === "go" || missing.every((one) => entriesFor(given, [one]).length));
    if (isJoinable) {
      const texts = given.list ? parts.map((member) => ({ member })) : missing.map(({ from }) => goSpec(given, from));
      const added = texts.map((one) => ({ ...one, after: insertionIndex(namesake, one) }));
      names.getOrInsert(namesake, []).push(...added);
    }
    if (isJoinable || !missing.length) {
      previous = (given.list ? namesake : undefined) ?? covered[0] ?? namesake ?? previous;
      if (previous) joined.pairs.set(given, previous);
      continue;
    }
    const corrected = covered.length || givens.length !== olds.length ? undefined : olds[givens.indexOf(given)];
    const isOmitted = corrected && !givens.some(({ name }) => name === corrected.name) &&
      !sent.has(removalName(corrected));
    if (isOmitted && await isCorrection(plan, corrected, given)) covered.push(corrected);
    joined.removed.push(...covered);
    const isRepeated = (one: Binding): boolean =>
      !missing.includes(one) && !covered.flatMap(bindingsOf).some(({ key }) => key === one.key);
    const text = own.some(isRepeated) ? without(given, own.filter(isRepeated)) : undefined;
    const sameStyle = olds.findLast(({ type }) => type === given.type) ?? olds.at(-1);
    const neighbor = given.name === "__future__" ? undefined : covered[0] ?? previous ?? sameStyle;
    const after = neighbor ? container.members.indexOf(neighbor) : endOfOpening(container, false);
    joined.insertions.push({ member: given, text, after });
  }

  for (const old of olds.filter((one) => !joined.removed.includes(one))) {
    const removed = unwanted.get(old) ?? new Set();
    const isRepeated = givens.some((given) => given.list && joined.pairs.get(given) === old);
    for (const part of isRepeated ? old.members : []) {
      const name = tokensIn(part.name).at(-1);
      if (!name || sent.has(name)) continue;
      let isGone = await plan.questions.removes(name);
      for (const { member } of names.get(old) ?? []) isGone ||= await isCorrection(plan, old, member, part);
      if (isGone) removed.add(part);
    }
    editList(plan, old, names.get(old) ?? [], removed);
  }
  return joined;
}

/** A misspelled import must be replaced, or the file keeps failing. */
async function isCorrection({ questions }: MergePlan, old: Member, given: Member, part = old): Promise<boolean> {
  const [was = "", is = ""] = [part, given].map(({ name, imports }) => imports[0]?.module ?? name);
  return similarity(was, is) >= ALIKE && await questions.replaces(describe(part), describe(given)) === true;
}

function bindingsOf({ imports, source }: Member): Binding[] {
  return imports.flatMap((from): Binding[] =>
    from.bindings.length
      ? from.bindings.map(({ name, local }) => {
        const isShared = /^[*_.]$/.test(local) || source.format === "cpp";
        const key = `${from.module.replace(/^node:/, "")} ${name} ${local}`;
        return { key, local: isShared ? undefined : local, from };
      })
      : [{ key: from.module, local: undefined, from }]
  );
}

/** Returns the entries of an import's list that make these bindings. */
function entriesFor(statement: Member, bindings: readonly Binding[]): Member[] {
  return statement.members.filter((part) =>
    part.kind === "entry" && bindings.some(({ local, from }) => {
      if (statement.source.format === "go") return holds(part, from);
      const isModule = part.name === "self" && tokensIn(statement.name).at(-1)?.endsWith(local ?? "*");
      const words = tokensIn(part.name);
      return isModule || (part.name.includes("{") ? words.includes(local ?? "") : words.at(-1) === local);
    })
  );
}

/** Converts a single Go import into an entry of an import group. */
function goSpec(member: Member, from: Import): Pick<Insertion, "member" | "text"> {
  return { member: { ...member, kind: "entry" }, text: textOf(member, from).replace(/^import\s*/, "") };
}

/** gofmt sorts each run of imports, and the standard library has no dot in its paths. */
function insertionIndex(
  { members, source }: Member,
  { member, text = member.name }: Pick<Insertion, "member" | "text">,
): number {
  if (source.format !== "go") return members.length - 1;
  const pathOf = (spec: string): string => spec.slice(spec.indexOf('"'));
  const isPeer = ({ name }: Member): boolean => name.includes(".") === text.includes(".");
  const at = members.findLastIndex((old) => isPeer(old) && pathOf(old.name) < pathOf(text));
  return at < 0 && text.includes(".") ? members.length - 1 : at;
}

/** Returns the text of an import without the bindings that the file has elsewhere. */
function without(given: Member, repeated: readonly Binding[]): string {
  const parts = entriesFor(given, repeated);
  const entries = given.members.filter(({ kind }) => kind === "entry");
  const [first, last] = [entries[0], entries.at(-1)];
  if (!first || !last || parts.length < repeated.length) {
    throw new MergeRefusal(`The file already has part of ${describe(given)}. Import only what is new.`);
  }
  const kept = entries.filter((part) => !parts.includes(part)).map(({ name }) => name);
  return textOf(given, { start: given.start, end: first.start }) + kept.join(first.needsComma ? ", " : "\n\t") +
    textOf(given, { start: last.end, end: given.end });
}
