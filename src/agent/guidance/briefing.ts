import type { ProjectFile } from "../../tools/files/project_files.ts";
import { type Chunk, chunksOf, joined, partsOf } from "../../tools/merge/chunks.ts";
import { definedNames } from "../../tools/merge/headings.ts";
import { isNamed } from "./relevance.ts";
import { isTestFile, looksLikeFile, pathsIn } from "./paths.ts";
import { mentions, type Request } from "./request.ts";

const PLACE = /([\w@./-]+\.\w+)(?::|", line )(\d+)/g;
const MOST_TESTS = 3;
const LONGEST_TEST = 30;

/** What a small model is told last, since that is what it follows. `shown` are the files that it has in view. */
export function taskOrder(request: Request, shown: readonly ProjectFile[], exists: (path: string) => boolean): string {
  if (request.wants === "answer" && shown.length) {
    return "Answer briefly from the code above. Work out any figure step by step.";
  }
  if (request.runs) return "Write only: RUN command";
  if (request.wants !== "change") return "";
  if (request.renames) return "To rename it in all files, write only: RENAME old_name new_name";
  const named = pathsIn(request.text);
  const culprit = request.complains ? onlyFunctionIn(request.text, shown) : undefined;
  if (culprit) return `Write only the corrected ${culprit}, in a code block.`;
  const [only, another] = named;
  // Asked to create a file, a small model makes up commands for that.
  if (only && !another && !exists(only) && looksLikeFile(only)) {
    return `Do not use commands. Show exactly what ${only} must contain, in a code block.`;
  }
  if (shown.length === 1 && named.every(exists)) return "Write only the new or changed code, in a code block.";
  return shown.length || named.length
    ? "Write the file's path, then only its new or changed code, in a code block."
    : "";
}

/** The one function of these files that the words name. Left to itself, a small model also rewrites its neighbours. */
function onlyFunctionIn(words: string, files: readonly ProjectFile[]): string | undefined {
  const defined = files.flatMap(({ text }) => [...definedNames(text)].filter((name) => text.includes(`${name}(`)));
  const named = defined.filter((name) => mentions({ text: words }, name));
  // A plain word, such as "page", may be meant as just that.
  const [only, another] = named.filter((name) =>
    /[a-z][A-Z]|_/.test(name) || words.includes(`\`${name}`) || words.includes(`${name}(`)
  );
  return another ? undefined : only;
}

/**
 * A red check, for a model that would blame any test that it is shown as a file. The failing tests are quoted as
 * what must hold, and the code to mend is named.
 */
export function failureOrder(failure: string, files: readonly ProjectFile[], shown: readonly string[]): string {
  const blamed = shown.some(isTestFile) ? [] : failingTests(failure, files);
  const expected = blamed.length ? `This must hold, but it does not:\n\`\`\`\n${blamed.join("\n")}\n\`\`\`\n` : "";
  const culprit = !shown.length || shown.some(isTestFile)
    ? ""
    : `The tests are right. The bug is in ${shown.join(" or ")}. `;
  return `${expected}${failure}\n\n${culprit}Say in one sentence what is wrong, then write only the corrected function.`;
}

function failingTests(failure: string, files: readonly ProjectFile[]): string[] {
  const tests = files.filter(({ path }) => isTestFile(path));
  const quoted = [...failure.matchAll(PLACE)].slice(0, 2 * MOST_TESTS).flatMap(([, path = "", line]) => {
    const lines = tests.find((file) => isNamed(file, path.replace(/^\.\//, "")))?.text.split("\n") ?? [];
    return testAt(lines, Number(line) - 1);
  });
  return [...new Set(quoted)];
}

/** The statement around a line, after the short ones whose names it uses. */
function testAt(lines: readonly string[], index: number): string[] {
  const chunks = chunksOf(lines);
  let start = 0;
  for (const chunk of chunks) {
    const end = start + joined([chunk]).length;
    if (index < end) {
      const inside = index - (end - chunk.lines.length);
      const { head, body } = partsOf(chunk);
      const holdsTests = chunk.kind === "container";
      const own = holdsTests ? testAt(body, inside - head.length) : [near(chunk.lines, inside).join("\n")];
      return [
        ...chunks.filter((other) => other !== chunk && isFixtureOf(other, own)).map(({ lines }) => lines.join("\n")),
        ...own,
      ];
    }
    start = end;
  }
  return [];
}

function near(lines: string[], index: number): string[] {
  return lines.length <= LONGEST_TEST ? lines : lines.slice(Math.max(0, index + 2 - LONGEST_TEST), index + 2);
}

function isFixtureOf({ kind, name, lines }: Chunk, test: string[]): boolean {
  return kind !== "import" && lines.length <= LONGEST_TEST / 3 && test.join("\n").split(/\W+/).includes(name ?? " ");
}
