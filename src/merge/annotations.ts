// What stands around a definition, and stays when a block leaves it out: comments, decorators and the docstring.
import { indentOf } from "../tools/edits/splice.ts";
import { indentAt } from "./indentation.ts";
import { commentOf, decoratorName, isDefinition, type Member, type Span, textOf } from "./members.ts";
import type { MergePlan } from "./plan.ts";
import { collapseSpace, highest, nonBlankLines, similarity } from "./similarity.ts";

const ALIKE = 0.5;

export async function updateComments(plan: MergePlan, old: Member, given: Member): Promise<void> {
  const behind = ({ comma, end, tail }: Member): Span => ({ start: comma === undefined ? end : comma + 1, end: tail });
  const trailing = textOf(given, behind(given));
  if (trailing.trim() && collapseSpace(trailing) !== collapseSpace(textOf(old, behind(old)))) {
    const endsLine = /^[ \t]*(?:\n|$)/.test(old.source.text.slice(old.tail, old.tail + 100));
    // A comma may yet be added at the member's end, and has to come first.
    if (endsLine && !(old.needsComma && old.comma === undefined && old.tail === old.end)) {
      plan.targets.push(behind(old));
      plan.replace(behind(old), trailing);
    }
  }

  const [was, is] = [commentOf(old), commentOf(given)];
  if (!is || collapseSpace(was) === collapseSpace(is)) return;
  if (was && similarity(was, is) < ALIKE) {
    // A model often puts a note on its change where the documentation was.
    const isOnlyChange = collapseSpace(textOf(old)) === collapseSpace(textOf(given)) &&
      nonBlankLines(was).length === nonBlankLines(is).length;
    const answer = isDefinition(old) || !isOnlyChange
      ? await plan.questions.replaces(collapseSpace(was), collapseSpace(is))
      : true;
    if (!(answer ?? isOnlyChange)) return;
  }
  const indent = indentAt(old.source.text, old.start);
  const text = plan.render(given, { start: given.lead, end: given.lead + is.length }, indent, was);
  plan.targets.push({ start: old.lead, end: old.start });
  plan.replace({ start: old.lead, end: old.lead + was.length }, was ? text : `${text}\n${indent}`);
}

export async function updateDecorators(plan: MergePlan, old: Member, given: Member): Promise<void> {
  const { questions } = plan;
  const indent = indentAt(old.source.text, old.start);
  const [was, is] = [
    old.decorators.map((span) => textOf(old, span)),
    given.decorators.map((span) => textOf(given, span)),
  ];
  const textBefore = (member: Member): string =>
    collapseSpace(textOf(member, { start: member.start, end: member.head }));
  if (textBefore(old) === textBefore(given)) return;
  // For each of the block's decorators, the index of the one that it is a version of.
  const versions = is.map((text) => was.findIndex((other) => collapseSpace(other) === collapseSpace(text)));
  for (const [at, text] of is.entries()) {
    if (versions[at] !== -1) continue;
    const free = [...was.entries()].filter(([index]) => !versions.includes(index));
    const score = (other: string): number =>
      Number(decoratorName(other) === decoratorName(text)) + similarity(other, text);
    const [[index, other] = [-1, ""]] = highest(free, ([, one]) => score(one));
    // A second route, or Rust's second `cfg`, has the name of the first.
    const isSure = score(other) >= 1 && was.length === is.length && similarity(other, text) >= ALIKE;
    const answer = isSure ||
      (score(other) >= ALIKE && await questions.replaces(collapseSpace(other), collapseSpace(text)));
    const count = (all: readonly string[]): number =>
      all.filter((one) => decoratorName(one) === decoratorName(text)).length;
    if (answer ?? (score(other) >= 1 && count(was) <= count(is))) versions[at] = index;
  }
  const stays: number[] = [];
  for (const [index, text] of was.entries()) {
    const name = decoratorName(text);
    if (versions.includes(index) || await questions.removes(name)) continue;
    if (!await questions.removes(name.split(".").at(-1) ?? name)) stays.push(index);
  }
  if (!is.length && stays.length === was.length) return;

  const whole = { start: old.start, end: old.head };
  plan.targets.push(whole);
  if (!stays.length) {
    return plan.replace(
      whole,
      keptGap(
        plan.render(given, { start: given.start, end: given.head }, indent, textOf(old, whole)),
        indentAt(old.source.text, old.head),
      ),
    );
  }
  const texts = given.decorators.map((span, at) => ({
    at: versions[at] ?? -1,
    text: plan.render(given, span, indent, was.join("\n")),
  }));
  for (const index of stays) {
    const before = texts.findLastIndex(({ at }) => at >= 0 && at < index);
    const after = texts.findIndex(({ at }) => at > index);
    // What the block adds goes outside, so that a route still wraps its guard.
    texts.splice(after >= 0 ? Math.max(after, before + 1) : texts.length, 0, { at: index, text: was[index] ?? "" });
  }
  plan.replace(whole, texts.map(({ text }) => `${text}\n${indent}`).join(""));
}

/** The last line of a rendered piece is blank where the definition follows, and needs that one's indentation. */
function keptGap(text: string, indent: string): string {
  return text.replace(/\n[ \t]*$/, `\n${indent}`);
}

/** A Python function's new text, with the docstring of the old one if it has none. */
export async function withDocstring(plan: MergePlan, old: Member, given: Member, text: string): Promise<string> {
  if (!old.docstring || given.docstring || !given.body || await plan.questions.removes("docstring")) return text;
  const lines = text.split("\n");
  let at = textOf(given, { start: given.head, end: given.body.start }).split("\n").length - 1;
  if (!at) return text;
  const indent = indentOf(lines[at] ?? "");
  while (at > 1 && /^\s*(?:#|$)/.test(lines[at - 1] ?? "")) at--;
  return lines.toSpliced(at, 0, indent + textOf(old, old.docstring)).join("\n");
}
