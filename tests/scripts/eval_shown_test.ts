import assert from "node:assert/strict";
import { createPatch } from "diff";
import { blocksIn, faultsOf, isShown } from "../../scripts/eval/locate/shown.ts";

const FIRST = "def first(x):\n    x += 1\n    return x\n";
const SECOND = "def second(x):\n    x -= 1\n    return x\n";
const SOURCE = `${FIRST}\n\n${SECOND}`;

const block = (label: string, code: string): string => `${label}\n\`\`\`python\n${code}\`\`\`\n`;

function shows(request: string, fixed: string, source = SOURCE): boolean[] {
  const blocks = blocksIn(request, (path) => ["a.py", "b.py"].includes(path));
  return faultsOf(createPatch("a.py", source, fixed)).map((fault) => isShown(fault, source, blocks));
}

Deno.test("a faulty line counts only in its own file, and among its own neighbours", () => {
  const fixed = SOURCE.replace(/x\n$/, "-x\n");
  const cases = [
    [block("a.py", SOURCE), true],
    [block("a.py (a part of it)", `def first(x):\n...\n${SECOND}`), true],
    [block("a.py", FIRST), false],
    [block("a.py", `${FIRST}...\ndef second(x):\n    x -= 1\n...\n`), false],
    [block("a.py", "    return x\n"), false],
    [block("b.py", SOURCE), false],
    [block("The tests fail:", SOURCE), false],
  ] as const;
  for (const [request, expected] of cases) assert.deepEqual(shows(request, fixed), [expected], request);
  const windows = (text: string): string => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  assert.deepEqual(shows(block("a.py", SECOND), windows(fixed), windows(SOURCE)), [true]);
});

Deno.test("an insertion counts by the line next to it, and each place on its own", () => {
  const fixed = SOURCE.replace("    x += 1\n", "    x += 2\n").replace("-= 1\n", "-= 1\n    x *= 2\n");
  assert.deepEqual(faultsOf(createPatch("a.py", SOURCE, fixed)).map(({ lines }) => lines), [[1], [6, 7]]);
  assert.deepEqual(shows(block("a.py", FIRST), fixed), [true, false]);
  assert.deepEqual(shows(block("a.py", SECOND), fixed), [false, true]);
});
