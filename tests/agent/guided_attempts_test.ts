// A guided turn whose attempts are made in the project itself, as they are when no repair search is possible.
import assert from "node:assert/strict";
import { block, serveGuided } from "../support/guided.ts";
import { scenarioWithPython as scenario, type Scratch, until } from "../support/scratch.ts";

const source = (double: string, half = "n / 2") =>
  `def double(n):\n    return ${double}\n\n\ndef half(n):\n    return ${half}\n`;
const double = (body: string) => block(`def double(n):\n    return ${body}`);
const TESTS = "import unittest\nfrom calc import double, half\n\n\nclass T(unittest.TestCase):\n" +
  "    def test_double(self):\n        self.assertEqual(double(4), 8)\n\n" +
  "    def test_half(self):\n        self.assertEqual(half(4), 2)\n";

function project(s: Scratch, calc: string) {
  s.repository({ "calc.py": calc, "test_calc.py": TESTS, ".gitignore": "__pycache__\n" });
  s.settings({ check: "python3 -m unittest" });
  s.env.KOLK_WITHOUT = "search";
}

scenario("failing tests are run first and quoted, and the model may not change them", async (s) => {
  project(s, source("n + 2"));
  const weakened = block("def test_double(self):\n    pass");
  const { told } = serveGuided(s, [weakened, `test_calc.py${weakened}`, double("n * 2")], ["change", "tests"]);
  const { check } = await s.turn("The tests fail");
  assert.deepEqual([check?.state, s.read("calc.py"), s.read("test_calc.py")], ["green", source("n * 2"), TESTS]);
  assert.match(told(0), /\ncalc.py[^]*n \+ 2[^]*must hold[^]*def test_double[^]*The bug is in `double` in calc.py\./);
  assert.doesNotMatch(told(0), /test_half/);
});

scenario("a test is changed where the model says that the request asks for it", async (s) => {
  project(s, source("n * 2"));
  const test = "def test_zero(self):\n    self.assertEqual(double(0), 0)";
  serveGuided(s, [block(test, "test_calc.py")], ["change", "tests"]);
  assert.equal((await s.turn("Ajoute un cas à test_calc.py")).check?.state, "green");
  assert.match(s.read("test_calc.py")!, /^ {4}def test_zero/m);
});

scenario("an order about the tests in other words gets the failure with its second request", async (s) => {
  project(s, source("n + 2"));
  s.write({ "other.py": "def other():\n    pass\n\n\n".repeat(400) });
  const { told } = serveGuided(s, ["どのファイルですか", double("n * 2")]);
  assert.equal((await s.turn("テストが落ちるので直して")).check?.state, "green");
  assert.match(told(1), /n \+ 2[^]*AssertionError/);
});

scenario("a failed attempt is reverted, and the next one reads the same prompt up to its order", async (s) => {
  project(s, source("n + 2"));
  // Each has the size of the original, which Python's cache would take for the same file within one second.
  const { told, main } = serveGuided(s, [double("n - 2"), double("n - 2"), double("n * 2")], ["change", "yes"]);
  const { status, driver } = await s.turn("The tests fail");
  assert.deepEqual([status, s.read("calc.py")], ["ok", source("n * 2")]);
  const upToOrder = (request: number) => told(request).split("The bug is in")[0];
  assert.deepEqual([upToOrder(1), main()[1]!.body.messages.length], [upToOrder(0), 2]);
  assert.match(told(2), /That change was tried/);
  assert.match(driver.all("notice")[0]!.message, /Reverted the change to calc.py: it fixed no test/);
});

scenario("when every attempt fails, the files are as they were, to the byte", async (s) => {
  const saved = `\ufeff${source("n + 2").replaceAll("\n", "\r\n")}`;
  project(s, saved);
  const withHelper = `${double("n + 3")}\n${block("X = 1", "lib/new/helper.py")}`;
  serveGuided(s, [withHelper, double("n + 5"), double("n + 6"), double("n + 7")], ["change", "yes"]);
  const { status, reason, files_changed } = await s.turn("The tests fail");
  assert.deepEqual([status, files_changed, s.read("calc.py")], ["failed", [], saved]);
  assert.match(reason!, /reverted 4 attempts/);
  assert.throws(() => Deno.statSync(s.path("lib")));
  assert.equal((await s.kolk("-r", "-p", "/undo")).code, 0);
  assert.equal(s.git("status", "--porcelain"), "");
});

scenario("progress is kept, and later attempts start from it", async (s) => {
  project(s, source("n + 2", "n / 4"));
  const half = (body: string) => block(`def half(n):\n    return ${body}`);
  const { told } = serveGuided(s, [double("n * 2"), half("0"), half("5"), half("7")], ["change", "yes"]);
  const { status, files_changed } = await s.turn("The tests fail");
  assert.deepEqual([status, files_changed, s.read("calc.py")], ["failed", ["calc.py"], source("n * 2", "n / 4")]);
  assert.match(told(), /test_half/);
  assert.doesNotMatch(told(), /test_double/);
});

scenario("a change that breaks green tests is reverted, and the model is told why", async (s) => {
  project(s, source("n * 2"));
  const { told } = serveGuided(s, [double("n << 2"), double("n << 1")]);
  assert.equal((await s.turn("Make double() shift")).check?.state, "green");
  assert.match(told(), /return n \* 2[^]*was reverted[^]*16 != 8/);
});

scenario("a change is kept where the tests failed in the same way before, and are not the task", async (s) => {
  project(s, source("n * 2", "0"));
  const { main } = serveGuided(s, [double("n << 1")], ["change", "no"]);
  const { check, files_changed } = await s.turn("Make double() shift");
  assert.deepEqual([s.read("calc.py"), files_changed, main().length], [source("n << 1", "0"), ["calc.py"], 1]);
  assert.match(check!.note!, /before this turn/);
});

scenario("what a command did to a file in view is reverted too", async (s) => {
  project(s, source("n * 2"));
  serveGuided(s, ["RUN rm calc.py"]);
  assert.deepEqual([(await s.turn("Simplify calc.py")).status, s.read("calc.py")], ["failed", source("n * 2")]);
});

scenario("a file that the user saves during the check is not reverted", async (s) => {
  project(s, source("n + 2"));
  s.settings({ check: "if grep -q 'n + 3' calc.py; then echo '# mine' >>calc.py; fi; python3 -m unittest" });
  serveGuided(s, [double("n + 3")], ["change", "yes"]);
  const { status, driver } = await s.turn("The tests fail");
  assert.deepEqual([status, s.read("calc.py")], ["failed", `${source("n + 3")}# mine\n`]);
  assert.match(driver.all("warning")[0]!.message, /Could not revert calc.py/);
});

scenario("a turn that leaves red tests untouched fails, unless it was a question", async (s) => {
  project(s, source("n + 2"));
  serveGuided(s, ["The test is wrong."], []);
  assert.match((await s.turn("The tests fail")).reason!, /still fails/);
  serveGuided(s, ["It adds."], ["explanation"]);
  assert.equal((await s.turn("Why do the tests fail?")).status, "ok");
});

scenario("an attempt at a fix is reverted when the turn is stopped during its check", async (s) => {
  project(s, source("n + 2"));
  serveGuided(s, [block("def double(n):\n    while True:\n        pass")]);
  const driver = await s.open();
  const ended = driver.turn("The tests fail");
  await until(
    "the attempt to be checked",
    () => s.read("calc.py")!.includes("while") && driver.all("check.started").length === 2,
  );
  await driver.session.send({ type: "turn.cancel", data: {} });
  const { status, files_changed } = await ended;
  assert.deepEqual([status, files_changed, s.read("calc.py")], ["interrupted", [], source("n + 2")]);
});
