// The repair search, through whole turns with real test runners.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { TestSelector } from "../../src/agent/check/coverage/select_tests.ts";
import { block, serveGuided } from "../support/guided.ts";
import { servePrefill } from "../support/prefill_model.ts";
import {
  type Driver,
  isInstalled,
  scenario as anyScenario,
  scenarioWithPython as scenario,
  type Scratch,
  until,
} from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";

const suite = (...bodies: string[]) =>
  "import unittest\nfrom calc import *\n\n\nclass T(unittest.TestCase):\n" +
  bodies.map((body, index) => `    def test_${"abcd"[index]}(self):\n        self.${body}\n`).join("\n");
const TITLE = "def title(name):\n    words = name.split()\n    return ' '.join(words)\n";
const TITLE_TEST = suite("assertEqual(title('ada king'), 'Ada King')");
const TITLE_FIX = "return ' '.join(words).title()";

function project(s: Scratch, calc: string, tests: string, check = "python3 -m unittest") {
  s.repository({ "calc.py": calc, "test_calc.py": tests, ".gitignore": "__pycache__\n" });
  s.settings({ check });
  Deno.mkdirSync(s.env.TMPDIR = s.path("../temp"));
}

const DOUBLE = "def double(n):\n    return n + 2\n";
const notices = (driver: Driver) => driver.all("notice").map(({ message }) => message).join("\n");

const without = (s: Scratch, features: string) => s.env.KOLK_WITHOUT = features;
const atLastLine = (prefill: string) => prefill.endsWith("name.split()\n   ");

for (const wire of ["openai", "ollama"] as const) {
  scenario(`${wire}: a regenerated line is tested in a copy, and the project changes once`, async (s) => {
    const saved = `\ufeff${TITLE.replaceAll("\n", "\r\n")}`;
    project(s, saved, TITLE_TEST);
    without(s, "mutations");
    const { asked } = servePrefill(s, (_, prefill) => {
      assert.equal(s.read("calc.py"), saved);
      return atLastLine(prefill) ? [` ${TITLE_FIX}`, "\n"] : [" words", " = []", "\n"];
    }, { wire });
    const { status, check, driver } = await s.turn("The tests fail");
    assert.deepEqual([status, check?.state], ["ok", "green"]);
    assert.equal(s.read("calc.py"), saved.replace("return ' '.join(words)", TITLE_FIX));
    assert.equal(driver.all("tool.finished").filter(({ changed }) => changed.includes("calc.py")).length, 1);
    assert.equal(check?.candidates, driver.all("search.progress").filter(({ candidate }) => candidate).length);
    assert.doesNotMatch(asked.find(({ prefill }) => atLastLine(prefill))!.prompt, /join\(words\)/);
    assert.deepEqual([...Deno.readDirSync(s.env.TMPDIR!)], []);
    assert.equal((await s.kolk("-r", "-p", "/undo")).code, 0);
    assert.equal(s.read("calc.py"), saved);
  });
}

scenario("a line whose likeliest statement fails is sampled again", async (s) => {
  project(s, TITLE, TITLE_TEST);
  without(s, "mutations");
  const statements = [" return name", " return name.title()"];
  const { asked } = servePrefill(s, (_, prefill) => atLastLine(prefill) ? [statements.shift() ?? "", "\n"] : undefined);
  await s.turn("The tests fail");
  assert.match(s.read("calc.py")!, /^ {4}return name\.title\(\)$/m);
  assert.deepEqual(asked.filter(({ prefill }) => atLastLine(prefill)).map(({ body }) => body.temperature), [0, 0.9]);
});

scenario("a guard that breaks another test is rejected, and another is tried", async (s) => {
  const calc = "def take(items, count):\n    return items[:count]\n";
  project(s, calc, suite("assertRaises(ValueError, take, [], -1)", "assertEqual(take([1], None), [1])"));
  without(s, "mutations");
  const conditions = [" count < 0:\n", " count and count < 0:\n"];
  servePrefill(
    s,
    (_, prefill) =>
      prefill.endsWith("    if") ? [conditions.shift() ?? "", "        raise ValueError('count')", "\n"] : undefined,
  );
  assert.equal((await s.turn("The tests fail")).status, "ok");
  assert.match(s.read("calc.py")!, /:\n {4}if count and count < 0:\n {8}raise ValueError\('count'\)\n {4}return items/);
});

scenario("without prefill, the model's reply is tried in the copy, and then mutations", async (s) => {
  project(
    s,
    "def is_adult(age):\n    return age > 18\n",
    suite("assertTrue(is_adult(18))", "assertFalse(is_adult(17))"),
  );
  serveGuided(s, [block("def is_adult(age):\n    while True:\n        pass")], ["change", "yes"]);
  const { status, driver } = await s.turn("The tests fail");
  assert.deepEqual([status, s.read("calc.py")], ["ok", "def is_adult(age):\n    return age >= 18\n"]);
  const tried = driver.all("search.progress").flatMap(({ candidate }) => candidate ?? []);
  assert.deepEqual([tried[0]!.origin, tried[0]!.result, tried.at(-1)!.origin], ["reply", "timed out", "mutation"]);
  assert.deepEqual(driver.all("notice"), []);
});

scenario("when nothing passes, the project is as it was, and kolk says where it looked", async (s) => {
  project(s, TITLE, TITLE_TEST);
  const cheat = "def title(name):\n    if name == 'ada king':\n        return 'Ada King'\n    return name";
  const exit = "def title(name):\n    import os\n    os._exit(0)";
  serveGuided(s, [block(cheat), block(exit)], ["change", "yes"]);
  const { code, stdout, stderr } = await s.prompt("The tests fail", "-P", "full-auto");
  assert.deepEqual([code, s.git("status", "--porcelain")], [1, ""]);
  assert.match(stdout, /kolk tested \d+ candidates in `title` in calc.py, and none passed\./);
  assert.match(stderr, /Check: red \(python3 -m unittest\), after testing \d+ candidates/);
});

scenario("a function that the test asserts with is never changed, though it is not in a test file", async (s) => {
  const calc = "def fails(error, action):\n    try:\n        action()\n    except error:\n        return not None\n" +
    "    return not error\n\n\ndef first(items):\n    return items[:1]\n";
  project(s, calc, suite("assertTrue(fails(IndexError, lambda: first([])))"));
  servePrefill(s, () => undefined);
  const { driver } = await s.turn("The tests fail");
  assert.equal(s.read("calc.py")!.split("def first")[0], calc.split("def first")[0]);
  assert.match(driver.all("search.progress").at(-1)!.site, /`first`/);
});

scenario("two bugs are fixed one after the other, in one edit", async (s) => {
  const calc = (a: string, b: string) =>
    `def double(n):\n    return n ${a} 2\n\n\ndef is_small(n):\n    return n ${b} 10\n`;
  project(
    s,
    calc("+", "<"),
    suite("assertEqual(double(4), 8)", "assertEqual([is_small(n) for n in (9, 10, 11)], [True, True, False])"),
  );
  servePrefill(s, () => undefined);
  const { status, driver } = await s.turn("The tests fail");
  assert.deepEqual([status, s.read("calc.py")], ["ok", calc("*", "<=")]);
  assert.equal(driver.all("tool.requested").filter(({ name }) => name === "edit").length, 1);
});

scenario("a fix for only some tests is applied only if the request names them", async (s) => {
  project(
    s,
    `${TITLE}\n\ndef double(n):\n    return n + 2\n`,
    suite("assertEqual(double(4), 8)", "assertEqual(title('a'), 'A')"),
  );
  servePrefill(s, () => undefined);
  s.write({ "test_calc.py": s.read("test_calc.py")!.replace("test_a", "test_double") });
  assert.deepEqual((await s.turn("The tests fail")).files_changed, []);
  const { status, check } = await s.turn("The test of double fails");
  assert.deepEqual([status, check?.state, s.read("calc.py")], [
    "failed",
    "red",
    `${TITLE}\n\ndef double(n):\n    return n * 2\n`,
  ]);
});

scenario("the edits of a rewrite that no test needs are dropped, and its comments stay", async (s) => {
  const calc =
    "def title(name):\n    # Any space counts.\n    words = name.split()\n    assert words\n    return ' '.join(words)\n";
  project(s, calc, TITLE_TEST);
  without(s, "mutations,lines,corrections,insertions");
  servePrefill(s, () => [" words = name.strip().split()\n    assert words\n", `    ${TITLE_FIX}\n`, "```"]);
  await s.turn("The tests fail");
  assert.equal(s.read("calc.py"), calc.replace("return ' '.join(words)", TITLE_FIX));
});

scenario("a question about failing tests starts no search", async (s) => {
  project(s, DOUBLE, suite("assertEqual(double(4), 8)"));
  const { asked } = servePrefill(s, () => undefined, { choices: ["explanation"], replies: ["It adds."] });
  const { status, result } = await s.turn("Why do the tests fail?");
  assert.deepEqual([status, result, asked, s.git("status", "--porcelain")], ["ok", "It adds.", [], ""]);
});

scenario("no candidate is run where the edit could not be approved, or is denied", async (s) => {
  project(s, DOUBLE, suite("assertEqual(double(4), 8)"));
  const { asked } = servePrefill(s, () => undefined, { replies: [block("def double(n):\n    return n * 2")] });
  assert.equal((await s.prompt("The tests fail", "--allow", "bash(python3 -m unittest)")).code, 4);
  s.settings({ check: "python3 -m unittest", security: { allowRules: ["deny write(calc.py)"] } });
  assert.equal((await s.turn("The tests fail")).status, "failed");
  assert.deepEqual([asked, s.git("status", "--porcelain")], [[], ""]);
});

scenario("the user approves the check once, and the edit once", async (s) => {
  project(s, DOUBLE, suite("assertEqual(double(4), 8)"));
  servePrefill(s, () => undefined);
  const driver = await s.open({ tier: "ask", attended: true });
  driver.session.subscribe(({ type, data }) => {
    if (type === "permission.requested") {
      driver.session.send({ type: "permission.resolve", data: { id: data.id, decision: "allow" } });
    }
  });
  assert.equal((await driver.turn("The tests fail")).status, "ok");
  assert.deepEqual(driver.all("permission.requested").map(({ tool }) => tool), ["bash", "edit"]);
});

scenario("stopping a search leaves the project as it was, and no copy", async (s) => {
  project(s, TITLE, TITLE_TEST);
  servePrefill(s, () => [" while True:\n", "        pass\n", "    x\n"]);
  const driver = await s.open();
  const ended = driver.turn("The tests fail");
  await until("a candidate", () => driver.all("search.progress").some(({ candidate }) => candidate));
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.deepEqual([(await ended).status, s.git("status", "--porcelain")], ["interrupted", ""]);
  assert.deepEqual([...Deno.readDirSync(s.env.TMPDIR!)], []);
  assert.match(notices(driver), /kolk tested \d+ candidates? in `title`/);
});

scenario("a check that runs the project's own files from anywhere gets attempts in place", async (s) => {
  project(
    s,
    "def double(n):\n    return n + 2\n",
    suite("assertEqual(double(4), 8)"),
    `cd ${s.project} && python3 -m unittest`,
  );
  // Python tells an edit by the file's size and the second of its last change.
  Deno.utimeSync(s.path("calc.py"), 1e9, 1e9);
  const { asked } = servePrefill(s, () => undefined, { replies: [block("def double(n):\n    return n * 2")] });
  const { status, check } = await s.turn("The tests fail");
  assert.deepEqual([status, check?.candidates, asked], ["ok", undefined, []]);
});

scenario("a check leaves no bytecode that could outlive the next edit", async (s) => {
  project(s, DOUBLE, suite("assertEqual(double(4), 8)"));
  s.serve([call("edit", { path: "calc.py", old: "n + 2", new: "n * 2" })]);
  assert.equal((await s.turn("Go", { tier: "full-auto" })).check?.state, "green");
  assert.throws(() => Deno.statSync(s.path("__pycache__")), Deno.errors.NotFound);
});

scenario("a test that fails in any copy does not reject the fix", async (s) => {
  const tests = suite("assertEqual(double(4), 8)", "assertTrue(__import__('os').path.exists('.git'))");
  project(s, DOUBLE, tests);
  servePrefill(s, () => undefined);
  assert.equal((await s.turn("The tests fail")).check?.state, "green");
});

scenario("only the failing test runs for a wrong candidate", async (s) => {
  const log = s.path("../runs");
  project(s, TITLE, suite("assertEqual(title('ada king'), 'Ada King')", `assertTrue(open('${log}', 'a').write('x'))`));
  servePrefill(s, () => undefined);
  const { check } = await s.turn("The tests fail");
  // As the check, traced, and after the search.
  assert.deepEqual([check!.candidates! > 2, s.read("../runs")], [true, "xxx"]);
});

scenario("a model with tools falls back on the search, but not for what it broke itself", async (s) => {
  const calc = (body: string) => `def double(n):\n    return ${body}\n`;
  project(s, calc("n + 2"), suite("assertEqual(double(4), 8)"));
  s.serve([call("write", { path: "notes.py", content: "X = 1\n" }), say("Done."), say("I cannot.")]);
  const { status, result } = await s.turn("The tests fail");
  assert.deepEqual([status, result, s.read("calc.py")], ["ok", "Changed notes.py, calc.py.", calc("n * 2")]);

  s.serve([call("edit", { path: "calc.py", old: "* 2", new: "* 30" }), say("Done."), say("It is as you asked.")]);
  assert.deepEqual([(await s.turn("Make it thirty times")).status, s.read("calc.py")], ["failed", calc("n * 30")]);
});

const ADULT = "def is_adult(age):\n    return age > 18\n";
const reproducing = (assertion: string) => (_: string, prefill: string) =>
  prefill.includes("test_reported_bug") ? [` self.${assertion}\n`, "        self.assertTrue(False)\n"] : undefined;

scenario("a described bug is reproduced first, and the test can be kept", async (s) => {
  project(s, ADULT, suite("assertFalse(is_adult(17))"));
  const replies = [block("def is_adult(age):\n    return age > 18 or age < 0")];
  servePrefill(s, reproducing("assertTrue(is_adult(18))"), { choices: ["change", "bug"], replies });
  const driver = await s.open({ attended: true });
  const ended = driver.turn("is_adult is false at exactly 18");
  const { id, question } = await driver.next("question.asked");
  assert.deepEqual([s.git("status", "--porcelain"), /assertTrue\(is_adult\(18\)\)/.test(question)], ["", true]);
  await driver.session.send({ type: "question.answer", data: { id, answer: "Keep it" } });
  const { check, files_changed } = await ended;
  assert.deepEqual([check?.state, files_changed], ["green", ["calc.py", "test_calc_regression.py"]]);
  assert.equal(s.read("calc.py"), ADULT.replace(">", ">="));
});

scenario("a reproduction that passes, or that nothing can satisfy, leaves the model's fix as it is", async (s) => {
  project(s, ADULT, suite("assertFalse(is_adult(17))"));
  const fix = "def is_adult(age):\n    return 18 <= age";
  for (const assertion of ["assertTrue(is_adult(30))", "assertEqual(is_adult(18), 'adult')"]) {
    s.write({ "calc.py": ADULT });
    servePrefill(s, reproducing(assertion), { choices: ["change", "bug"], replies: [block(fix)] });
    assert.deepEqual([(await s.turn("is_adult is false at 18")).status, s.read("calc.py")], ["ok", `${fix}\n`]);
  }
});

anyScenario("JavaScript: a fix is borrowed from the file, with linked dependencies", async (s) => {
  const source = (value: string) =>
    `const { clean } = require("clean");\nexports.key = (name, isRaw) => {\n  if (isRaw) return ${value};\n  return clean(name) + "=";\n};\n`;
  s.repository({
    "key.js": source("name"),
    "key.test.js":
      `require("node:test")("raw", () => {\n  require("assert").equal(require("./key.js").key(" a ", true), "a");\n});\n`,
    ".gitignore": "node_modules\n",
    "node_modules/clean/index.js": "exports.clean = (text) => text.trim();\n",
  });
  s.settings({ check: "node --test" });
  servePrefill(s, () => undefined);
  assert.deepEqual([(await s.turn("The tests fail")).status, s.read("key.js")], ["ok", source("clean(name)")]);
}, !isInstalled("node"));

scenario("a fix whose test takes longer to pass than to fail gets a second chance", async (s) => {
  const tests = suite("assertEqual(double(4), 8)\n        __import__('time').sleep(1.5)");
  project(s, DOUBLE, tests);
  servePrefill(s, () => undefined);
  assert.deepEqual([(await s.turn("The tests fail")).status, s.read("calc.py")], [
    "ok",
    "def double(n):\n    return n * 2\n",
  ]);
});

scenario("what the user types during a search ends it, and the next one has that hint", async (s) => {
  project(s, TITLE, TITLE_TEST);
  const driver = await (servePrefill(s, (prompt, prefill) => {
    if (prompt.includes("use title()")) return atLastLine(prefill) ? [` ${TITLE_FIX}`, "\n"] : undefined;
    driver.session.send({ type: "turn.steer", data: { prompt: "use title()" } });
  }, { replies: ["I see."] }),
    s.open());
  assert.equal((await driver.turn("The tests fail")).check?.state, "green");
});

scenario("a model with tools keeps its own answer when the search finds nothing", async (s) => {
  project(s, TITLE, TITLE_TEST);
  s.serve([call("write", { path: "notes.py", content: "X = 1\n" }), say("Done."), say("It needs a new library.")]);
  const { status, result } = await s.turn("The tests fail");
  assert.deepEqual([status, s.read("calc.py")], ["failed", TITLE]);
  assert.match(result, /^It needs a new library\.\n\nkolk tested \d+ candidates/);
});

scenario("a masked secret reaches no prompt, and stays in the file", async (s) => {
  const secret = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  const calc = (operator: string) => `def double(n):\n    token = "${secret}"\n    return n ${operator} 2\n`;
  project(s, calc("+"), suite("assertEqual(double(4), 8)"));
  const { asked } = servePrefill(s, () => [" token = None", "\n"]);
  await s.turn(`The tests fail with ${secret}`);
  assert.deepEqual([s.read("calc.py"), JSON.stringify(asked).includes(secret)], [calc("*"), false]);
});

scenario("the search works in the sandbox, and from a folder of the project", async (s) => {
  s.repository({
    "lib/calc.py": "def double(n):\n    return n + 2\n",
    "lib/test_calc.py": suite("assertEqual(double(4), 8)"),
  });
  s.settings({ check: "cd lib && python3 -B -m unittest" });
  s.cwd = s.path("lib");
  servePrefill(s, () => undefined);
  const { check } = await s.turn("The tests fail", { sandbox: Deno.build.os === "linux" });
  assert.deepEqual([check?.state, check!.candidates! > 0, s.git("status", "--porcelain")], [
    "green",
    true,
    " M lib/calc.py\n",
  ]);
});

scenario("a fix that the user saves during a search, in any file, ends the turn well", async (s) => {
  project(s, TITLE, TITLE_TEST);
  const fixes = {
    "calc.py": TITLE.replace("return ' '.join(words)", TITLE_FIX),
    "test_calc.py": TITLE_TEST.replace("Ada King", "ada king"),
  };
  for (const [path, text] of Object.entries(fixes)) {
    s.git("checkout", ".");
    servePrefill(s, () => void (s.read(path) === text || s.write({ [path]: text })));
    const { status, check, result, files_changed } = await s.turn("The tests fail");
    assert.deepEqual([status, check?.state, files_changed, s.read(path)], ["ok", "green", [], text]);
    assert.match(result, /passes now/);
  }
});

scenario("a search starts again from what the user has saved meanwhile", async (s) => {
  project(s, TITLE, TITLE_TEST);
  without(s, "mutations");
  const saved = `# Names\n${TITLE}`;
  servePrefill(s, (_, prefill) => {
    if (s.read("calc.py") !== saved) s.write({ "calc.py": saved });
    return atLastLine(prefill) ? [` ${TITLE_FIX}`, "\n"] : undefined;
  });
  const { status, driver } = await s.turn("The tests fail");
  assert.deepEqual([status, s.read("calc.py")], ["ok", saved.replace("return ' '.join(words)", TITLE_FIX)]);
  assert.match(notices(driver), /calc.py changed during the search/);
  assert.deepEqual(driver.all("tool.finished").filter(({ name, status }) => name === "edit" && status !== "ok"), []);
});

scenario("what keeps kolk from changing the faulty file is named, and the model is not blamed", async (s) => {
  project(s, DOUBLE, suite("assertEqual(double(4), 8)"));
  const failure = async (cause: RegExp, options = {}) => {
    servePrefill(s, () => undefined);
    const { status, reason, driver } = await s.turn("The tests fail", options);
    assert.equal(status, "failed");
    for (const text of [reason!, notices(driver)]) assert.match(text, cause);
    assert.doesNotMatch(reason!, /stronger/);
  };
  const check = "python3 -m unittest";
  s.settings({ check, security: { allowRules: ["deny write(calc.py)"] } });
  await failure(/calc.py, \w+ edits to it are denied/);
  s.settings({ check, security: { allowRules: [`allow bash(${check})`] } });
  await failure(/calc.py, \w+ an edit needs approval/, { tier: "ask" });
  s.write({ "calc.py": Buffer.from(`# coding: latin-1\n# Caf\xe9\n${DOUBLE}`, "latin1") });
  await failure(/calc.py, \w+ it is not UTF-8/);
});

scenario("a fix that the user refuses is reported as refused", async (s) => {
  project(s, DOUBLE, suite("assertEqual(double(4), 8)"));
  servePrefill(s, () => undefined);
  const driver = await s.open({ tier: "ask", attended: true });
  driver.session.subscribe(({ type, data }) => {
    if (type !== "permission.requested") return;
    const decision = data.tool === "edit" ? "deny" : "allow";
    driver.session.send({ type: "permission.resolve", data: { id: data.id, decision } });
  });
  assert.match((await driver.turn("The tests fail")).reason!, /still fails\. The change to calc.py was refused/);
  assert.equal(driver.all("check.started").length, 1);
});

scenario("a file that the failing test does not load gets no candidates", async (s) => {
  project(s, TITLE, TITLE_TEST);
  s.write({
    "title.js": "export function title(name) {\n  const words = name.split(' ');\n  return words.join(' ');\n}\n",
  });
  servePrefill(s, () => undefined);
  const { driver } = await s.turn("The tests of title fail, as in title.js");
  const sites = driver.all("search.progress").map(({ site }) => site).join();
  assert.deepEqual([sites.includes("calc.py"), sites.includes("title.js")], [true, false]);
});

scenario("a candidate that has the failing test skipped is no fix", async (s) => {
  project(s, `from errors import Later\n\n\n${TITLE}`, TITLE_TEST);
  s.write({ "errors.py": "from unittest import SkipTest as Later\n" });
  without(s, "mutations");
  servePrefill(s, (_, prefill) => atLastLine(prefill) ? [" raise Later(name)", "\n"] : undefined);
  const { status, files_changed, driver } = await s.turn("The tests fail");
  assert.deepEqual([status, files_changed], ["failed", []]);
  assert.ok(driver.all("search.progress").some(({ candidate }) => candidate?.code.includes("Later")));
});

anyScenario("without a check, a file that the model makes up is no fix for a bug", async (s) => {
  s.repository({ "calc.py": DOUBLE });
  const invented = block("def solve():\n    return 1", "solution.py", "python");
  serveGuided(s, [invented, invented, invented, invented], ["change", "bug"]);
  const { code } = await s.prompt("The tests fail. Fix the bug.", "-P", "full-auto");
  assert.deepEqual([code, s.git("status", "--porcelain")], [1, ""]);
  serveGuided(s, [invented], ["change", "new"]);
  assert.deepEqual((await s.turn("Add a solver")).files_changed, ["solution.py"]);
});

anyScenario("Jest and Vitest are given the failing test's file and name", async (s) => {
  const reports = {
    "jest.js": ["ages › is 18?", "  ● ages › is 18?\n\n      at Object.toBe (test/a.test.js:5:19)\n"],
    "vitest.mjs": ["test/a.test.js > ages > is 18?", " FAIL  test/a.test.js > ages > is 18?\n ❯ test/a.test.js:5:19\n"],
  };
  const selector = new TestSelector(() => ({ TMPDIR: s.root }));
  for (const [script, [name, output]] of Object.entries(reports)) {
    s.write({ [script]: "console.log(JSON.stringify(process.argv.slice(2)))" });
    Object.assign(s.env, selector.select("test", [name], { command: "npm test", output }));
    const { stdout } = await s.spawn(["node", script, "--ci"]).done;
    assert.deepEqual(JSON.parse(stdout), ["--ci", "test/a.test.js", "--testNamePattern=(?:is 18\\?)$"]);
  }
}, !isInstalled("node"));

const canConfine = Deno.build.os === "linux" && isInstalled("python3");

anyScenario("a candidate cannot change the project or the home folder", async (s) => {
  project(s, TITLE, TITLE_TEST);
  without(s, "mutations");
  const precious = [s.path("test_calc.py"), `${s.env.HOME}/notes.txt`];
  Deno.writeTextFileSync(precious[1]!, "notes");
  const statements = [...precious.map((path) => `__import__('os').remove('${path}')`), TITLE_FIX];
  servePrefill(s, (_, prefill) => atLastLine(prefill) ? [` ${statements.shift()}`, "\n"] : undefined);
  const { check, driver } = await s.turn("The tests fail");
  const tried = driver.all("search.progress").filter(({ candidate }) => candidate?.code.includes("remove("));
  assert.deepEqual([check?.state, tried.length >= 2], ["green", true]);
  assert.deepEqual(precious.map((path) => Deno.readTextFileSync(path)), [TITLE_TEST, "notes"]);
}, !canConfine);

anyScenario("tests that write outside the project get a search only if that folder is allowed", async (s) => {
  const folder = `${s.env.HOME}/results`;
  Deno.mkdirSync(folder);
  project(s, DOUBLE, suite(`assertEqual(open('${folder}/log', 'w').close() or double(4), 8)`));
  servePrefill(s, () => undefined);
  const refused = await s.turn("The tests fail");
  assert.match(notices(refused.driver), /cannot search for a fix, because the tests need files outside.*"writable"/);
  assert.equal(s.read("calc.py"), DOUBLE);
  s.settings({ sandbox: { enabled: false, writable: [folder] } });
  assert.equal((await s.turn("The tests fail")).check?.state, "green");
}, !canConfine);

scenario("a mutation that only disables a line is no fix, and does not displace the deletion", async (s) => {
  const calc =
    "def clean(record, spare):\n    spare['seen'] = True\n    record['name'] = str(record['name']).lower()\n" +
    "    return record\n";
  project(s, calc, suite("assertEqual(clean({'name': 'Ada'}, {'name': ''}), {'name': 'Ada'})"));
  servePrefill(s, () => undefined);
  const { driver } = await s.turn("The tests fail");
  const passed = driver.all("search.progress").filter(({ candidate }) => candidate?.result === "passed");
  assert.ok(passed.some(({ candidate }) => candidate!.code.startsWith("spare['name'] =")));
  assert.equal(s.read("calc.py"), calc.replace(/ +record\[.*\n/, ""));
  assert.match(notices(driver), /may only satisfy the tests, because it only removes code/);
});

scenario(
  "a change that the tests cannot tell from a constant condition is doubted, unless the model writes it",
  async (s) => {
    const calc = "def fee(kind):\n    if kind != 'member':\n        return len(kind)\n    return -len(kind)\n";
    for (const isWritten of [false, true]) {
      s.write({ "calc.py": calc, "test_calc.py": suite("assertEqual(fee('member'), 6)") });
      s.settings({ check: "python3 -m unittest" });
      servePrefill(
        s,
        (_, prefill) => isWritten && prefill.startsWith("Corrected") ? [" if kind == 'member':", "\n"] : undefined,
      );
      const { driver } = await s.turn("The tests fail. The bug is at calc.py:2");
      assert.match(s.read("calc.py")!, /if kind == 'member':/);
      assert.equal(/pass as well with that code disabled/.test(notices(driver)), !isWritten);
    }
  },
);

scenario(
  "a check of an argument is copied from another function, and adjusted to the tests that it breaks",
  async (s) => {
    const check = "    if count < 0:\n        raise ValueError('count is negative')\n";
    const calc =
      `def drop(items, count):\n${check}    return items[count:]\n\n\ndef take(items, count):\n    return items[:count]\n`;
    project(s, calc, suite("assertRaises(ValueError, take, [], -1)", "assertEqual(take([1], None), [1])"));
    servePrefill(s, () => undefined);
    await s.turn("The tests fail");
    const added = check.replace("if", "if count is not None and");
    assert.equal(s.read("calc.py"), calc.replace("    return items[:count]", `${added}$&`));
  },
);

scenario("a model's guard that is off by one is adjusted", async (s) => {
  const calc = "def take(items, count):\n    return items[:count]\n";
  project(s, calc, suite("assertRaises(ValueError, take, [], -1)", "assertEqual(take([1], 0), [])"));
  servePrefill(
    s,
    (_, prefill) =>
      prefill.endsWith("    if") ? [" count <= 0:\n", "        raise ValueError('count')", "\n"] : undefined,
  );
  await s.turn("The tests fail");
  assert.match(s.read("calc.py")!, /:\n {4}if count < 0:\n {8}raise ValueError\('count'\)\n {4}return items/);
});

scenario("the search starts at a line that the user names, and goes on if the bug is elsewhere", async (s) => {
  const calc =
    "def first(items):\n    return items[1]\n\n\ndef wrap(item):\n    label = str(item)\n    return [label]\n";
  project(s, calc, suite("assertEqual(first(wrap(1)), '1')"));
  for (const [hint, expected] of [["", 2], [" Look at calc.py:6", 6]] as const) {
    s.write({ "calc.py": calc });
    servePrefill(s, () => undefined);
    const { driver } = await s.turn(`The tests fail.${hint}`);
    assert.equal(driver.all("search.progress").find(({ candidate }) => candidate)!.candidate!.line, expected);
    assert.equal(s.read("calc.py"), calc.replace("[1]", "[0]"));
  }
});

scenario("a moved boundary is preferred to a larger change of the same line", async (s) => {
  const calc = "def is_full(count):\n    return count > 9\n";
  project(s, calc, suite("assertTrue(is_full(9))"));
  serveGuided(s, [block(calc.replace(">", "=="))], ["change", "yes"]);
  await s.turn("The tests fail");
  assert.equal(s.read("calc.py"), calc.replace(">", ">="));
});

anyScenario("Node's runner starts only the failing test's file, also in a package's folder", async (s) => {
  const test = (body: string) => `require("node:test")("adds", () => { ${body} });\n`;
  s.write({ "pkg/test/a.test.js": test("throw new Error('no');"), "pkg/test/b.test.js": test("") });
  const command = "cd pkg && node --test --test-reporter=tap";
  const { stdout } = await s.spawn(["sh", "-c", command]).done;
  assert.match(stdout, /^# tests 2$/m);
  const selector = new TestSelector(() => ({ TMPDIR: s.root }));
  Object.assign(s.env, selector.select("test", ["adds"], { command, output: stdout.replaceAll(`${s.cwd}/`, "") }));
  assert.match((await s.spawn(["sh", "-c", command]).done).stdout, /^# tests 1\n[^]*^# fail 1$/m);
}, !isInstalled("node"));

scenario("an unlikely mutation that passes is shown, and applied only if the user wants it", async (s) => {
  const calc = "def double(n):\n    size = abs(n)\n    return size + 2\n";
  const prompt = "The tests fail. The bug is at calc.py:2";
  project(s, calc, suite("assertEqual([double(4), double(5)], [8, 10])"));
  servePrefill(s, () => undefined);
  const { code, stdout } = await s.prompt(prompt, "-P", "full-auto");
  assert.deepEqual([code, s.read("calc.py")], [1, calc]);
  assert.match(
    stdout,
    /by coincidence:\n```\ncalc.py:3\n- +return size \+ 2\n\+ +return size \* 2\n```\nIt was not applied/,
  );

  const driver = await s.open({ attended: true });
  const ended = driver.turn(prompt);
  const { id } = await driver.next("question.asked");
  await driver.session.send({ type: "question.answer", data: { id, answer: "Apply it" } });
  assert.deepEqual([(await ended).check?.state, s.read("calc.py")], ["green", calc.replace("+", "*")]);
});
