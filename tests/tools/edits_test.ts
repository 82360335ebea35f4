import assert from "node:assert/strict";
import * as fc from "fast-check";
import { editText } from "../../src/tools/edits/edit_text.ts";
import { refusePlaceholder } from "../../src/tools/edits/placeholder.ts";

const edit = (text: string, old: string, wanted: string, replace_all = false) =>
  editText(text, { old, new: wanted, replace_all }, "f").text;

const FORGIVEN: Record<string, [text: string, old: string, wanted: string, result: string]> = {
  "spaces for tabs": [
    "f {\n\tif a {\n\t\tb\n\t}\n}\n",
    "  if a {\n    b\n  }",
    "  if a {\n    if c {\n      b\n    }\n  }",
    "f {\n\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n}\n",
  ],
  "tabs for spaces": ["f:\n  a\n  b\n", "\ta\n\tb", "\ta\n\t\tc\n\tb", "f:\n  a\n    c\n  b\n"],
  "no indentation": [
    "f:\n    a\n    b\nc\n",
    "a\nb\n",
    "a\nif x:\n  y\n\nb\n",
    "f:\n    a\n    if x:\n        y\n\n    b\nc\n",
  ],
  "too much indentation": ["a\nb\n", "    a\n    b", "    a\n        c", "a\n    c\n"],
  "too little, on one line": [
    "f:\n    return x\n",
    "  return x",
    "  if y:\n    return y\n  return x",
    "f:\n    if y:\n        return y\n    return x\n",
  ],
  "a new line further out": [
    "c:\n    f:\n        a\n        b\n",
    "    a\n    b",
    "    a\ng:\n    b",
    "c:\n    f:\n        a\n    g:\n        b\n",
  ],
  "only the first line unindented": ["f:\n\ta\n\tb\nc\n", "a\n    b\nc", "A\n    b\nC", "f:\n\tA\n\tb\nC\n"],
  "indentation and CRLF": ["f:\r\n\ta\r\n\tb\r\n", "a\nb", "a\nc\nb", "f:\r\n\ta\r\n\tc\r\n\tb\r\n"],
  "a deletion": ["f:\n\ta\n\tb\n\tc\n", "a\nb\n", "", "f:\n\tc\n"],
  "a missing blank line": ["a\n\nb\nc\n", "a\nb", "a\nB", "a\nB\nc\n"],
  "a final newline that the file lacks": ["a\nb", "b\n", "c\n", "a\nc"],
  "trailing blanks in the file, which stay on context lines": ["a  \nb \nc  \n", "a\nb\nc", "a\nB\nc", "a  \nB\nc  \n"],
  "trailing blanks in old": ["ab\na\n", "a  ", "c", "ab\nc\n"],
  "quotes and dashes": ["“x” it’s a–b “y”", "it's a-b", "z", "“x” z “y”"],
  "curly quotes for straight ones": ['say("x")', "say(“x”)", 'say("y")', 'say("y")'],
  "decomposed in the file": ["cafe\u0301 the\u0301", "caf\u00e9", "tea", "tea the\u0301"],
  "composed in the file": ["\ud55c caf\u00e9", "\u1112\u1161\u11ab", "x", "x caf\u00e9"],
  "line numbers": ["a\n\n  b\nc\n", "1\ta\n2\t\n3\t  b", "1\ta\n2\t  B\n\n3\t  C", "a\n  B\n\n  C\nc\n"],
  "line numbers in old alone": ["a\nb\n", "   2→b", "10: ten", "a\n10: ten\n"],
  "numbers that are content": ["1\ta\n2\tb\n", "2\tb", "2\tc", "1\ta\n2\tc\n"],
  "no number on the first line": ["a\nb\nc\n", "b\n3\tc", "b\n3\td", "a\nb\nd\n"],
  "line numbers in new alone": ["a\nb\nc\n", "b\nc", "2\tb\n3\td", "a\nb\nd\n"],
  "the other quote and other gaps": ["x\t= 'a';\n", 'x = "a";', 'x = "b";', 'x = "b";\n'],
  "a repeated line between two changes": ["a\n“q” \nb\n", 'a\n"q"\nb', 'A\n"q"\nB', "A\n“q” \nB\n"],
  "mixed line endings": ["a\r\nb\nc\r\n", "a\nb\nc", "a\nb\nC", "a\r\nb\nC\r\n"],
  "lines counted from the first": ["f {\n\ta\n}\n", "a", "a\nif b {\n  c\n}", "f {\n\ta\n\tif b {\n\t\tc\n\t}\n}\n"],
  "a block counted from its head": ["f:\n  a\n", "a", "if b:\n  c\na", "f:\n  if b:\n    c\n  a\n"],
  "lines counted from the margin": ["f:\n  a\n  c\n", "a", "a\n  b", "f:\n  a\n  b\n  c\n"],
  "a new section after the last line": ["f:\n  a\n", "a", "a\ng:\n  b", "f:\n  a\ng:\n  b\n"],
  "indentation in new alone": ["f:\n  a\n", "a", "  b", "f:\n  b\n"],
  "indentation in old alone": ["f:\n  a\n  c\n", "  a", "b", "f:\n  b\n  c\n"],
  "a line that is only moved in": ["f:\n  a\n", "a", "  a", "f:\n    a\n"],
  "a line that is only moved out": ["f:\n  a\n  b\n", "  a", "a", "f:\na\n  b\n"],
  "spaces in a file of tabs": ["f {\n\ta\n}\n", "f {", "f {\n    b", "f {\n\tb\n\ta\n}\n"],
  "a string of several lines": ["f:\n  a\n  c\n", "a", 's = """x\ny\n"""', 'f:\n  s = """x\ny\n"""\n  c\n'],
  "a template of several lines": ["f {\n  a\n}\n", "a", "s = `x\ny`", "f {\n  s = `x\ny`\n}\n"],
  "a here-document": ["f {\n  a\n}\n", "a", "cat <<END\ny\nEND", "f {\n  cat <<END\ny\nEND\n}\n"],
  "a condition in a Makefile": [
    "a:\n\tb\nX = 1\n",
    "X = 1",
    "ifdef Y\n  X = 1\nendif",
    "a:\n\tb\nifdef Y\n  X = 1\nendif\n",
  ],
  "a prefix of a name": ["def test_a():\n", "def test_", "def check_", "def check_a():\n"],
  "a longer number elsewhere": ["n = 30\nn = 3\n", "n = 3", "n = 5", "n = 30\nn = 5\n"],
  "a number before its unit": ["top: 10px\n", "top: 10", "top: 20", "top: 20px\n"],
  "an exact match among loose ones": ["\ta\n  a b\n", "  a", "  c", "\ta\n  c b\n"],
};

for (const [what, [text, old, wanted, result]] of Object.entries(FORGIVEN)) {
  Deno.test(`an edit lands with ${what}`, () => assert.equal(edit(text, old, wanted), result));
}

Deno.test("replace_all shifts each place to its own depth", () => {
  assert.equal(edit("a\nb\nf:\n  a\n  b\n", "\ta\n\tb", "\tc\n\td", true), "c\nd\nf:\n  c\n  d\n");
});

Deno.test("an edit is refused where words, nesting or uniqueness differ", () => {
  const cases: [string, string, RegExp][] = [
    ["x = 1\ny = 2\n", "x = 1\ny = 3", /not found/],
    ["x = 1\n", "X = 1", /not found/],
    ["wait = 30\n", "wait = 3", /not found/],
    ["80: web\n", "443: web", /not found/],
    ["2\tpear\n", "7\tpear", /not found/],
    ["a\nguard\nb\n", "a\nb", /not found/],
    ["if a:\n    b\nc\n", "if a:\n    b\n    c", /not found/],
    ["caf\u00e9\n", "cafe", /not found/],
    ["foobar\n", "foo ", /not found/],
    ["a\n", " \n \n", /not found/],
    ["f:\n\ta\n\tb\ng:\n\t\ta\n\t\tb\n", "a\nb", /2 places.*lines 2, 5/],
  ];
  for (const [text, old, words] of cases) assert.throws(() => edit(text, old, "z"), words, old);
});

Deno.test("a miss shows the nearest real lines, and little else", () => {
  const filler = Array.from({ length: 200 }, (_, index) => `let v${index} = price(${index});\n`).join("");
  const text = `${filler}function total(items, tax) {\n  return price(items) * tax;\n}\n${filler}`;
  assert.throws(
    () => edit(text, "function total(items) {\n  return price(items);\n}", ""),
    ({ message }) =>
      message.includes("201\tfunction total(items, tax) {\n202\t  return price(items) * tax;") && message.length < 400,
  );
});

Deno.test("an edit keeps every byte around it, however inexactly it was copied", async () => {
  const around = fc.string({ unit: fc.constantFrom("z", " ", "’", "e\u0301", "😀", "\n", "\r\n", "\t") });
  const line = fc.record({
    depth: fc.nat(2),
    word: fc.constantFrom("a", "it’s", "caf\u00e9"),
    trailing: fc.constantFrom("", "  "),
  });
  const slips = fc.subarray<(lines: string[]) => string[]>([
    (lines) => lines.map((text) => text.trimEnd()),
    (lines) => lines.map((text) => text.replaceAll("\t", "  ")),
    (lines) => lines.map((text) => text.replaceAll("’", "'")),
    (lines) => lines.map((text) => text.normalize("NFD")),
    (lines) => lines.map((text, index) => `${index + 7}\t${text}`),
  ]);
  await fc.assert(
    fc.property(
      around,
      fc.array(line, { maxLength: 4 }),
      around,
      slips,
      fc.constantFrom("\n", "\r\n"),
      (before, inner, after, made, ending) => {
        const lines = [
          "start",
          ...inner.map(({ depth, word, trailing }) => "\t".repeat(depth) + word + trailing),
          "end",
        ];
        const old = made.reduce((text, slip) => slip(text), lines).join("\n");
        assert.equal(edit(`${before}\n${lines.join(ending)}\n${after}`, old, "new"), `${before}\nnew\n${after}`);
      },
    ),
    { seed: 2, numRuns: 500 },
  );
});

Deno.test("a remark never takes the place of real lines", () => {
  const old = "const a = 1;\nfunction f() {\n  return a;\n}\nfunction g() {}\n";
  const remarks = [
    "// ... rest of the file unchanged ...",
    "# ... existing code ...",
    "/* rest of the code remains the same */",
    "<!-- remaining sections unchanged -->",
    "// (other functions omitted)",
    "// Keep existing functions here",
    "// rest unchanged",
    "[... previous content ...]",
    "// ...",
    "# (keep the other functions as they are)",
    "// leave the rest intact",
    "function g() { /* unchanged */ }",
    "# load and save omitted for brevity",
    "<updated file content here>",
    "# 其余代码保持不变",
    "-- everything else stays unchanged",
    "<!-- the rest of the page stays the same -->",
    "/* header and footer remain as they are */",
    "# no other changes",
    "# (f and g are not modified)",
    "# and so on for f and g",
    "pass  # same as before",
    '"""rest of the file unchanged"""',
    "Rest of the file remains the same.",
    "// More functions below...",
    "// rest of the component",
  ];
  for (const remark of remarks) {
    assert.throws(() => refusePlaceholder(old, `const a = 2;\n${remark}\n`), /would replace real lines/, remark);
    assert.throws(
      () => edit(old, "function f() {\n  return a;\n}", `function h() {\n  ${remark}\n  }`),
      /would replace real lines/,
      remark,
    );
    refusePlaceholder("", remark);
    refusePlaceholder(old, `${old}${remark}\n`);
    refusePlaceholder(`${old}${remark}\n`, `${remark}\n`);
  }
  for (
    const code of [
      "...rest,",
      "[...existing]",
      "def f():\n    ...",
      "a: 1\n...",
      "// Returns the rest of the list",
      "# Loading...",
      '"""Return the list unchanged."""',
      "# the rest of the arguments",
      "# Capitalise the first word and leave the rest unchanged",
      "// Leaves the input unchanged when it is sorted",
      "print('... rest of the file')",
    ]
  ) {
    refusePlaceholder(old, `${code}\n`);
  }
});

Deno.test("a placeholder may not stand for a definition, however much is added beside it", () => {
  const longer = "// ... existing code ...\nfunc B() int {\n\tb := 2\n\tb++\n\treturn b\n}\n";
  assert.throws(() => refusePlaceholder("func A() int {\n\treturn 1\n}\n", longer), /would replace real lines/);
});

Deno.test("a bare ellipsis or a label does not wipe a file", () => {
  for (const text of ["...", "<updated content>", "...\ndef b():\n    return 3\n"]) {
    assert.throws(
      () => refusePlaceholder("def a():\n    return 1\ndef b():\n    return 2\n", text),
      /real lines/,
      text,
    );
  }
});
