import assert from "node:assert/strict";
import * as fc from "fast-check";
import { aimOf, readRequest } from "../../src/agent/guidance/request.ts";
import { editText } from "../../src/tools/edits/edit_text.ts";
import { chunksOf, joined } from "../../src/tools/merge/chunks.ts";
import { mergeBlock } from "../../src/tools/merge/by_indentation.ts";
import { editBetween } from "../../src/tools/merge/by_indentation.ts";

const aim = (prompt: string) => aimOf(readRequest(prompt), false);
const SEEDED = { seed: 7, numRuns: 200 };
const PY =
  "import os\n\nLIMIT = 3\n\n\n# Doubles.\ndef double(n):\n    return n + 2\n\n\ndef half(n):\n    return n / 2\n";
const JS = 'const fs = require("fs");\n\nfunction one() {\n  return 1;\n}\n\nmodule.exports = { one };\n';
const CLASS =
  "class Stack {\n  constructor() {\n    this.items = [];\n  }\n\n  push(item) {\n    this.items.pop();\n  }\n}\n";
const PY_CLASS =
  "class Box:\n    def get(self):\n        return 1\n\n    @property\n    def size(self):\n        return 2\n";
const JSON_FILE = '{\n\t// Ports.\n\t"web": { "port": 1, "host": "a" },\n\t"db": { "port": 2, "name": "b" }\n}\n';

/** The file, the block, and the replacements that make the result; null where the block must be refused. */
const CASES: [what: string, path: string, text: string, block: string, changes: [string, string][] | null][] = [
  ["one function", "a.py", PY, "def double(n):\n    return n * 2", [["n + 2", "n * 2"]]],
  ["the whole file", "a.py", PY, PY.replace("n + 2", "n * 2").trimEnd(), [["n + 2", "n * 2"]]],
  ["a file that leaves a function out", "a.py", PY, "import os\n\nLIMIT = 4\n\ndef half(n):\n    return n / 2", [[
    "3",
    "4",
  ]]],
  ["a remark for the rest", "a.py", PY, "# ... rest unchanged\ndef half(n):\n    return n // 2", [["n / 2", "n // 2"]]],
  ["a constant", "a.py", PY, "LIMIT = 5", [["3", "5"]]],
  ["one line of a function", "a.py", PY, "return n / 2.0", [["n / 2", "n / 2.0"]]],
  ["a line that could be either of two", "a.py", PY, "return n - 2", null],
  ["a line like none", "a.py", PY, "print(os.getcwd())", null],
  [
    "a new function with its import, and an example of use",
    "a.py",
    PY,
    "import math\n\ndef root(n):\n    return math.sqrt(n)\n\nprint(root(4))",
    [["os\n", "os\nimport math\n"], ["n / 2\n", "n / 2\n\n\ndef root(n):\n    return math.sqrt(n)\n"]],
  ],
  [
    "a new function, before the exports",
    "a.js",
    JS,
    "function two() {\n  return 2;\n}",
    [["module", "function two() {\n  return 2;\n}\n\nmodule"]],
  ],
  [
    "exports that list only the new function",
    "a.js",
    JS,
    "function two() {\n  return 2;\n}\n\nmodule.exports = { two };",
    [["module", "function two() {\n  return 2;\n}\n\nmodule"], ["{ one }", "{ one, two }"]],
  ],
  ["a method alone", "a.js", CLASS, "push(item) {\n  this.items.push(item);\n}", [["pop()", "push(item)"]]],
  [
    "a class with only its changed method",
    "a.js",
    CLASS,
    "class Stack {\n  // ... existing code\n  push(item) {\n    this.items.push(item);\n  }\n}",
    [["pop()", "push(item)"]],
  ],
  ["a method without its decorator", "a.py", PY_CLASS, "def size(self):\n    return 3", [["2", "3"]]],
  [
    "a new method",
    "a.py",
    PY_CLASS,
    "def clear(self):\n    pass",
    [["return 2\n", "return 2\n\n    def clear(self):\n        pass\n"]],
  ],
  [
    "a prototype, inside the guard",
    "a.h",
    "#ifndef A_H\n#define A_H\n\nint one(void);\n\n#endif\n",
    "int two(void);",
    [["one(void);\n", "one(void);\nint two(void);\n"]],
  ],
  [
    "a Go method beside a namesake",
    "a.go",
    "package a\n\nfunc (a A) N() int {\n\treturn 1\n}\n\nfunc (b B) N() int {\n\treturn 1\n}\n",
    "func (b B) N() int {\n\treturn 2\n}",
    [["B) N() int {\n\treturn 1", "B) N() int {\n\treturn 2"]],
  ],
  ["a key in one section", "a.toml", "[a]\nport = 1\n\n[b]\nport = 2\n", "[b]\nport = 1", [["2", "1"]]],
  ["a key of either section", "a.toml", "[a]\nport = 1\n\n[b]\nport = 2\n", "port = 3", null],
  ["a nested key", "a.yml", "a:\n  x: 1\n  y: 2\nb:\n  x: 3\n", "a:\n  y: 5", [["2", "5"]]],
  ["a part of JSON", "a.json", JSON_FILE, '{"db": {"port": 9}}', [["2", "9"]]],
  ["a JSON key that is in one place", "a.json", JSON_FILE, '"host": "z"', [['"a"', '"z"']]],
  ["a JSON key that is in two", "a.json", JSON_FILE, '"port": 9', null],
  ["broken JSON", "a.json", JSON_FILE, '{"db": {', null],
  ["a line of prose", "a.md", "# T\n\nIt is a smal tool.\n\nEnd.\n", "It is a small tool.", [["smal", "small"]]],
  ["prose that would replace a document", "a.md", "# T\n\nOne.\n\nTwo.\n\nEnd.\n", "## Usage\n\nRun it.", null],
];

for (const [what, path, text, block, changes] of CASES) {
  Deno.test(`merging ${what}`, () => {
    const expected = changes?.reduce((edited, [from, to]) => edited.replace(from, to), text);
    assert.equal(mergeBlock(path, text, block, aim("Fix it")), expected);
  });
}

Deno.test("a definition goes only where the request allows it", () => {
  const without = PY.replace(/\n\n\ndef half[^]*/, "");
  assert.equal(mergeBlock("a.py", PY, without, aim("Fix it")), PY);
  assert.equal(mergeBlock("a.py", PY, without, aim("Remove half")), `${without}\n`);
  const renamed = mergeBlock("a.py", PY, "def halve(n):\n    return n / 2", aim("Remove half"));
  assert.equal(renamed, PY.replace("half", "halve"));
});

const line = fc.constantFrom(
  "",
  "  ",
  "x = 1",
  "  y()",
  "# note",
  "@wrap",
  "def f():",
  "}",
  '"""',
  "/*",
  " */",
  "else:",
);

Deno.test("splitting into statements loses no line", async () => {
  await fc.assert(fc.property(fc.array(line), (lines) => assert.deepEqual(joined(chunksOf(lines)), lines)), SEEDED);
});

Deno.test("any of a file's functions, sent in any order, change just themselves", async () => {
  const source = (name: string, value: number) => `function ${name}() {\n  return ${value};\n}`;
  const names = ["a", "b", "c", "d", "e"];
  const file = (changed: string[]) =>
    `${names.map((name) => source(name, Number(changed.includes(name)))).join("\n\n")}\n`;
  await fc.assert(
    fc.property(fc.shuffledSubarray(names, { minLength: 1 }), (sent) => {
      const block = sent.map((name) => source(name, 1)).join("\n");
      assert.equal(mergeBlock("a.js", file([]), block, aim("Fix it")), file(sent));
    }),
    SEEDED,
  );
});

Deno.test("the edit between two texts turns the one into the other, with either line ending", async () => {
  const text = fc.array(fc.constantFrom("a\n", "b\n", "\n", "aa\n"), { maxLength: 8 }).map((lines) =>
    `x\n${lines.join("")}`
  );
  await fc.assert(
    fc.property(text, text, fc.constantFrom("\n", "\r\n"), (before, after, ending) => {
      fc.pre(before !== after);
      const saved = (plain: string) => plain.replaceAll("\n", ending);
      assert.equal(editText(saved(before), editBetween(before, after), "f").text, saved(after));
    }),
    SEEDED,
  );
});
