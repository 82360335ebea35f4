import { ancestorsOf } from "../../../code/model.ts";
import { keywordsIn, stemOf } from "../../terms.ts";
import type { ProjectCode } from "../project_code.ts";
import { type FailedTest, type FailureReport, titleOf } from "./failed_tests.ts";
import { note, noteLine, type Suspect } from "./suspects.ts";

const MESSAGE_LENGTH = 3000;
/** How many lines above the failing one are taken for the words of a test. */
const CONTEXT_LINES = 8;
const TEST_WORDS = new Set(["test", "spec", "assert", "expect", "equal", "self", "py", "js", "ts", "go", "index"]);

/** Notes what each suspect's name, file and text have in common with the failing tests. Rare words count most. */
export function noteSharedWords(project: ProjectCode, suspects: readonly Suspect[], report: FailureReport): void {
  const titles = stemsIn(report.tests.flatMap(titlesOf).join(" "));
  const files = stemsIn(report.tests.map(({ path }) => fileName(path)).join(" "));
  const body = stemsIn(`${report.tests.map((test) => textOf(project, test))} ${messageOf(report)}`);
  const vocabulary = suspects.map(({ text }) => stemsIn(text));
  const rarities = new Map([...titles.union(body)].map((stem) => {
    const rarity = Math.log((suspects.length + 1) / (vocabulary.filter((stems) => stems.has(stem)).length + 0.5));
    return [stem, rarity * (titles.has(stem) ? 2 : 1)];
  }));
  const overlap = (stems: Set<string>): number => [...stems].reduce((sum, stem) => sum + (rarities.get(stem) ?? 0), 0);
  const scores = vocabulary.map((stems) => overlap(stems) / Math.sqrt(stems.size + 20));
  const best = Math.max(...scores);
  for (const [index, suspect] of suspects.entries()) {
    note(suspect, "name", shareIn(titles, suspect.definition?.name ?? ""));
    note(suspect, "file", shareIn(files, fileName(suspect.path)));
    note(suspect, "words", best && scores[index]! / best);
    for (const [offset, line] of suspect.text.split("\n").entries()) {
      const shared = overlap(stemsIn(line));
      if (shared) noteLine(suspect, suspect.lines[0] + offset, 0.3 * shared / (shared + 5));
    }
  }
}

function stemsIn(text: string): Set<string> {
  return new Set(keywordsIn(text).filter((word) => word.length > 1).map(stemOf)).difference(TEST_WORDS);
}

function shareIn(wanted: ReadonlySet<string>, name: string): number {
  const stems = stemsIn(name);
  return stems.size && stems.intersection(wanted).size / stems.size;
}

function fileName(path: string): string {
  return /([^/]+)(?:\/(?:index|__init__|mod))\.\w+$/.exec(path)?.[1] ?? path.replace(/^.*\/|\.\w+$/g, "");
}

function titlesOf({ definition }: FailedTest): string[] {
  return definition ? [...ancestorsOf(definition), definition].map(titleOf) : [];
}

function textOf(project: ProjectCode, { path, lines: [first, last], line = last }: FailedTest): string {
  const lines = project.text(path)?.split("\n") ?? [];
  return lines.slice(Math.max(first - 1, line - 1 - CONTEXT_LINES), Math.min(last, line + 1)).join("\n");
}

/** The lines that say what went wrong, without the stack, whose names are evidence of another kind. */
function messageOf({ message }: FailureReport): string {
  const telling = /^E |error|panic|FAIL|not ok|expected|actual|_test\.go:\d+: |^\s*[-+] /i;
  return message.split("\n").filter((line) => telling.test(line) && !/^\s*at /.test(line)).join("\n")
    .slice(0, MESSAGE_LENGTH);
}
