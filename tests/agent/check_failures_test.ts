import assert from "node:assert/strict";
import * as fc from "fast-check";
import { failingPart, failureNames, isMissingRunner } from "../../src/agent/check/failures.ts";
import { byteLength } from "../../src/util/text.ts";

const run = (name: string) => Deno.readTextFileSync(new URL(`red_runs/${name}.txt`, import.meta.url));

/** Real output of each tool: how many failures it holds, and what a model must be told. */
const RUNS: Record<string, [number, ...string[]]> = {
  node_tap: [4, "FAIL adds", "-1 !== 5", "sum.test.js:3", "SyntaxError", "sum.js:2"],
  node_spec: [4, "FAIL adds", "-1 !== 5", "sum.test.js:3", "SyntaxError", "sum.js:2"],
  node_plain: [1, "-1 == 5", "plain.js:1"],
  jest: [2, "FAIL group › throws", "Expected: 5", "Received: -1", "sum.test.js:3"],
  vitest: [2, "expected -1 to be 5", "sum.js:2"],
  mocha: [2, "FAIL group throws", "-1 !== 5", "m.js:3"],
  deno: [1, "FAIL adds", "-1 !== 5", "sum_test.ts:3"],
  pytest: [2, "test_adds", "-1 != 5", "calc.py:4"],
  pytest_short: [2, "self.assertEqual(add(2, 3), 5)", "-1 != 5", "calc.py:4"],
  unittest: [2, "test_adds", "-1 != 5", "KeyError"],
  python_plain: [1, "assert add(2, 3) == 5", "line 2", "bad sum"],
  go: [2, "calc_test.go:4: got -1, want 5", "index out of range", "calc_test.go:5"],
  cargo: [1, "src/lib.rs:3", "left: -1"],
  rustc: [1, "cannot find value `c`", "src/lib.rs:1"],
  tsc: [1, "a.ts(1,14)", "TS2322"],
  gcc: [1, "main.c:3:10", "return total"],
};

for (const [name, [count, ...facts]] of Object.entries(RUNS)) {
  Deno.test(`a red run of ${name} is cut down to its failures`, () => {
    const output = run(name);
    const part = failingPart(output, 1500);
    for (const fact of facts) assert.ok(part.includes(fact), `${fact} is not in:\n${part}`);
    assert.doesNotMatch(part, /passes|node:internal|node_modules|duration|\dms|testing\.go|\/rustc\/|\[\d+m/);
    assert.equal(failingPart(output.replaceAll("\n", "\r\n"), 1500), part);
    assert.equal(failureNames(output).length, count);
    assert.equal(isMissingRunner(output), false);
    const moved = output.replace(/(\.(?:js|ts|py|go|rs|c)(?::|\(|", line ))(\d)/g, "$17$2").replace(
      /(\d) ?ms/g,
      "$19ms",
    );
    assert.deepEqual(failureNames(moved), failureNames(output));
  });
}

Deno.test("failingPart keeps to its limit", async () => {
  const output = fc.oneof(
    fc.constantFrom(...Object.keys(RUNS)).map(run),
    fc.string({ unit: "grapheme", size: "large" }),
  );
  await fc.assert(fc.property(output, fc.nat(900), (text, limit) => byteLength(failingPart(text, limit)) <= limit));
});

Deno.test("many failures are counted, and an unknown format gives its head and tail", () => {
  const lines = (make: (index: number) => string) => Array.from({ length: 100 }, (_, index) => make(index)).join("\n");
  assert.match(failingPart(lines((index) => `not ok ${index} - t${index}`), 1000), /^FAIL t0\n.*t4\n… and 95 more$/s);
  assert.match(failingPart(lines((index) => `step ${index}`), 100), /^step 0\n.*\n…\n.*step 99$/s);
  assert.deepEqual(failureNames("something went wrong"), []);
  assert.deepEqual(failureNames("not ok 1 - a\n  why\nnot ok 2 - a\n  other\nnot ok 3 - b # TODO"), ["a", "a (2)"]);
});

Deno.test("isMissingRunner tells a missing runner from wrong code", () => {
  const missing = [
    "> a@1.0.0 test\n> jest\n\nsh: 1: jest: not found",
    "/bin/bash: line 1: cargo: command not found",
    "/usr/bin/python3: No module named pytest",
    "no tests ran in 0.01s",
    "Ran 0 tests in 0.000s\n\nNO TESTS RAN",
    "make: gcc: No such file or directory",
  ];
  const wrong = [
    "ModuleNotFoundError: No module named 'calc'",
    "./greet.sh: line 3: ech: command not found",
    "not ok 1 - runs\nsh: 1: tool: not found",
    "Error: user not found",
  ];
  assert.deepEqual([...missing, ...wrong].filter(isMissingRunner), missing);
});

Deno.test("hostile output takes no long time", () => {
  const started = performance.now();
  for (
    const piece of [
      " ",
      "_ ",
      "\x1b]",
      "(",
      "a:1",
      "\n",
      "not ok 1 - a\n",
      `  at ${"(a".repeat(140)}\n`,
      `${" ".repeat(290)}x\n`,
    ]
  ) {
    const output = `E  x\n ERRORS\n${piece.repeat(100_000 / piece.length)}x`;
    failingPart(output, 2000);
    failureNames(output);
  }
  assert.ok(performance.now() - started < 15_000);
});
