import assert from "node:assert/strict";
import { traceTests } from "../../src/agent/check/coverage/trace_tests.ts";
import { findWorkspace } from "../../src/platform/workspace.ts";
import type { LineRange, TestCoverage } from "../../src/context/locate/types.ts";
import { traced } from "../support/red_project.ts";
import { isInstalled, scenario, scenarioWithPython, type Scratch } from "../support/scratch.ts";

const hasPytest = isInstalled("python3") &&
  new Deno.Command("python3", { args: ["-c", "import pytest"] }).outputSync().success;

/** The words after `@` on the lines that a test executed. */
function marks(scratch: Scratch, executed: Map<string, LineRange[]> | undefined): string {
  return [...executed ?? []].flatMap(([path, ranges]) =>
    ranges.flatMap(([first, last]) => scratch.read(path)!.split("\n").slice(first - 1, last))
  ).flatMap((line) => /@(\w+)$/.exec(line)?.[1] ?? []).sort().join(" ");
}

function find(coverage: TestCoverage[] | undefined, name: string, passed: boolean): TestCoverage {
  const found = coverage?.find((one) => one.test.includes(name) && one.passed === passed);
  assert.ok(found, `${name} is not in ${coverage?.map(({ test, passed }) => `${test} ${passed}`)}`);
  return found;
}

const SIGN_PY = `def load():
    return 1  # @import


ONE = load()


def sign(n):
    if n < 0:
        return ONE  # @negative
    return ONE  # @positive


def zero():
    return 0  # @zero
`;

const UNITTEST = `import unittest
from sign import sign, zero

class SignTest(unittest.TestCase):
    def test_up(self):
        self.assertEqual(sign(2), 1)

    def test_down(self):
        self.assertEqual(zero(), 0)
        found = sign(-2)
        self.assertEqual(found, -1)
`;

function assertTellsTestsApart(scratch: Scratch, coverage: TestCoverage[] | undefined): void {
  const failed = find(coverage, "down", false);
  assert.equal(marks(scratch, failed.executed), "negative zero");
  assert.equal(marks(scratch, failed.lastStep), "negative");
  assert.equal(marks(scratch, find(coverage, "up", true).executed), "positive");
}

scenarioWithPython("unittest is traced by test and by step, without what imports execute", async (scratch) => {
  scratch.repository({ "sign.py": SIGN_PY, "test_sign.py": UNITTEST });
  assertTellsTestsApart(scratch, (await traced(scratch, "python3 -B -m unittest -f")).coverage);
});

scenarioWithPython("tracing keeps the user's PYTHONPATH and sitecustomize", async (scratch) => {
  scratch.repository({
    "site/sitecustomize.py": "import sys\nsys.path.append('src')\n",
    "src/sign.py": SIGN_PY,
    "test_sign.py": UNITTEST,
  });
  scratch.env.PYTHONPATH = scratch.path("site");
  assertTellsTestsApart(scratch, (await traced(scratch, "python3 -B -m unittest")).coverage);
});

scenarioWithPython("a command that sets PYTHONPATH itself is traced", async (scratch) => {
  scratch.repository({ "src/sign.py": SIGN_PY, "test_sign.py": UNITTEST });
  assertTellsTestsApart(scratch, (await traced(scratch, "PYTHONPATH=src python3 -B -m unittest")).coverage);
});

scenarioWithPython("each subtest is a test, and a child process counts for its test", async (scratch) => {
  scratch.repository({
    "sign.py": SIGN_PY,
    "cli.py": "import sys, sign\nprint(sign.sign(int(sys.argv[1])))\n",
    "test_sign.py": `import subprocess, sys, unittest, sign

class SignTest(unittest.TestCase):
    def test_rows(self):
        for n in (-1, 1):
            with self.subTest(n):
                self.assertEqual(sign.sign(n), n)

    def test_cli(self):
        self.assertEqual(int(subprocess.check_output([sys.executable, "-B", "cli.py", "-1"])), -1)
`,
  });
  const { coverage } = await traced(scratch, "python3 -B -m unittest");
  assert.equal(marks(scratch, find(coverage, "test_rows", false).executed), "negative");
  assert.equal(marks(scratch, find(coverage, "test_rows", true).executed), "positive");
  assert.equal(marks(scratch, find(coverage, "test_cli", false).executed), "negative");
});

scenarioWithPython("a plain Python script is one test", async (scratch) => {
  scratch.repository({
    "sign.py": SIGN_PY,
    "test.py": "import sign\nassert sign.zero() == 0\nassert sign.sign(-1) < 0\n",
  });
  const failed = find((await traced(scratch, "python3 -B test.py")).coverage, "test.py", false);
  assert.deepEqual([marks(scratch, failed.executed), marks(scratch, failed.lastStep)], ["negative zero", "negative"]);
});

scenario("pytest is traced, and in a slow suite only near the failure", async (scratch) => {
  scratch.repository({
    "src/sign.py": SIGN_PY,
    "test_sign.py": UNITTEST,
    "test_other.py": "import sign\n\ndef test_far():\n    assert sign.zero() == 0\n",
  });
  const command = "PYTHONPATH=src /usr/bin/env python3 -B -m pytest -qx -p no:cacheprovider --junitxml=out.xml";
  const { coverage } = await traced(scratch, command, 30);
  assertTellsTestsApart(scratch, coverage);
  assert.ok(!coverage?.some(({ test }) => test.includes("test_far")));
  assert.match(scratch.read("out.xml")!, /test_far/);
}, !hasPytest);

const SIGN_JS = `function load() {
  return 1; // @import
}
const ONE = load();
exports.sign = (n) => {
  if (n < 0) {
    return ONE; // @negative
  }
  return ONE; // @positive
};
exports.zero = () => 0; // @zero
`;
const REQUIRES = `const assert = require("node:assert");\nconst { sign, zero } = require("./sign.js");\n`;
const CASES = `test("up", () => assert.equal(sign(2), 1));
test("down", async () => {
  assert.equal(zero(), 0);
  const found = await sign(-2);
  assert.equal(found, -1);
});
`;

scenario("node:test is traced by test and by step, and NODE_OPTIONS is kept", async (scratch) => {
  scratch.repository({
    "sign.js": SIGN_JS,
    "setup.js": `globalThis.test = (...args) => require("node:test").test(...args);\n`,
    "sign.test.js": REQUIRES + CASES,
  });
  scratch.env.NODE_OPTIONS = "--require ./setup.js";
  assertTellsTestsApart(scratch, (await traced(scratch, "node --test")).coverage);
}, !isInstalled("node"));

scenario("a plain Node script is one test", async (scratch) => {
  scratch.repository({
    "sign.js": SIGN_JS,
    "test.js": `${REQUIRES}assert.equal(zero(), 0);\nassert.equal(sign(-1), -1);\n`,
  });
  const failed = find((await traced(scratch, "node test.js")).coverage, "test.js", false);
  assert.equal(marks(scratch, failed.lastStep), "negative");
  assert.match(marks(scratch, failed.executed), /negative zero$/);
}, !isInstalled("node"));

scenario(
  "go test is traced by subtest and across packages, and runs no test that the command leaves out",
  async (scratch) => {
    scratch.repository({
      "go.mod": "module example.test/m\n\ngo 1.20\n",
      "sign/sign.go":
        "package sign\n\nfunc Of(n int) int {\n\tif n < 0 {\n\t\treturn 1 // @negative\n\t}\n\treturn 1 // @positive\n}\n",
      "app/app_test.go": `package app

import (
	"example.test/m/sign"
	"os"
	"testing"
)

func TestLeftOut(t *testing.T) {
	if !testing.Short() {
		os.WriteFile("ran", nil, 0o600)
	}
}

func TestSign(t *testing.T) {
	for name, n := range map[string]int{"up": 1, "down (x|y) $HOME *": -1} {
		t.Run(name, func(t *testing.T) {
			if sign.Of(n) != n {
				t.Error("wrong")
			}
		})
	}
}
`,
    });
    // With a cache of its own, Go would compile its standard library first.
    const cache = new Deno.Command("go", { args: ["env", "GOCACHE"] }).outputSync().stdout;
    Object.assign(scratch.env, {
      GOCACHE: new TextDecoder().decode(cache).trim(),
      GOPROXY: "off",
      GOTOOLCHAIN: "local",
    });
    for (const flags of ["-short", "-run Sign"]) {
      const { coverage } = await traced(scratch, `go test -vet=off ${flags} ./...`);
      assert.equal(marks(scratch, find(coverage, "TestSign/down", false).executed), "negative");
      assert.equal(marks(scratch, find(coverage, "TestSign/up", true).executed), "positive");
    }
  },
  !isInstalled("go"),
);

scenario("an unknown runner is not run again, and a refused run or bad records give no coverage", async (scratch) => {
  const env = { ...scratch.env, TMPDIR: scratch.root };
  const request = { command: "make test", workspace: findWorkspace(scratch.project), env, seconds: 1 };
  const cargo = "---- adds stdout ----\nthread 'adds' panicked at src/lib.rs:3:5:\n";
  assert.equal(await traceTests({ ...request, output: cargo, run: () => assert.fail("it ran") }), undefined);

  const output = 'File "test_a.py", line 3, in test_a\nAssertionError\n';
  assert.equal(await traceTests({ ...request, output, run: () => Promise.resolve(undefined) }), undefined);

  const record = (last: unknown) => JSON.stringify({ kind: "test", id: "1", test: "a", passed: false, steps: [last] });
  const writing = (...lines: string[]) =>
    traceTests({
      ...request,
      output,
      run({ PYTHONPATH }) {
        Deno.writeTextFileSync(`${PYTHONPATH}/1.jsonl`, lines.join("\n"));
        return Promise.resolve(undefined);
      },
    });
  const own = scratch.path("a.py");
  assert.equal(
    await writing(record({ [own]: [-1] }), record({ [`${scratch.home}/b.py`]: [1] }), '{"kind":'),
    undefined,
  );
  assert.deepEqual((await writing(record({ [own]: [4, 1, 2] }), "{"))?.[0]?.executed.get("a.py"), [[1, 2], [4, 4]]);
});
