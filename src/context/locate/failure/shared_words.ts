import { ancestorsOf } from "../../../code/definitions.ts";
import { keywordsIn, looseStem } from "../../tokenizer.ts";
import type { ProjectCode } from "../project_code.ts";
import { type FailedTest, type FailureReport, titleOf } from "./failed_tests.ts";
import { note, noteLine, type Signal, type Suspect } from "./suspects.ts";
import { relevantLines } from "./test_excerpts.ts";

const MESSAGE_LENGTH = 3000;
const TEST_LENGTH = 1500;
/** The padding keeps a very short region from winning on a single word. */
const PADDING = 20;
const TEST_WORDS = new Set(["test", "spec", "assert", "expect", "equal", "self", "py", "js", "ts", "go", "index"]);

/** Notes what each suspect's name, file and text have in common with the failing tests. Rare words count most. */
export async function noteSharedWords(
  project: ProjectCode,
  suspects: readonly Suspect[],
  report: FailureReport,
): Promise<void> {
  const message = messageOf(report);
  const titles = stemsIn(report.tests.flatMap(titlesOf).join(" "));
  const files = stemsIn(report.tests.map(({ path }) => fileName(path)).join(" "));
  const code = await Promise.all(report.tests.map((test) => textOf(project, test, report)));
  const wanted = titles.union(stemsIn([...code, message].join(" ")));
  const texts = suspects.map(({ text }) => stemsIn(text));
  const names = suspects.map(({ definition }) => stemsIn(definition?.qualifiedName ?? ""));
  const [byText, byName] = [matcherOf(wanted, titles, texts), matcherOf(wanted, titles, names)];
  noteRelative(suspects, "words", texts.map((stems) => byText(stems) / Math.sqrt(stems.size + PADDING)));
  noteRelative(suspects, "name", names.map((stems) => byName(stems) / Math.sqrt(stems.size + PADDING)));
  for (const [index, suspect] of suspects.entries()) {
    note(suspect, "title", byText(texts[index]!.intersection(titles)) / (byText(titles) || 1));
    note(suspect, "file", shareIn(files, fileName(suspect.path)));
    note(suspect, "message", Number(writesPartOf(message, suspect.code)));
  }
  // Lines are scored only in regions that can rank near the top.
  for (const suspect of suspects.filter(({ signals: { words = 0, ochiai = 0 } }) => words + ochiai > 0.3)) {
    for (const [offset, line] of suspect.text.split("\n").entries()) {
      const shared = byText(stemsIn(line));
      if (shared) noteLine(suspect, suspect.lines[0] + offset, 0.3 * shared / (shared + 5));
    }
  }
}

/** Returns a function that sums the IDF, over `documents`, of the wanted stems in a set. */
function matcherOf(wanted: Set<string>, titles: Set<string>, documents: Set<string>[]): (stems: Set<string>) => number {
  const weights = new Map([...wanted].map((stem) => {
    const rarity = Math.log((documents.length + 1) / (documents.filter((stems) => stems.has(stem)).length + 0.5));
    return [stem, rarity * (titles.has(stem) ? 2 : 1)];
  }));
  return (stems) => stems.values().reduce((sum, stem) => sum + (weights.get(stem) ?? 0), 0);
}

function noteRelative(suspects: readonly Suspect[], signal: Signal, scores: readonly number[]): void {
  const best = scores.reduce((most, score) => Math.max(most, score), 0);
  suspects.forEach((suspect, index) => note(suspect, signal, best && scores[index]! / best));
}

function stemsIn(text: string): Set<string> {
  return new Set(keywordsIn(text).filter((word) => word.length > 1).map(looseStem)).difference(TEST_WORDS);
}

function shareIn(wanted: ReadonlySet<string>, name: string): number {
  const stems = stemsIn(name);
  return stems.size && stems.intersection(wanted).size / stems.size;
}

/** Whether the code contains a multi-word string literal that appears in the message. */
function writesPartOf(message: string, code: string): boolean {
  return [...code.matchAll(/(["'`])(.{0,200}?)\1/g)].flatMap((match) => match[2]!.split(/%\w|\$?\{.*?\}/))
    .some((part) => part.length >= 10 && /\w \w/.test(part) && message.includes(part));
}

function fileName(path: string): string {
  return /([^/]+)\/(?:index|__init__|mod)\.\w+$/.exec(path)?.[1] ?? path.replace(/^.*\/|\.\w+$/g, "");
}

function titlesOf({ definition }: FailedTest): string[] {
  return definition ? [...ancestorsOf(definition), definition].map(titleOf) : [];
}

async function textOf(project: ProjectCode, test: FailedTest, { message }: FailureReport): Promise<string> {
  const lines = project.text(test.path)?.split("\n") ?? [];
  const parts = await relevantLines(project, test, message);
  return parts.flatMap(([first, last]) => lines.slice(first - 1, last)).join("\n").slice(0, TEST_LENGTH);
}

/** Returns the lines that describe the error. The stack is left out, because frames are a separate signal. */
function messageOf({ message }: FailureReport): string {
  const telling = /^E |error|panic|FAIL|not ok|expected|actual|_test\.go:\d+: |^\s*[-+] /i;
  return message.split("\n").filter((line) => telling.test(line) && !/^\s*at /.test(line)).join("\n")
    .slice(0, MESSAGE_LENGTH);
}
