// Merges a definition's comments, decorators and docstring. They are kept when a block leaves them out.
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
    // A comma may still be added at the member's end, and it has to come before the comment.
    if (endsLine && !(old.needsComma && old.comma === undefined && old.tail === old.end)) {
      plan.rewrite(behind(old), trailing);
    }
  }

  const [was, is] = [commentOf(old), commentOf(given)];
  if (!is || collapseSpace(was) === collapseSpace(is)) return;
  if (was && similarity(was, is) < ALIKE) {
    // Models often replace a doc comment with a note about their change.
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
  const was = old.decorators.map((span) => textOf(old, span));
  const is = given.decorators.map((span) => textOf(given, span));
  const textBefore = (member: Member): string =>
    collapseSpace(textOf(member, { start: member.start, end: member.head }));
  if (textBefore(old) === textBefore(given)) return;
  // This maps each of the block's decorators to the index of the old one that it replaces.
  const versions = is.map((text) => was.findIndex((other) => collapseSpace(other) === collapseSpace(text)));
  for (const [at, text] of is.entries()) {
    if (versions[at] !== -1) continue;
    const free = [...was.entries()].filter(([index]) => !versions.includes(index));
    const score = (other: string): number =>
      Number(decoratorName(other) === decoratorName(text)) + similarity(other, text);
    const [[index, other] = [-1, ""]] = highest(free, ([, one]) => score(one));
    // The name alone is not enough, because a second route or a second Rust `cfg` has the same name.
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
    const text = plan.render(given, { start: given.start, end: given.head }, indent, textOf(old, whole));
    // The definition continues on the last rendered line, so that line needs the definition's indentation.
    return plan.replace(whole, text.replace(/\n[ \t]*$/, `\n${indentAt(old.source.text, old.head)}`));
  }
  const texts = given.decorators.map((span, at) => ({
    at: versions[at] ?? -1,
    text: plan.render(given, span, indent, was.join("\n")),
  }));
  for (const index of stays) {
    const before = texts.findLastIndex(({ at }) => at >= 0 && at < index);
    const after = texts.findIndex(({ at }) => at > index);
    // New decorators go outermost, so that a route still wraps its guard.
    texts.splice(after >= 0 ? Math.max(after, before + 1) : texts.length, 0, { at: index, text: was[index] ?? "" });
  }
  plan.replace(whole, texts.map(({ text }) => `${text}\n${indent}`).join(""));
}

/** Adds the old docstring to a Python function's new text if that has none. */
export async function withDocstring(plan: MergePlan, old: Member, given: Member, text: string): Promise<string> {
  if (!old.docstring || given.docstring || !given.body || await plan.questions.removes("docstring")) return text;
  const lines = text.split("\n");
  let at = textOf(given, { start: given.head, end: given.body.start }).split("\n").length - 1;
  if (!at) return text;
  const indent = indentOf(lines[at] ?? "");
  while (at > 1 && /^\s*(?:#|$)/.test(lines[at - 1] ?? "")) at--;
  return lines.toSpliced(at, 0, indent + textOf(old, old.docstring)).join("\n");
}
