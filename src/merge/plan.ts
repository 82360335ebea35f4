import type { Splice } from "../tools/edits/splice.ts";
import { type MergeQuestions, MergeRefusal } from "./questions.ts";
import { indentAt, reindented, usualUnit } from "./indentation.ts";
import { holds, type Member, type ParsedSource, type Span, textOf } from "./members.ts";

/** The changes that a merge makes to a file. */
export class MergePlan {
  readonly splices: Splice[] = [];
  /** What the block is meant to change. The verifier holds the rest of the file to being as it was. */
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

  insert(offset: number, text: string): void {
    this.replace({ start: offset, end: offset }, text);
  }

  /** A part of a block's member, ready to stand at `indent` in the place of `old`. */
  render(member: Member, span: Span, indent: string, old = ""): string {
    const { source } = member;
    const elision = source.elisions.find((one) => holds(span, one) && !this.isRealCode(member, one, old));
    if (elision) {
      throw new MergeRefusal(
        `"${textOf(member, elision)}" stands for code that is left out. Write ${member.name || "it"} with every line.`,
      );
    }
    const from = indentAt(source.text, member.start);
    return reindented(source, span, { from, to: indent, old: indent + old, unit: this.unit });
  }

  /** `...` is the whole body of a Python stub or protocol method, so a file that has it may be given more. */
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
