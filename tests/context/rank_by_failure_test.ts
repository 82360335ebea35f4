import assert from "node:assert/strict";
import { rankByFailure } from "../../src/context/locate/failure/rank_by_failure.ts";
import { failingTests } from "../../src/context/locate/failure/test_excerpts.ts";
import type { ProjectCode } from "../../src/context/locate/project_code.ts";
import type { LineRange, Ranking, TestFailure } from "../../src/context/locate/types.ts";
import { codeOf, redOutput, traced } from "../support/red_project.ts";
import { scenario, scenarioWithPython, type Scratch } from "../support/scratch.ts";

const NO_WORDS: Ranking = { regions: [], worthShowing: 0, isStrong: false };

function rank(code: ProjectCode, failure: TestFailure): Promise<Ranking> {
  return rankByFailure(code, { text: "The tests fail. Fix the bug.", failure, signal: code.signal }, NO_WORDS);
}

function shown({ regions, worthShowing }: Ranking): string[] {
  return regions.slice(0, worthShowing).flatMap(({ definition }) =>
    definition?.kind === "function" ? definition.name : []
  );
}

const steps = (count: number) =>
  Array.from({ length: count }, (_, i) => `def step_${i}(value):\n    return str(value + ${i})\n\n\n`).join("");

scenarioWithPython("a test is followed through an alias and a caller, with and without coverage", async (scratch) => {
  scratch.repository({
    "shop/__init__.py": "",
    "shop/text.py": `${steps(50)}def _carry(count):\n    return count > 1000\n\n\n` +
      `def pretty(count):\n    return "1k" if _carry(count) else str(count)\n`,
    "test_text.py": "import unittest\nfrom shop import text\n\nclass TextTest(unittest.TestCase):\n" +
      '    def test_rollover(self):\n        show = text.pretty\n        self.assertEqual(show(1000), "1k")\n',
  });
  const { output, coverage } = await traced(scratch, "python3 -B -m unittest");
  assert.ok(coverage);
  for (const failure of [{ output }, { output, coverage }]) {
    const ranking = await rank(codeOf(scratch), failure);
    assert.deepEqual(shown(ranking).sort(), ["_carry", "pretty"]);
    const carry = ranking.regions.find(({ definition }) => definition?.name === "_carry");
    assert.ok(carry?.reasons.includes("reached from the test through pretty"));
  }
});

scenarioWithPython("coverage finds what no name leads to, and the line that only the failure ran", async (scratch) => {
  scratch.repository({
    "ops.py": `def run(name, n):\n    return globals()["op_" + name](n)\n\n\ndef op_a(n):\n    return n\n\n\n` +
      `def op_b(n):\n    if n < 0:\n        return n\n    return n\n`,
    "test_ops.py": "import unittest\nfrom ops import run\n\nclass T(unittest.TestCase):\n" +
      ["a", "b"].map((op) => `    def test_${op}(self):\n        self.assertEqual(run("${op}", 1), 1)\n`).join("") +
      '    def test_c(self):\n        self.assertEqual(run("b", -1), 1)\n',
  });
  const { output, coverage } = await traced(scratch, "python3 -B -m unittest");
  assert.deepEqual(shown(await rank(codeOf(scratch), { output })), ["run"]);
  const ranking = await rank(codeOf(scratch), { output, coverage });
  assert.deepEqual(shown(ranking).sort(), ["op_b", "run"]);
  assert.equal(ranking.regions.find(({ definition }) => definition?.name === "op_b")?.focus?.[0], 11);
});

/** In each, the test calls `total`, which calls `fee`. Nothing calls `unused`. */
const LANGUAGES: Record<string, { output: string; files: Record<string, string> }> = {
  "TypeScript, through a renamed re-export": {
    output: " FAIL  test/cart.test.ts > adds\nAssertionError: expected 1 to be 2\n ❯ test/cart.test.ts:3:20\n",
    files: {
      "test/cart.test.ts":
        'import { sum as add } from "../src/index.js";\nit("adds", () => {\n  expect(add()).toBe(2);\n});\n',
      "src/index.ts": 'export { total as sum } from "./money/total.js";\n',
      "src/money/total.ts":
        'import charge from "./rate";\nexport const total = () => charge();\nexport function unused() {}\n',
      "src/money/rate.ts": "export default function fee() {\n  return 1;\n}\n",
    },
  },
  "CommonJS, through the package's main file, with no frame": {
    output: "  1 failing\n\n  1) cart\n       adds two items:\n     Error: Timeout of 2000ms exceeded.\n",
    files: {
      "package.json": '{ "main": "lib/shop.js" }',
      "test/cart.js":
        'const shop = require("..");\ndescribe("cart", () => {\n  it("adds two items", () => shop());\n});\n',
      "lib/shop.js":
        "function total() { return fee(); }\nfunction fee() {}\nfunction unused() {}\nmodule.exports = total;\n",
    },
  },
  Go: {
    output: "--- FAIL: TestAdds (0.00s)\n    cart_test.go:4: wrong\nFAIL\nFAIL\texample.test/m/cart\t0.1s\n",
    files: {
      "go.mod": "module example.test/m\n",
      "cart/cart_test.go": "package cart\nfunc TestAdds(t *testing.T) {\n\tif total() != 2 {\n\t\tt.Error(1)\n\t}\n}\n",
      "cart/a.go": 'package cart\nimport "example.test/m/rate"\nfunc total() int { return rate.fee() }\n',
      "rate/b.go": "package rate\nfunc fee() int { return 1 }\nfunc unused() {}\n",
      "basket/cart_test.go": "package basket\nfunc TestOther(t *testing.T) {\n\t\n\tunused()\n}\n",
    },
  },
  "Rust, with the test in the source file": {
    output: "---- tests::adds stdout ----\nthread 'tests::adds' panicked at src/lib.rs:6:9:\n",
    files: {
      "src/lib.rs": "mod rate;\nfn total() -> u8 { rate::fee() }\nmod tests {\n    #[test]\n    fn adds() {\n" +
        "        assert_eq!(super::total(), 2);\n    }\n}\n",
      "src/rate.rs": "pub fn fee() -> u8 { 1 }\npub fn unused() {}\n",
    },
  },
  Java: {
    output: "[ERROR] adds  Time elapsed: 0 s <<< FAILURE!\n\tat shop.CartTest.adds(CartTest.java:4)\n",
    files: {
      "src/test/java/shop/CartTest.java":
        "class CartTest {\n  @Test\n  void adds() {\n    assertEquals(2, new Cart().total());\n  }\n}\n",
      "src/main/java/shop/Cart.java": "class Cart {\n  int total() { return Rate.fee(); }\n  void unused() {}\n}\n",
      "src/main/java/shop/Rate.java": "class Rate {\n  static int fee() { return 1; }\n}\n",
    },
  },
  "C#": {
    output: "  Failed Adds [1 ms]\n     at Shop.CartTests.Adds() in C:\\shop\\tests\\CartTests.cs:line 4\r\n",
    files: {
      "tests/CartTests.cs":
        "class CartTests {\n  [Fact]\n  void Adds() {\n    Assert.Equal(2, new Basket().total());\n  }\n}\n",
      "src/Basket.cs":
        "class Basket {\n  int total() { return fee(); }\n  int fee() { return 1; }\n  void unused() {}\n}\n",
    },
  },
  C: {
    output: "run: tests/run.c:3: main: Assertion `total() == 2' failed.\n",
    files: {
      "tests/run.c": '#include "cart.h"\nint main(void) {\n  assert(total() == 2);\n}\n',
      "include/cart.h": "#pragma once\n",
      "src/sum.c": "static int fee(void) { return 1; }\nint total(void) { return fee(); }\nvoid unused(void) {}\n",
    },
  },
  Ruby: {
    output: "  1) Failure:\nCartTest#test_adds [test/cart_test.rb:4]:\nExpected: 2\n",
    files: {
      "test/cart_test.rb":
        'require "shop"\nclass CartTest\n  def test_adds\n    assert_equal 2, Shop.total\n  end\nend\n',
      "lib/shop.rb":
        "module Shop\n  def self.total\n    fee\n  end\n  def self.fee\n    1\n  end\n  def unused\n  end\nend\n",
    },
  },
  PHP: {
    output: "1) CartTest::testAdds\nFailed asserting that 1 is 2.\n\n/app/tests/CartTest.php:4\n",
    files: {
      "tests/CartTest.php":
        "<?php use Shop\\Basket;\nclass CartTest {\n  function testAdds() {\n    (new Basket)->total();\n  }\n}\n",
      "src/Basket.php":
        "<?php\nclass Basket {\n  function total() { $this->fee(); }\n  function fee() {}\n  function unused() {}\n}\n",
    },
  },
  shell: {
    output: "tests/run.sh: line 2: [: 1: unary operator expected\n",
    files: {
      "tests/run.sh": '. ../cart.sh\n[ "$(total)" = 2 ]\n',
      "cart.sh": "total() {\n  fee\n}\nfee() {\n  echo 1\n}\nunused() {\n  :\n}\n",
    },
  },
};

for (const [language, { output, files }] of Object.entries(LANGUAGES)) {
  scenario(`a failing test is followed through imports and calls in ${language}`, async (scratch) => {
    scratch.write(files);
    assert.deepEqual(shown(await rank(codeOf(scratch), { output })).sort(), ["fee", "total"]);
  });
}

scenario("a compile error points to its line, and a hidden file is never a place", async (scratch) => {
  scratch.write({
    "a.ts": "function one() {}\nfunction two() {\n  return x;\n}\n",
    "private.ts": "function key() {}\n",
  });
  const output = "private.ts(1,1): error TS1: No.\n\x1b[96ma.ts\x1b[0m(3,10): error TS2304: Cannot find name 'x'.\n";
  const ranking = await rank(codeOf(scratch, (path) => path.endsWith("private.ts")), { output });
  assert.deepEqual([shown(ranking), ranking.regions[0]?.focus?.[0]], [["two"], 3]);
});

scenarioWithPython("a long test is quoted as its failing assertion and what that depends on", async (scratch) => {
  const others = Array.from({ length: 30 }, (_, i) => `        self.assertEqual(abs(${i}), ${i})\n`).join("");
  scratch.write({
    "test_a.py":
      `import unittest\nPRICES = [1, 2]\nOTHER = 3\n\nclass T(unittest.TestCase):\n    def test_sum(self):\n` +
      `        cart = []\n        spare = OTHER\n        cart.extend(PRICES)\n${others}` +
      `        self.assertEqual(\n            sum(cart), 4\n        )\n${others}`,
  });
  const output = await redOutput(scratch, "python3 -B -m unittest");
  assert.deepEqual(await failingTests(codeOf(scratch), { output }), [{
    path: "test_a.py",
    code:
      "PRICES = [1, 2]\n    ...\n    def test_sum(self):\n        cart = []\n        ...\n        cart.extend(PRICES)\n" +
      "        ...\n        self.assertEqual(\n            sum(cart), 4\n        )",
  }]);
});

scenario("of a table of cases, only the failing row is quoted", async (scratch) => {
  const rows = Array.from({ length: 40 }, (_, i) => `\t\t{"case ${i}", ${i}},\n`).join("");
  scratch.write({
    "a_test.go":
      `package a\nfunc TestRows(t *testing.T) {\n\trows := []row{\n${rows}\t}\n\tfor _, r := range rows {\n` +
      `\t\tgot := half(r.n)\n\t\tif got != r.n {\n\t\t\tt.Error("wrong")\n\t\t}\n\t}\n}\n`,
  });
  const output = "--- FAIL: TestRows (0.00s)\n    --- FAIL: TestRows/case_17 (0.00s)\n        a_test.go:48: wrong\n";
  const [quoted] = await failingTests(codeOf(scratch), { output });
  assert.deepEqual(quoted?.code.match(/case \d+/g), ["case 17"]);
  assert.match(quoted.code, /got := half\(r\.n\)\n\t\tif got != r\.n \{/);
});

/** A test that calls sixty functions alike, of which only a few can be shown. */
function writeManyCalls(scratch: Scratch): TestFailure {
  const names = Array.from({ length: 60 }, (_, i) => `step${i}`);
  const source = (name: string) => `export function ${name}(value) {\n${"  value = value * 31 + 7;\n".repeat(20)}}\n`;
  scratch.write({
    ...Object.fromEntries(names.map((name) => [`src/${name}.js`, source(name)])),
    "test/all.js": `import * as all from "../src/index.js";\nit("adds", () => {\n  check(${
      names.map((one) => `all.${one}()`)
    });\n});\n`,
  });
  return { output: "AssertionError: no\n    at Context.<anonymous> (test/all.js:3:3)\n" };
}

scenario("more is shown when the evidence is spread, and less when the request names the place", async (scratch) => {
  const failure = writeManyCalls(scratch);
  const code = codeOf(scratch);
  const unsure = shown(await rank(code, failure));
  assert.ok(unsure.length > 10 && unsure.length < 20 && !unsure.includes("step59"), unsure.join());

  const byWords = {
    ...NO_WORDS,
    regions: [{ path: "src/step59.js", lines: [1, 22] as LineRange, score: 1, reasons: [] }],
  };
  const named = shown(await rankByFailure(code, { text: "Fix `step59`.", failure, signal: code.signal }, byWords));
  assert.ok(named[0] === "step59" && named.length < 7, named.join());
});

scenario("of equal suspects, the one with uncommitted changes comes first", async (scratch) => {
  const failure = writeManyCalls(scratch);
  const code = codeOf(scratch);
  const { regions } = await rankByFailure(code, { text: "", failure, signal: code.signal }, NO_WORDS, [
    "src/step59.js",
  ]);
  assert.deepEqual([regions[0]?.path, regions[0]?.reasons.at(-1)], ["src/step59.js", "uncommitted changes"]);
});

scenario("of a very long function, the piece that only the failing test executed comes first", async (scratch) => {
  scratch.write({ "big.py": `def big(n):\n${"    n = n * 31 + 7\n".repeat(600)}` });
  const test = (passed: boolean, ...lines: LineRange[]) => ({
    test: "",
    passed,
    executed: new Map([["big.py", lines]]),
  });
  const coverage = [test(false, [2, 601]), test(true, [2, 399], [402, 601])];
  const { regions: [best] } = await rank(codeOf(scratch), { output: "", coverage });
  assert.deepEqual([best?.definition?.name, best?.focus?.slice(0, 2)], ["big", [400, 401]]);
  assert.ok(best && best.lines[1] - best.lines[0] < 30);
});

scenario("output that points nowhere still gets source to show, and no test", async (scratch) => {
  scratch.write({ "README.md": "Hello\n", "a_test.py": "x = 1\n", "empty.py": "", "main.lua": "print(1)\n" });
  const { regions, worthShowing } = await rank(codeOf(scratch), { output: "make: *** [test] Error 1\n" });
  assert.deepEqual(regions.slice(0, worthShowing).map(({ path }) => path), ["main.lua"]);
});
