import type { Splice } from "../tools/edits/splice.ts";
import { indentAt, reindented, usualUnit } from "./indentation.ts";
import { holds, type Member, type ParsedSource, type Span, textOf } from "./members.ts";
import { type MergeQuestions, MergeRefusal } from "./merge_context.ts";

/** Collects the text edits of one merge, and applies them together. */
export class MergePlan {
  readonly splices: Splice[] = [];
  /** The spans that the block may change. The verifier requires the rest of the file to be unchanged. */
  readonly targets: Span[] = [];
  /** The definitions that came without their bodies. */
  readonly stubs: Member[] = [];
  readonly unit: string | undefined;

  constructor(readonly file: Pick<ParsedSource, "text">, readonly questions: MergeQuestions) {
    this.unit = usualUnit(file.text);
  }

  replace({ start, end }: Span, text: string): void {
    if (this.file.text.slice(start, end) !== text) this.splices.push({ start, end, text });
  }

  /** Replaces a span and marks it as a target. */
  rewrite(span: Span, text: string): void {
    this.targets.push(span);
    this.replace(span, text);
  }

  insert(offset: number, text: string): void {
    this.replace({ start: offset, end: offset }, text);
  }

  /** Returns part of a block's member, indented to replace `old` at `indent`. */
  render(member: Member, span: Span, indent: string, old = ""): string {
    const { source } = member;
    const elision = source.elisions.find((one) => holds(span, one) && !this.isRealCode(member, one, old));
    if (elision) throw elidedCode(textOf(member, elision), member.name);
    const from = indentAt(source.text, member.start);
    return reindented(source, span, { from, to: indent, old: indent + old, unit: this.unit });
  }

  /** `...` is a real body in Python stubs and protocols, so it is not an elision in a file that already uses it. */
  isRealCode(member: Member, elision: Span, old: string): boolean {
    const isDots = textOf(member, elision) === "...";
    return isDots &&
      (old
        ? /(?:^|:)[ \t]*\.\.\.(?: *#.*)?$/m.test(old)
        : member.source.format === "python" && /:\s+\.\.\.$/m.test(this.file.text));
  }

  result(): string {
    let [text, copied] = ["", 0];
    for (const { start, end, text: inserted } of this.splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
      if (start < copied) throw new MergeRefusal("The block changes the same code twice. Send each definition once.");
      text += this.file.text.slice(copied, start) + inserted;
      copied = end;
    }
    return text + this.file.text.slice(copied);
  }
}

export function elidedCode(elision: string, name: string): MergeRefusal {
  return new MergeRefusal(`"${elision}" stands for code that is left out. Write ${name || "it"} with every line.`);
}
