// Replaces a function, or any other member without a list, with the block's version.
import { withDocstring } from "./annotations.ts";
import { indentAt } from "./indentation.ts";
import { anchorPieces } from "./line_anchors.ts";
import { exportOf, headerOf, holds, lineRange, type Member, qualifiedName, textOf } from "./members.ts";
import { elidedCode, type MergePlan } from "./plan.ts";
import { MergeRefusal } from "./merge_context.ts";
import { collapseSpace, missingFrom, nonBlankLines, tokensIn } from "./similarity.ts";

/** A function counts as truncated once this many lines are missing from its end. */
const CUT_LINES = 3;

export async function replaceMember(plan: MergePlan, old: Member, given: Member): Promise<void> {
  const [span, sent] = [{ start: old.head, end: old.end }, { start: given.head, end: given.end }];
  const was = textOf(old, span);
  const indent = indentAt(old.source.text, old.start);
  const elisions = given.source.elisions.filter((one) => holds(sent, one) && !plan.isRealCode(given, one, was));
  if (isStub(old, given, elisions.length > 0)) return void plan.stubs.push(old);
  if (old.body && given.docstring && isOnlyDocstring(given) && !isOnlyDocstring(old)) {
    return setDocstring(plan, old, given);
  }
  if (elisions.length || isCutShort(plan, old, given)) {
    if (await anchorPieces(plan, given.source, sent, span, { mustChange: true })) return;
    if (elisions[0]) throw elidedCode(textOf(given, elisions[0]), old.name);
    throw new MergeRefusal(
      `That is only a part of ${
        qualifiedName(old)
      }. Send the lines that change, with two unchanged lines on each side.`,
    );
  }
  if (await isOtherExport(plan, old, given)) return;
  plan.targets.push(span);
  const text = await withDocstring(plan, old, given, plan.render(given, sent, indent, was));
  // A nested definition ends before its semicolon.
  const isDoubled = text.endsWith(";") && old.source.text[old.end] === ";";
  plan.replace(span, await withPrefix(plan, old, given, isDoubled ? text.slice(0, -1) : text));
}

/** A model that adds a definition tends to make it the file's only export. */
async function isOtherExport({ questions }: MergePlan, old: Member, given: Member): Promise<boolean> {
  const isPlain = (member: Member): boolean => /^(?:export default|module\.exports =) [\w$]+;?$/.test(textOf(member));
  if (!isPlain(old) || !isPlain(given) || given.parent?.members.length === 1) return false;
  const [was, is] = [old, given].map((member) => tokensIn(textOf(member)).at(-1));
  return was !== is && !await questions.replaces(textOf(old), textOf(given));
}

/** A stub has the old header and nothing but elisions for a body. */
function isStub(old: Member, given: Member, hasElisions: boolean): boolean {
  const { body, docstring, source } = given;
  const header = new Set(tokensIn(headerOf(old)));
  let rest = textOf(given, { start: docstring?.end ?? given.head, end: given.end });
  for (const elision of source.elisions.filter((one) => holds(given, one))) {
    rest = rest.replace(textOf(given, elision), "");
  }
  if (hasElisions) return tokensIn(rest).every((word) => header.has(word) || word === "end" || word === "pass");
  // Models also write `pass` for a body that they leave unchanged.
  return source.format === "python" && body !== undefined && textOf(given, body) === "pass" &&
    collapseSpace(headerOf(old)) === collapseSpace(headerOf(given)) && (given.parent?.members.length ?? 0) > 1 &&
    textOf(old, old.body) !== "pass";
}

function isOnlyDocstring({ docstring, end, source }: Member): boolean {
  return docstring !== undefined && /^(?:\s*\.\.\.)?$/.test(source.text.slice(docstring.end, end));
}

function setDocstring(plan: MergePlan, old: Member, given: Member): void {
  const start = old.body?.start ?? old.end;
  const span = old.docstring ?? { start, end: start };
  const indent = indentAt(old.source.text, start);
  if (collapseSpace(headerOf(old)) !== collapseSpace(headerOf(given))) {
    throw new MergeRefusal(`Write ${old.name} with every line.`);
  }
  const { docstring = given } = given;
  const text = plan.render({ ...given, start: given.docstring?.start ?? 0 }, docstring, indent, textOf(old, span));
  plan.rewrite(span, old.docstring ? text : `${text}\n${indent}`);
}

/** Whether the new version is only a prefix of the old one, or omits lines that are unseen or may not be its own. */
function isCutShort({ questions }: MergePlan, old: Member, given: Member): boolean {
  const sent = nonBlankLines(textOf(given));
  const lines = nonBlankLines(textOf(old));
  if (old.isBroken && (lines.length - sent.length >= CUT_LINES || (given.isBroken && lines.at(-1) !== sent.at(-1)))) {
    return true;
  }
  if (questions.shown && old.name && questions.wasShown(...lineRange(old))) {
    const [first] = lineRange(old);
    const isOwn = (offset: number): boolean =>
      offset >= old.head && !(old.docstring && holds(old.docstring, { start: offset, end: offset }));
    let offset = old.start;
    const unseen = textOf(old).split("\n").filter((line, at) => {
      offset += line.length + 1;
      return isOwn(offset - 1) && !questions.wasShown(first + at);
    });
    if (missingFrom(sent, nonBlankLines(unseen.join("\n"))).length) return true;
  }
  if (old.source.format !== "python" || old.kind !== "function") return false;
  const last = sent.at(-1) ?? "";
  const end = lines.lastIndexOf(last);
  const isFinal = /^(?:return|raise)\b/.test(last) &&
    indentAt(given.source.text, given.end) === indentAt(given.source.text, given.body?.start ?? 0);
  return end > 0 && !isFinal && missingFrom(sent, lines.slice(end + 1)).length >= CUT_LINES;
}

/** Restores the modifiers that models tend to omit from a header, and drops keywords that are invalid there. */
export async function withPrefix({ questions }: MergePlan, old: Member, given: Member, text: string): Promise<string> {
  const header = headerOf(old);
  const exported = exportOf(old);
  if (exported && !exportOf(given) && !await questions.removes(tokensIn(exported)[0] ?? "")) {
    const needsEnd = exported.includes("=") && !old.list && textOf(old).endsWith(";") && !text.endsWith(";");
    return exported + text + (needsEnd ? ";" : "");
  }
  const [own, isDefault] = [exportOf(given), (prefix: string): boolean => prefix.includes("default")];
  if (exported && own && isDefault(exported) !== isDefault(own) && !questions.mentions("default")) {
    return exported + text.slice(own.length);
  }
  const visibility = /^(?:(?:public|protected|private|internal|abstract|final|sealed|static|partial) +)+/;
  if (old.kind === "class" && visibility.test(header) && !visibility.test(text)) {
    const kept: string[] = [];
    for (const word of tokensIn(visibility.exec(header)?.[0] ?? "")) {
      if (!await questions.removes(word)) kept.push(word);
    }
    return [...kept, text].join(" ");
  }
  const template = /^template\s*<.*>\s*\n\s*/.exec(header)?.[0];
  if (template && !text.startsWith("template") && !await questions.removes("template")) return template + text;
  if (old.type === "method_definition") return text.replace(/^(async )?function +/, "$1");
  if (old.source.format !== "go" || old.kind === "function") return text;
  // In a Go group, the keyword comes before the brackets.
  const keyword = /^(?:const|var|type) +/;
  return keyword.test(header)
    ? (keyword.test(text) ? "" : keyword.exec(header)?.[0]) + text
    : text.replace(keyword, "");
}
