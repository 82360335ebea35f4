// Inserts and removes the members of a list, and maintains its commas and blank lines.
import { indentAt } from "./indentation.ts";
import { type Member, textOf } from "./members.ts";
import type { MergePlan } from "./plan.ts";
import { startsLine } from "./readers/nodes.ts";

export interface Insertion {
  member: Member;
  /** The index of the file's member that it follows, or -1 for the start of the list. */
  after: number;
  /** Overrides the member's own text. */
  text?: string;
}

export function editList(
  plan: MergePlan,
  container: Member,
  insertions: readonly Insertion[],
  removed: ReadonlySet<Member>,
): void {
  if (!insertions.length && !removed.size) return;
  const olds = container.members;
  const kept = olds.filter((old) => !removed.has(old));
  const anchorOf = ({ after }: Insertion): Member | undefined =>
    olds.findLast((old, at) => at <= after && !removed.has(old));
  const runs = Map.groupBy(insertions, anchorOf);
  const insertedAfter = (old?: Member): Member[] => runs.get(old)?.map(({ member }) => member) ?? [];
  const order = [...insertedAfter(), ...kept.flatMap((old) => [old, ...insertedAfter(old)])];
  const last = order.findLast(({ needsComma }) => needsComma);
  const lastOld = olds.findLast(({ needsComma }) => needsComma);
  const wantsComma = (member: Member): boolean =>
    member.needsComma && (member !== last || lastOld?.comma !== undefined);

  const write = ({ member, text }: Insertion, indent: string): string => {
    const code = text ?? plan.render(member, { start: member.lead, end: member.end }, indent);
    const comment = text ? "" : textOf(member, { start: (member.comma ?? member.end - 1) + 1, end: member.tail });
    return code + (wantsComma(member) ? "," : "") + comment;
  };
  const join = (run: readonly Insertion[], indent: string, isInline: boolean, previous?: Member): string =>
    run.map((one, at) => {
      const before = run[at - 1]?.member ?? previous;
      return (before ? isInline ? " " : gapBetween(before, one.member, container) + indent : "") + write(one, indent);
    }).join("");

  for (const old of kept) {
    if (old.needsComma && wantsComma(old) !== (old.comma !== undefined)) {
      plan.targets.push({ start: old.end, end: old.tail });
      const comma = { start: old.comma ?? old.end, end: old.comma === undefined ? old.end : old.comma + 1 };
      plan.replace(comma, old.comma ? "" : ",");
    }
    const run = runs.get(old);
    if (!run) continue;
    const isInline = isOnSharedLine(old);
    if (isInline) plan.targets.push({ start: old.tail, end: old.tail });
    const next = kept[kept.indexOf(old) + 1];
    const isTight = next && !isInline && blanksBetween(old, next) === 0 && run.at(-1)?.member.spacing &&
      gapBetween(run.at(-1)?.member ?? old, next, container) !== "\n" && !removed.size;
    plan.insert(old.tail, join(run, indentOfList(old), isInline, old) + (isTight ? "\n" : ""));
  }

  const [first, opening = []] = [kept[0], runs.get(undefined)];
  const [oldFirst, lastOpening] = [olds[0], opening.at(-1)?.member];
  if (oldFirst) {
    const [indent, isInline] = [indentOfList(oldFirst), isOnSharedLine(oldFirst)];
    const gap = first && lastOpening ? isInline ? " " : gapBetween(lastOpening, first, container) + indent : "";
    const span = { start: oldFirst.lead, end: first?.lead ?? olds.at(-1)?.tail ?? oldFirst.tail };
    // A list that is left empty keeps no blank line.
    if (!order.length && container.parent) {
      span.start = textOf(container, { start: 0, end: span.start }).trimEnd().length;
    }
    if (first !== oldFirst || !startsLine(plan.file.text, oldFirst.lead)) {
      plan.targets.push({ start: span.start, end: Math.max(span.start, span.end - 1) });
    }
    plan.replace(span, join(opening, indent, isInline) + gap);
  } else fillEmpty(plan, container, (indent, previous) => join(opening, indent, false, previous));

  for (const [at, old] of olds.entries()) {
    const previous = olds[at - 1];
    if (!removed.has(old) || !previous || !first || old.start < first.start) continue;
    plan.targets.push({ start: old.lead, end: old.tail });
    // The wider of the two gaps around a removed member is kept.
    const next = olds[at + 1];
    const isNarrower = next && !removed.has(next) && !removed.has(previous) && !runs.has(previous) &&
      blanksBetween(old, next) < blanksBetween(previous, old);
    plan.replace(isNarrower ? { start: old.lead, end: next.lead } : { start: previous.tail, end: old.tail }, "");
  }
}

function fillEmpty(plan: MergePlan, container: Member, write: (indent: string, previous?: Member) => string): void {
  const { start, end } = container.list ?? container;
  const { text, format } = container.source;
  const isBracketed = /[{[(]/.test(text[start - 1] ?? "");
  const outer = container.parent ? indentAt(text, container.start) : "";
  const isNested = isBracketed || (container.kind !== "group" && format !== "toml" && format !== "markdown");
  const indent = isNested ? outer + (plan.unit ?? "  ") : outer;
  const inside = text.slice(start, end);
  const at = start + inside.trimEnd().length;
  plan.targets.push({ start, end });
  const closing = isBracketed && !inside.includes("\n") ? `\n${outer}` : "";
  const opening = format === "markdown" ? "\n\n" : at ? "\n" : "";
  plan.replace({ start: at, end: closing ? end : at }, opening + indent + write(indent) + closing);
}

function isOnSharedLine({ source, lead, needsComma, parent }: Member): boolean {
  const hasBraces = /[{(]/.test(source.text[(parent?.list?.start ?? 0) - 1] ?? "");
  const isOneLine = hasBraces && parent?.list && !textOf(parent, parent.list).includes("\n");
  return (needsComma || Boolean(isOneLine)) && !startsLine(source.text, lead);
}

/** A label such as `public:` is outdented from its list. */
function indentOfList(member: Member): string {
  const isLabel = ({ type }: Member): boolean => type === "access_specifier" || type.startsWith("preproc");
  const sample = isLabel(member) ? member.parent?.members.find((one) => !isLabel(one)) ?? member : member;
  return indentAt(sample.source.text, sample.start);
}

function blanksBetween(first: Member, second: Member): number {
  return Math.max(0, textOf(first, { start: first.tail, end: second.lead }).split("\n").length - 2);
}

/** Copies the spacing that the file, or else the block, has between members of these kinds. */
function gapBetween(first: Member, second: Member, container: Member): string {
  const sortOf = ({ kind, spacing }: Member): string => `${kind === "class" ? "function" : kind} ${spacing > 0}`;
  const example = (members: readonly Member[]): number | undefined => {
    const at = members.findLastIndex((one, index) => {
      const next = members[index + 1];
      return next && sortOf(one) === sortOf(first) && sortOf(next) === sortOf(second);
    });
    const [one, next] = [members[at], members[at + 1]];
    return one && next && blanksBetween(one, next);
  };
  const isImportEdge = (first.kind === "import") !== (second.kind === "import");
  const most = container.parent ? 1 : 2;
  const usual = Math.min(most, Math.max(first.spacing, second.spacing, Number(isImportEdge)));
  const areNeighbors = first.source === second.source && first.source !== container.source &&
    !first.source.elisions.length;
  const isRun = !usual && areNeighbors ? Math.min(1, blanksBetween(first, second)) : undefined;
  const blanks = isRun ?? (usual || first.kind === "entry" ? example(container.members) : undefined) ?? usual;
  return "\n".repeat(blanks + 1);
}
