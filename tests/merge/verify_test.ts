// The verifier by itself, on results that no merge should make.
import assert from "node:assert/strict";
import { MergeQuestions } from "../../src/merge/merge_context.ts";
import { readerFor } from "../../src/merge/readers/reader.ts";
import { verify } from "../../src/merge/verify.ts";
import { contextOf } from "./cases.ts";

/** `target` is the text that the merge says it changes. */
async function check(path: string, text: string, old: string, added: string, target = text, removes: string[] = []) {
  const reader = await readerFor(path, text);
  const [before, after] = [reader?.read(text), reader?.read(text.replace(old, added))];
  assert.ok(before && after && text.includes(old));
  const start = text.indexOf(target);
  await verify(before, after, [{ start, end: start + target.length }], new MergeQuestions(contextOf({ removes })));
}

const PY =
  'import os\n\nclass A(B):\n    @guard\n    def f(self):\n        """Doc."""\n        def g():\n            pass\n        return 1\n\nX = {"k": 1, "l": [1, 2]}\n';
const JAVA = "class A {\n  /** Doc. */\n  void f(int a) {}\n  void f(long a) {}\n}\n";

const LOSSES: [path: string, text: string, old: string, added: string, name: string][] = [
  ["a.py", PY, "import os\n", "", "os"],
  ["a.py", PY, "(B)", "", "B"],
  ["a.py", PY, "    @guard\n", "", "guard"],
  ["a.py", PY, '        """Doc."""\n', "", "docstring"],
  ["a.py", PY, "        def g():\n            pass\n", "", "g"],
  ["a.py", PY, '"k": 1, ', "", "k"],
  ["a.py", PY, "1, 2", "1", "2"],
  ["a.java", JAVA, "  void f(long a) {}\n", "", "f"],
  ["a.java", JAVA, "  /** Doc. */\n", "", "comment"],
  ["a.ts", "export const a = 1;\n", "export ", "", "export"],
  ["a.yml", "a:\n  b: 1\n  c: 2\n", "  c: 2\n", "", "c"],
];

Deno.test("nothing disappears unless the user asked for that", async () => {
  for (const [path, text, old, added, name] of LOSSES) {
    await assert.rejects(check(path, text, old, added), /would remove/, old);
    await check(path, text, old, added, text, [name]);
  }
});

Deno.test("the result parses no worse, also by Python's rules of indentation", async () => {
  for (const broken of ["        return (1", "         return 1", "\treturn 1", "        if x:\n        return 1"]) {
    await assert.rejects(check("a.py", PY, "        return 1", broken), /no longer parse/, broken);
  }
});

Deno.test("nothing outside the targets changes, and nothing is defined twice", async () => {
  await assert.rejects(check("a.py", PY, "return 1", "return  1", "import os"), /also change the line/);
  await assert.rejects(
    check("a.py", "def f():\n    a()\nX = 1\n", "X = 1", "    b()\nX = 1", "X = 1"),
    /also change f/,
  );
  await assert.rejects(check("a.java", JAVA, "}\n}", "}\n  void f(int b) {}\n}"), /define A.f twice/);
});
