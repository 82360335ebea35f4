import { byteLength, wholeCharacters } from "../../../util/text.ts";
import type { ProjectCode } from "../project_code.ts";
import type { Lines, TestFailure } from "../ranking.ts";
import { readFailure } from "./failed_tests.ts";
import { partsOf } from "./test_slice.ts";

const TOTAL_BYTES = 1500;
const MAX_TESTS = 3;
/** Below this, another test would be cut to nothing of use. */
const MIN_BYTES = 300;
const MAX_LINE = 240;

/** The source of the first few failing tests. A long one is cut to its failing assertion and what that depends on. */
export async function failingTests(
  project: ProjectCode,
  failure: TestFailure,
): Promise<{ path: string; code: string }[]> {
  const { tests, message } = await readFailure(project, failure);
  const quoted = new Map<string, Quote>();
  const used = (): number => [...quoted.values()].reduce((sum, { bytes }) => sum + bytes, 0);
  for (const test of tests.slice(0, MAX_TESTS)) {
    if (TOTAL_BYTES - used() < MIN_BYTES) break;
    const text = project.text(test.path) ?? "";
    const quote = quoted.getOrInsertComputed(test.path, () => new Quote(text.split("\n")));
    for (const lines of await partsOf(project, test, message)) quote.add(lines, TOTAL_BYTES - used());
  }
  return [...quoted].map(([path, { code }]) => ({ path, code })).filter(({ code }) => code);
}

/** Chosen lines of one file. */
class Quote {
  readonly #chosen = new Map<number, string>();
  bytes = 0;

  constructor(private readonly lines: readonly string[]) {}

  /** Takes all of these lines, or none if they do not fit. */
  add([first, last]: Lines, room: number): void {
    const added = this.lines.slice(first - 1, last)
      .map((text, index) => ({
        line: first + index,
        text: text.length > MAX_LINE ? `${wholeCharacters(text.slice(0, MAX_LINE))}…` : text,
      }))
      .filter(({ line }) => !this.#chosen.has(line));
    const bytes = added.reduce((sum, { text }) => sum + byteLength(text) + 1, 0);
    if (bytes > room) return;
    this.bytes += bytes;
    for (const { line, text } of added) this.#chosen.set(line, text);
  }

  get code(): string {
    const chosen = [...this.#chosen].sort(([a], [b]) => a - b);
    return chosen.map(([line, text], index) => {
      const skipped = index ? this.lines.slice(chosen[index - 1]![0], line - 1) : [];
      return skipped.join("").trim() ? `${/^\s*/.exec(text)?.[0]}...\n${text}` : text;
    }).join("\n");
  }
}
