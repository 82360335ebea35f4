// Merges into a file without a grammar. Only lines can be checked, so a block must be the whole file or match exactly.
import { diffArrays } from "diff";
import { elisionsIn } from "./elisions.ts";
import { anchorPieces } from "./line_anchors.ts";
import { MergePlan } from "./plan.ts";
import { type MergeQuestions, MergeRefusal } from "./merge_context.ts";
import { missingFrom, nonBlankLines, similarity, tokensIn } from "./similarity.ts";
import { verifyRestUnchanged } from "./verify.ts";

const ALIKE = 0.6;
/** A run of lines may shrink by this many and still be an edit, not an omission. */
const MAX_SHRINKAGE = 2;

export async function mergePlainText(text: string, code: string, questions: MergeQuestions): Promise<string> {
  const elisions = elisionsIn(code, text);
  const plan = new MergePlan({ text }, questions);
  const [whole, sent] = [{ start: 0, end: text.trimEnd().length }, { start: 0, end: code.length }];
  if (!elisions.length && isWholeFile(nonBlankLines(text), nonBlankLines(code))) {
    plan.rewrite(whole, code);
  } else if (!await anchorPieces(plan, { text: code, strings: [], elisions }, sent, whole, { isGuarded: () => true })) {
    throw new MergeRefusal(
      "It is unclear where those lines go. Send the whole file, or add the unchanged lines before and after them.",
    );
  }
  const result = plan.result();
  verifyRestUnchanged(text, result, plan.targets);
  await verifyNothingLeftOut(nonBlankLines(text), nonBlankLines(result), questions);
  return result;
}

/** A whole file has every old line, or has the same start and end and most of the lines in between. */
function isWholeFile(olds: readonly string[], lines: readonly string[]): boolean {
  const lost = missingFrom(lines, olds).length;
  const isAlike = (at: number): boolean => similarity(olds.at(at) ?? "", lines.at(at) ?? "") >= ALIKE;
  const isFramed = (isAlike(0) || lines.includes(olds[0] ?? "")) && (isAlike(-1) || lines.includes(olds.at(-1) ?? ""));
  return lost === 0 || (isFramed && (lost <= 1 || lost * 2 <= olds.length));
}

async function verifyNothingLeftOut(olds: string[], lines: string[], questions: MergeQuestions): Promise<void> {
  const parts = diffArrays(olds, lines, { maxEditLength: 2000 });
  if (!parts) throw new MergeRefusal("That changes too much to be checked. Send a smaller change.");
  for (const [at, { removed, value }] of parts.entries()) {
    const added = parts[at + 1]?.added ? parts[at + 1]?.count ?? 0 : 0;
    const lost = removed ? missingFrom(lines, value) : [];
    if (!lost.length || (added > 0 && lost.length <= added + MAX_SHRINKAGE)) continue;
    let isAsked = false;
    for (const word of tokensIn(lost[0] ?? "").slice(0, 8)) isAsked ||= await questions.removes(word);
    if (!isAsked) {
      throw new MergeRefusal(`The block leaves out "${lost[0]}". Keep it, or remove it with a SEARCH/REPLACE block.`);
    }
  }
}
