// Merges a model's code block into a file's text. Nothing is written here, and every result has passed the verifier.
import { KolkError } from "../protocol/errors.ts";
import { editText } from "../tools/edits/edit_text.ts";
import { cleanBlock, readBlock } from "./block.ts";
import { namesakesIn } from "./containers.ts";
import { elisionsIn } from "./elisions.ts";
import type { Hunk } from "./hunks.ts";
import { editList } from "./list_edits.ts";
import type { Member, ParsedSource } from "./members.ts";
import { descendantsOf, isDefinition, lineRange, qualifiedName, removalName, textOf } from "./members.ts";
import { mergePlainText } from "./plain_text.ts";
import { MergePlan } from "./plan.ts";
import { type MergeContext, MergeQuestions, MergeRefusal, type MergeResult } from "./merge_context.ts";
import { type Reader, readerFor } from "./readers/reader.ts";
import { missingFrom, nonBlankLines, preferring, similarity, tokensIn } from "./similarity.ts";
import { mergeByStructure, verifiedResult } from "./strategies.ts";
import { verify } from "./verify.ts";

export type { MergeContext, MergeResult };

export interface BlockMatch {
  /** How many of the block's definitions, keys or headings the file has. */
  matches: number;
  /** Their similarity, from 0 to 1. Without any matches, it is the share of the block's lines that the file has. */
  similarity: number;
  /** This is false for a usage example or a program's output. */
  defines: boolean;
}

/** `text` has LF endings and no byte order mark. */
export function mergeBlock(path: string, text: string, code: string, context: MergeContext): Promise<MergeResult> {
  return attempt(path, async () => {
    const opened = await open(path, text);
    const block = cleanBlock(code, path, text, opened?.reader.format);
    if (!block) return text;
    if (!text.trim()) return `${block}\n`;
    const questions = new MergeQuestions(context);
    if (!opened) return mergePlainText(text, block, questions);
    const { file, reader } = opened;
    try {
      return await mergeByStructure(file, block, reader, questions);
    } catch (error) {
      // A file with syntax errors may be too broken to merge by structure, and the block may be the fix.
      const isRepair = error instanceof MergeRefusal && file.errors > 0 && !elisionsIn(block, text).length;
      const repaired = isRepair ? await mergePlainText(text, block, questions).catch(() => undefined) : undefined;
      const after = repaired === undefined ? undefined : reader.read(repaired);
      if (!after || after.errors >= file.errors) throw error;
      await verify(file, after, [file.root], questions);
      return after.text;
    }
  });
}

/** Scores how well a block fits a file, which is used to choose among files. */
export async function matchBlock(path: string, text: string, code: string): Promise<BlockMatch> {
  const opened = await open(path, text);
  const block = opened && readBlock(cleanBlock(code, path, text, opened.reader.format), opened.file, opened.reader);
  const lines = nonBlankLines(code).filter((line) => tokensIn(line).length);
  const shared = lines.length ? 1 - missingFrom(nonBlankLines(text), lines).length / lines.length : 0;
  if (!opened || !block) return { matches: 0, similarity: shared, defines: false };
  const namesakesOf = namesakesIn(opened.file);
  const named = block.members.flatMap((member) => member.kind === "group" ? member.members : member)
    .filter(({ name, kind }) => name && kind !== "import" && kind !== "preamble");
  const scores = named.flatMap((given) => {
    const all = namesakesOf(given).map((old) => likenessOf(given, old));
    return all.length ? Math.max(...all) : [];
  });
  // A variable next to statements is usually the start of a usage example.
  const hasStatements = block.members.some(({ kind }) => kind === "statement");
  const isSound = !block.source.errors || scores.length > 0;
  return {
    matches: scores.length,
    similarity: scores.length ? scores.reduce((sum, score) => sum + score) / scores.length : shared,
    defines: isSound && named.some((given) => isDefinition(given) || !hasStatements),
  };
}

/** A partial container is as similar as its most similar member. */
function likenessOf(given: Member, old: Member): number {
  const scores = given.list
    ? given.members.flatMap((one) =>
      old.members.filter(({ name }) => name && name === one.name).map((other) => likenessOf(one, other))
    )
    : [];
  return Math.max(similarity(textOf(given), textOf(old)), ...scores.slice(0, 100));
}

/** Removes a definition, key or section with the comment above it. `name` may be qualified, as in `Cart.total`. */
export function removeDefinition(path: string, text: string, name: string): Promise<MergeResult> {
  return attempt(path, async () => {
    const opened = await open(path, text);
    if (!opened) throw new MergeRefusal("kolk cannot read this file's definitions. Use a SEARCH/REPLACE block.");
    const { file, reader } = opened;
    const dotted = name.replace(/\(\)$/, "").replace(/::|#|->/g, ".");
    const all = descendantsOf(file.root).filter((one) =>
      one.name && one.kind !== "preamble" && one.kind !== "group" &&
      (`.${qualifiedName(one)}`.endsWith(`.${dotted}`) || one.name === name ||
        (removalName(one) === name && !one.members.some((part) => one.kind === "import" && part.name !== name)))
    );
    const exact = preferring(preferring(all, ({ kind }) => kind !== "entry"), (one) => qualifiedName(one) === dotted);
    const [old, other] = exact;
    if (!old?.parent) throw new MergeRefusal(`The file does not define ${name}.`);
    if (other) {
      const places = exact.slice(0, 6).map((one) => `${qualifiedName(one)} (line ${lineRange(one)[0]})`).join(" or ");
      throw new MergeRefusal(`${name} may be ${places}. Give its full name, or use a SEARCH/REPLACE block.`);
    }
    const isOwn = (one: string): Promise<boolean> => Promise.resolve(one === removalName(old));
    const context = { mentions: () => false, removes: isOwn, replaces: () => Promise.resolve(undefined) };
    const plan = new MergePlan(file, new MergeQuestions(context));
    removeMember(plan, old, old.parent);
    return verifiedResult(file, plan, reader);
  });
}

function removeMember(plan: MergePlan, old: Member, parent: Member): void {
  const { text, format } = old.source;
  const isLast = format === "python" && parent.kind === "class" && parent.members.length === 1;
  if (parent.list && !isLast) return editList(plan, parent, [], new Set([old]));
  plan.targets.push({ start: old.lead, end: old.tail });
  // A Python class needs a body.
  if (isLast) plan.replace({ start: old.lead, end: old.tail }, "pass");
  else plan.replace({ start: text.slice(0, old.lead).trimEnd().length, end: old.tail }, "");
}

/** Applies the hunks of a unified diff or of SEARCH/REPLACE blocks. */
export function applyHunks(
  path: string,
  text: string,
  hunks: readonly Hunk[],
  context: MergeContext,
): Promise<MergeResult> {
  return attempt(path, async () => {
    if (hunks.some(({ old }) => !old.trim()) && text.trim()) {
      throw new MergeRefusal("A hunk has no old lines. Add the unchanged line before the new ones.");
    }
    const edited = hunks.filter((hunk) => hunk.old !== hunk.new)
      .reduce(
        (now, hunk) => hunk.old.trim() ? editText(now, hunk, path).text : now + hunk.new,
        text.replace(/(?<=[^\n])$/, "\n"),
      )
      .replace(/\n$/, text.endsWith("\n") || !text ? "\n" : "");
    const opened = await open(path, text);
    const after = opened?.reader.read(edited);
    if (opened && !after) throw new MergeRefusal("The result could not be checked. Send a smaller change.");
    if (opened && after) {
      await verify(opened.file, after, [opened.file.root], new MergeQuestions(context), { isExplicit: true });
    }
    return edited;
  });
}

async function open(path: string, text: string): Promise<{ file: ParsedSource; reader: Reader } | undefined> {
  const reader = await readerFor(path, text);
  const file = reader?.read(text);
  return reader && file && { file, reader };
}

async function attempt(path: string, merge: () => Promise<string>): Promise<MergeResult> {
  try {
    return { text: await merge() };
  } catch (error) {
    if (error instanceof MergeRefusal) return { refusal: `${path} is unchanged. ${error.message}` };
    if (error instanceof KolkError) return { refusal: error.message };
    throw error;
  }
}

/** Returns the smallest `edit` call, in whole lines with a unique `old`, that turns one text into the other. */
export function editBetween(before: string, after: string): { old: string; new: string } {
  const [was = [], is = []] = [before, after].map((text) => text.split(/(?<=\n)/));
  const shortest = Math.min(was.length, is.length);
  let [head, tail] = [0, 0];
  while (head < shortest && was[head] === is[head]) head++;
  while (tail < shortest - head && was.at(-1 - tail) === is.at(-1 - tail)) tail++;
  for (;; head = Math.max(0, head - 1), tail = Math.max(0, tail - 1)) {
    const old = was.slice(head, was.length - tail).join("");
    const unique = old.trim() && before.indexOf(old) === before.lastIndexOf(old);
    if (unique || (!head && !tail)) return { old, new: is.slice(head, is.length - tail).join("") };
  }
}
