// Merges a block into a parsed file, using the first strategy whose result the verifier accepts.
import { type Block, readBlock } from "./block.ts";
import { containerForData, mergeDefinitions, namesakesIn, refuseOtherItem } from "./containers.ts";
import { anchorPieces } from "./line_anchors.ts";
import type { Member, ParsedSource, Span } from "./members.ts";
import { descendantsOf, holds, isDefinition, qualifiedName, removalName, textOf } from "./members.ts";
import { mergeList } from "./merge_list.ts";
import { MergePlan } from "./plan.ts";
import { type MergeQuestions, MergeRefusal } from "./merge_context.ts";
import { isCode, type Reader } from "./readers/reader.ts";
import { collapseSpace } from "./similarity.ts";
import { verify } from "./verify.ts";

/** Plans a merge, or returns false if the strategy does not apply to the block. */
type Strategy = (plan: MergePlan) => Promise<boolean>;

export async function mergeByStructure(
  file: ParsedSource,
  code: string,
  reader: Reader,
  questions: MergeQuestions,
): Promise<string> {
  const block = readBlock(code, file, reader);
  if (!block) throw new MergeRefusal("The block is too long to read. Send only the definitions that change.");
  let refusal: MergeRefusal | undefined;
  for (const strategy of strategiesFor(file, block)) {
    try {
      const plan = new MergePlan(file, questions);
      if (await strategy(plan)) return await verifiedResult(file, plan, reader);
    } catch (error) {
      if (!(error instanceof MergeRefusal)) throw error;
      refusal ??= error;
    }
  }
  throw refusal ?? new MergeRefusal(
    block.source.errors
      ? "The block does not parse, and its lines have no unique match. Send whole definitions, with every line."
      : "It is unclear where those lines go. Send the whole function, or add the unchanged lines before and after them.",
  );
}

export async function verifiedResult(file: ParsedSource, plan: MergePlan, reader: Reader): Promise<string> {
  const text = plan.result();
  const [stub] = plan.stubs;
  if (text === file.text && stub) {
    throw new MergeRefusal(`The body of ${qualifiedName(stub)} is left out. Write it with every line.`);
  }
  if (text === file.text) return text;
  const after = reader.read(text);
  if (!after) throw new MergeRefusal("The result could not be checked. Send a smaller change.");
  await verify(file, after, plan.targets, plan.questions);
  return text;
}

function strategiesFor(file: ParsedSource, block: Block): Strategy[] {
  const { source } = block;
  const members = block.members.filter((one) => one.kind !== "comment" && !block.opening.includes(one));
  const functions = descendantsOf(file.root).filter(({ kind, members }) =>
    kind === "function" || kind === "statement" || (kind === "block" && !members.some((one) => one.kind === "block"))
  );
  const isInFunction = (span: Span): boolean =>
    functions.some((one) => holds(one, span) && (one.head < span.start || span.end < one.end));
  // Outside functions, similar lines are often siblings, such as two routes or two registrations.
  const isGuarded = (line: Span): boolean => file.format !== "markdown" && !isInFunction(line);
  const byLines = (accepts?: (span: Span) => boolean, isFramed = false): Strategy => async (plan) => {
    if (!await anchorPieces(plan, source, source.given, file.root, { accepts, isFramed, isGuarded })) return false;
    if (block.opening.length) await mergeDefinitions(plan, file, { ...block, members: block.opening });
    return true;
  };
  const byDefinitions: Strategy = (plan) => mergeDefinitions(plan, file, block).then(() => true);
  const byKeys: Strategy = async (plan) => {
    const givens = block.members.slice(block.opening.length);
    const container = containerForData(file, { ...block, members: givens }, plan.questions);
    await refuseOtherItem(container, givens, plan.questions);
    const isEnclosed = file.format === "json" && source.root.list?.start === source.text.search(/\S/) + 1 &&
      !source.given.start;
    await mergeList(plan, { container, givens, source, span: source.given, isEnclosed });
    if (block.opening.length) await mergeDefinitions(plan, file, { ...block, members: block.opening });
    return true;
  };
  const namesakesOf = namesakesIn(file);
  const isKnown = (given: Member): boolean => given.name !== "" && namesakesOf(given).length > 0;
  const isData = ({ kind }: Member): boolean => kind === "entry" || kind === "item";

  // Code that relies on macros may not parse in the file either.
  if (source.errors) {
    const isLikeFile = file.errors > 0 && source.errors < 1000 && isCode(file.format) && members.length > 0 &&
      members.every(isKnown);
    return isLikeFile ? [byLines(undefined, true), byDefinitions, byLines()] : [byLines()];
  }
  if (!members.length) return [byLines()];
  if (file.format === "markdown") return members.some(isDefinition) ? [byDefinitions] : [byLines(), byKeys];
  if (!isCode(file.format)) return [byKeys];
  if (members.some(isData)) {
    return members.some(isKnown) ? [byKeys, byLines(isInFunction)] : [byLines(isInFunction), byKeys];
  }

  const hasStatements = members.some(({ kind }) => kind === "statement");
  const isDeclaration = (given: Member): boolean =>
    isDefinition(given) || given.kind === "import" || given.kind === "group";
  if (members.some(isDeclaration)) {
    return hasStatements ? [byLines(isInFunction, true), byDefinitions] : [byDefinitions];
  }
  if (members.every(isKnown)) return [byDefinitions];
  // An assignment is a new variable, unless some function has a local one of that name.
  const isLocal = ({ name }: Member): boolean =>
    new RegExp(`^[ \\t]+(?:[\\w<>[\\]*&]+ +){0,3}${RegExp.escape(name)} *:?=(?!=)`, "m").test(file.text);
  if (!hasStatements) {
    const mayBeLocal = members.some((given) => !isKnown(given) && isLocal(given));
    return mayBeLocal ? [byLines(isInFunction)] : [byLines(isInFunction), byDefinitions];
  }
  const texts = new Set(file.root.members.map((old) => collapseSpace(textOf(old))));
  const callees = new Set(file.root.members.filter(({ kind }) => kind === "statement").map(removalName));
  const isSibling = (given: Member): boolean => removalName(given).includes(".") && callees.has(removalName(given));
  const isScript = (block.opening.length > 0 && members.length > 1) || members.every(isSibling) ||
    members.some((given) => isKnown(given) || texts.has(collapseSpace(textOf(given))));
  return isScript ? [byLines(), byDefinitions] : [byLines()];
}
