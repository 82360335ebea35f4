// Finds the one list that a block of keys or items belongs in.
import type { Block } from "./block.ts";
import { type MergeQuestions, MergeRefusal } from "./context.ts";
import { indentAt } from "./indentation.ts";
import { descendantsOf, describe, enclosing, lineRange, type Member, type ParsedSource, textOf } from "./members.ts";
import { ambiguous } from "./namesakes.ts";
import { isCode } from "./readers/mod.ts";
import { highest, preferring, squeezed } from "./similarity.ts";

export function listFor(file: ParsedSource, { members, indent }: Block, questions: MergeQuestions): Member {
  const givens = members.filter(({ kind }) => kind !== "comment");
  const [first] = givens;
  const isTopLevel = ({ kind, type }: Member): boolean =>
    file.format === "toml" && (kind === "module" || type.startsWith("[["));
  if (!first || file.format === "lines" || givens.some(isTopLevel)) return file.root;
  const keyOf = (member: Member): string => member.name || squeezed(textOf(member));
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

/** Keys that an item of a list also has may be meant as a further item. */
export async function refuseOtherItem(
  home: Member,
  givens: readonly Member[],
  questions: MergeQuestions,
): Promise<void> {
  const isWhole = home.members.every((old) => givens.some(({ name }) => name === old.name));
  const isChanged = !givens.some((given) =>
    home.members.some((old) => squeezed(textOf(old)) === squeezed(textOf(given)))
  );
  const isRenamed = givens.some((given) =>
    /^(?:id|name)$/.test(given.name) &&
    home.members.some((old) => old.name === given.name && textOf(old) !== textOf(given))
  );
  if (home.kind !== "item" || !(isRenamed || (isWhole && isChanged && givens.length > 1))) return;
  if (await questions.replaces(describe(home), givens.map(describe).join(", "))) return;
  throw new MergeRefusal("To add an item, send it inside its list, with the key of that list.");
}
