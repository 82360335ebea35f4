import assert from "node:assert/strict";
import { languageOf } from "../../src/code/language.ts";
import { definitionAt } from "../../src/code/definitions.ts";
import { parserFor } from "../../src/code/parser.ts";

const outline = async (path: string, text: string) => (await parserFor(path, text))!.outline(text);

/** A file, its definitions as "kind name first-last", and its imports as "module local…". */
const FILES: [path: string, text: string, definitions: string[], imports: string[]][] = [
  [
    "a.py",
    'import os.path as p\nfrom .b import c, d as e\nMAX = "`"\n\nclass A(B):\n    @property\n    def f(self):\n        x = 1\n        def g():\n            pass\n',
    ["variable MAX 3-3", "class A 5-10", "function A.f 6-10", "function A.f.g 9-10"],
    ["os.path p", ".b c e"],
  ],
  [
    "a.jsx",
    'import R, { a as b } from "r";\nconst { c } = require("./c");\nexport const View = () => <b>it\'s</b>;\nCart.prototype.add = function add() {\n};\nconst o = { run() {}, go: () => 1, n: 1 };\nit("adds", () => {\n  const x = 1;\n});\n',
    [
      "function View 3-3",
      "function Cart.add 4-5",
      "variable o 6-6",
      "function o.run 6-6",
      "function o.go 6-6",
      "block it(adds) 7-9",
    ],
    ["r R b", "./c c"],
  ],
  [
    "a.ts",
    'export * from "./b.ts";\nexport interface U {\n  id: number;\n}\nclass A {\n  @Get()\n  f(x: { y: 1 }): void {}\n}\nexport default function () {}\n',
    ["class U 2-4", "variable U.id 3-3", "class A 5-8", "function A.f 6-7", "function default 9-9"],
    ["./b.ts"],
  ],
  ["a.tsx", "export function T<P>(p: P) {\n  return <i />;\n}\n", ["function T 1-3"], []],
  [
    "a.go",
    'package a\nimport (\n\tf "fmt"\n\t"x/y/v2"\n)\nconst (\n\tA = 1\n)\ntype S struct {\n\tN int\n}\nfunc (s *S) M() {\n\tvar z = 1\n}\n',
    ["variable A 7-7", "class S 9-11", "variable S.N 10-10", "function S.M 12-14"],
    ["fmt f", "x/y/v2 y"],
  ],
  [
    "a.rs",
    "use std::fmt::{self, Display as D};\nmod b;\n#[derive(Debug)]\nstruct C<T>(T);\nimpl<T> D for C<T> {\n    fn fmt(&self) {}\n}\n",
    ["class C 3-4", "class C 5-7", "function C.fmt 6-6"],
    ["std::fmt fmt", "std::fmt::Display D", "self::b b"],
  ],
  [
    "A.java",
    "import a.b.C;\nclass A {\n  int n = 1;\n  A() {}\n  @Override\n  public void f() {}\n}\n",
    ["class A 2-7", "variable A.n 3-3", "function A.A 4-4", "function A.f 5-6"],
    ["a.b.C C"],
  ],
  [
    "a.c",
    '#include "a.h"\n#define N 3\ntypedef struct {\n  int (*cb)(void);\n} T;\nstatic char *\nname(void)\n{\n  int x;\n}\n',
    ["variable N 2-2", "class T 3-5", "variable T.cb 4-4", "function name 6-10"],
    ["a.h"],
  ],
  [
    "a.cc",
    "namespace n {\ntemplate <class T>\nclass G {\n public:\n  bool operator()(int) const;\n};\nint &G<T>::Open() {}\n}\n",
    ["module n 1-8", "class n.G 2-6", "function n.G.operator() 5-5", "function n.G.Open 7-7"],
    [],
  ],
  [
    "A.cs",
    "using System.IO;\nnamespace N {\n  class A {\n    [Fact]\n    void F() {}\n    int P { get; }\n    int q;\n  }\n}\n",
    ["module N 2-9", "class N.A 3-8", "function N.A.F 4-5", "function N.A.P 6-6", "variable N.A.q 7-7"],
    ["System.IO"],
  ],
  [
    "a.rb",
    "require_relative 'b'\nmodule M\n  class A < B\n    N = 1\n    def self.f\n    end\n  end\nend\n",
    ["module M 2-8", "class M.A 3-7", "variable M.A.N 4-4", "function M.A.f 5-6"],
    ["./b"],
  ],
  [
    "a.php",
    "<?php\nuse A\\B as C;\nclass K {\n  private $n;\n  #[Route]\n  function f() {}\n}\n",
    ["class K 3-7", "variable K.n 4-4", "function K.f 5-6"],
    ["A\\B C"],
  ],
  ["run", "#!/bin/sh\n. ./lib.sh\nN=1\nf() {\n  M=2\n}\n", ["variable N 3-3", "function f 4-6"], ["./lib.sh"]],
  [
    "a.css",
    '@import "b.css";\n@media (x: 1px) {\n  .a,\n  .b { top: 0 }\n}\n',
    ["module @media (x: 1px) 2-5", "rule @media (x: 1px)..a, .b 3-4"],
    ["b.css"],
  ],
];

for (const [path, text, definitions, imports] of FILES) {
  Deno.test(`the outline of ${path} is the same with either line ending`, async () => {
    for (const saved of [text, text.replaceAll("\n", "\r\n")].slice(0, path === "run" ? 1 : 2)) {
      const found = await outline(path, saved);
      assert.deepEqual(found.definitions.map((d) => `${d.kind} ${d.qualifiedName} ${d.first}-${d.last}`), definitions);
      assert.deepEqual(found.imports.map((i) => [i.module, ...i.bindings.map((b) => b.local)].join(" ")), imports);
    }
  });
}

Deno.test("a definition has its decorators, signature and comment, by offsets in the text", async () => {
  const text = 'S = "😀é"\n\n# Purges.\n@app.post("/p")\n@staff\ndef purge(\n    n,\n):\n    return n\n';
  const purge = definitionAt(await outline("a.py", text), 9)!;
  const of = (range?: { start: number; end: number }) => text.slice(range?.start, range?.end);
  assert.deepEqual(purge.decorators.map(of), ['@app.post("/p")', "@staff"]);
  assert.deepEqual([purge.signature, of(purge.comment), of(purge.body)], ["def purge( n, ):", "# Purges.", "return n"]);
});

Deno.test("references are identifiers, not words in strings or comments", async () => {
  const found = (await parserFor("a.js"))!.references("// total\nf(a.total, 'total', `${total} total`);");
  assert.deepEqual(found.map(({ name, line }) => `${name}:${line}`), ["f:2", "a:2", "total:2", "total:2"]);
});

Deno.test("a language is known by an extension in any letter case, or by a script's first line", () => {
  const cases = [["A.PY"], ["x/Gemfile"], ["bin/x", "#!/usr/bin/env python3\n"], ["a.txt"], ["v1.2/README"]];
  assert.deepEqual(cases.map(([path, text]) => languageOf(path!, text)), [
    "python",
    "ruby",
    "python",
    undefined,
    undefined,
  ]);
});
