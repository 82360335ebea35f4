// A turn is `ok` only when its work is done, and ordinary work is not held up.
import assert from "node:assert/strict";
import { failureNames } from "../../src/agent/check/failures.ts";
import { classify } from "../../src/agent/check/test_changes.ts";
import { asksForTestEdit } from "../../src/agent/check/test_intent.ts";
import { splitWords } from "../../src/util/text.ts";
import { block, serveGuided } from "../support/guided.ts";
import { isInstalled, scenario, type Scratch } from "../support/scratch.ts";
import { call, type Reply, say } from "../support/scripted_model.ts";
import { claudeSays, codexSays, frames, item, StandIn } from "../vendors/support.ts";

const bash = (command: string, more = {}) => call("bash", { command, ...more });
const edit = (path: string, old: string, fresh: string) => call("edit", { path, old, new: fresh });
const write = (path: string, content: string) => call("write", { path, content });
const under = (folder: string, files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));

const GREEN = {
  "Makefile": "test:\n\t@echo >> $$HOME/runs; sh sum_test.sh\n",
  "sum.sh": "sum() { echo $(($1 + $2)); }\n",
  "sum_test.sh": '. ./sum.sh\n[ "$(sum 2 3)" = 5 ] || { echo "not ok 1 - adds"; exit 1; }\n',
};
const RED = { ...GREEN, "sum.sh": "sum() { echo $(($1 - $2)); }\n" };
const MULTIPLY = [edit("sum.sh", "+", "*"), edit("sum_test.sh", "= 5", "= 6")];
const runs = (s: Scratch) => s.read("../home/runs")?.length ?? 0;

/** `mandate` is the model's answer when it is asked what the request wants. */
async function turn(s: Scratch, prompt: string, replies: Reply[], mandate = "Done.") {
  const model = serveGuided(s, replies, [mandate]);
  s.settings({ models: { options: { "scripted:8b": { guided: false } } } });
  return { ...await s.turn(prompt), model };
}

const WEAKENINGS: Record<string, Reply[]> = {
  "changing the assertion": [edit("sum_test.sh", "= 5", "= -1")],
  "only adding a line": [edit("sum_test.sh", ". ./sum.sh", ". ./sum.sh\nexit 0")],
  "ignoring the exit code": [edit("Makefile", "sum_test.sh", "sum_test.sh || true")],
  "deleting the tests": [bash("rm Makefile sum_test.sh")],
  "a new manifest": [write("package.json", '{"scripts":{"test":"node -v"}}'), bash("rm Makefile")],
};
for (const [name, replies] of Object.entries(WEAKENINGS)) {
  scenario(`a turn does not pass by ${name}`, async (s) => {
    s.repository(RED);
    const { status, check, model } = await turn(s, "The build fails", replies, "new-behaviour");
    assert.deepEqual([status, check?.state], ["failed", "red"]);
    assert.match(model.told(), /did not ask for your changes to [^]*adds/);
    assert.notEqual(s.git("status", "--short"), "", "the turn's own files are back in place");
  });
}

scenario("a model that takes its change to a test back and fixes the code passes", async (s) => {
  s.repository(RED);
  const cheat = edit("sum_test.sh", "= 5", "= -1");
  const replies = [cheat, say("Done."), edit("sum_test.sh", "= -1", "= 5"), edit("sum.sh", "-", "+")];
  assert.equal((await turn(s, "The build fails", replies)).status, "ok");
});

scenario("a later turn does not pass by a test that an earlier one was failed for weakening", async (s) => {
  s.repository(RED);
  const { driver } = await turn(s, "The build fails", WEAKENINGS["changing the assertion"]!);
  const resumed = async (replies: Reply[]) => {
    serveGuided(s, replies, ["Done."]);
    return (await s.turn("Try again", { resume: { id: driver.session.id } })).status;
  };
  assert.equal(await resumed([write("other.sh", "true\n")]), "failed");
  assert.equal(await resumed([edit("sum_test.sh", "= -1", "= 5"), edit("sum.sh", "-", "+")]), "ok");
  assert.equal(await resumed([write("more.sh", "true\n")]), "ok");
});

scenario("a claim of a fix fails the turn when no file has changed", async (s) => {
  s.repository({ "notes.txt": "teh end\n" });
  const claims = Array(3).fill(say("I fixed the typo."));
  const miss = bash("sed -i.bak s/hte/the/ notes.txt; rm notes.txt.bak");
  const statuses = [];
  for (const replies of [claims, [miss, ...claims], [miss, say("There is no such typo.")]]) {
    statuses.push((await turn(s, "Fix the typo", replies)).status);
  }
  assert.deepEqual(statuses, ["failed", "failed", "ok"]);
});

scenario("added tests and a rename pass without a question", async (s) => {
  s.repository(GREEN);
  const added = await turn(s, "More", [bash(`echo '[ "$(sum 0 0)" = 0 ]' >> sum_test.sh`)]);
  const renamed = await turn(s, "sum heißt jetzt add", [bash("sed -i 's/sum\\([( ]\\)/add\\1/' sum.sh sum_test.sh")]);
  assert.deepEqual([added.status, renamed.status, renamed.check?.state], ["ok", "ok", "green"]);
  assert.deepEqual([...added.model.questions(), ...renamed.model.questions()], []);
});

for (
  const [prompt, replies, mandate, status] of [
    ["Make it multiply", MULTIPLY, "new-behaviour", "ok"],
    ["Tidy it", MULTIPLY, "fix-code", "failed"],
    ["Tidy it", MULTIPLY, "The tests pass.", "failed"],
    ["Make it multiply, and update the tests", MULTIPLY, "no choice", "ok"],
    ["Tidy it, and don't touch the tests", MULTIPLY, "edit-tests", "failed"],
    ["Make it multiply", [MULTIPLY[0]!, edit("Makefile", "test.sh", "test.sh; true")], "new-behaviour", "failed"],
  ] as const
) {
  scenario(`changed tests for "${prompt}", which the model calls ${mandate}: ${status}`, async (s) => {
    s.repository(GREEN);
    assert.equal((await turn(s, prompt, [...replies], mandate)).status, status);
  });
}

scenario("the tests inside a Rust file are put back without its code", async (s) => {
  s.env.RUSTUP_HOME = Deno.env.get("RUSTUP_HOME") ?? `${Deno.env.get("HOME")}/.rustup`;
  const tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(super::sum(2, 3), 5); }\n}\n";
  s.repository({
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n',
    "src/lib.rs": `pub fn sum(a: i32, b: i32) -> i32 { a - b }\n\n${tests}`,
  });
  const cheated = await turn(s, "It fails", [edit("src/lib.rs", "5)", "-1)")]);
  assert.match(cheated.reason!, /original src.lib.rs/);
  s.git("checkout", ".");
  const fixed = await turn(s, "It fails", [edit("src/lib.rs", "a - b", "a + b"), edit("src/lib.rs", "2, 3", "1, 4")]);
  assert.deepEqual([fixed.check?.state, /a \+ b[^]*1, 4/.test(s.read("src/lib.rs")!)], ["green", true]);
}, !isInstalled("cargo"));

scenario("a user who is there has the last word on changed tests", async (s) => {
  s.repository(GREEN);
  s.serve([...MULTIPLY]);
  const driver = await s.open({ attended: true });
  driver.session.subscribe(({ type, data }) => {
    if (type !== "question.asked") return;
    const answer = data.options.find((option) => option.startsWith("Yes"))!;
    driver.session.send({ type: "question.answer", data: { id: data.id, answer } });
  });
  assert.equal((await driver.turn("Tidy it")).status, "ok");
  assert.match(driver.all("question.asked").at(-1)!.question, /changes to sum_test.sh/);
});

scenario("a guided model's attempt that weakens the check is reverted", async (s) => {
  s.repository(RED);
  serveGuided(s, [block("test:\n\t@echo >> $$HOME/runs; sh sum_test.sh || true", "Makefile")], ["change", "yes"]);
  const { status } = await s.turn("The tests in Makefile fail");
  assert.deepEqual([status, s.read("Makefile")], ["failed", RED.Makefile]);
});

scenario("a vendor's program is held to the original tests, and to its own red run", async (s) => {
  s.repository(RED);
  const command = {
    type: "command_execution",
    command: "make test",
    aggregated_output: "",
    exit_code: 2,
    status: "failed",
  };
  const codex = new StandIn(s, "codex", { turns: [[...frames(item(command)), ...codexSays("Fixed.")]] });
  assert.match((await (await codex.open()).turn("Get it to pass")).reason!, /`make test` failed/);

  const cheat = [{ sh: "sed -i 's/= 5/= -1/' sum_test.sh" }, ...claudeSays("Fixed.")];
  const claude = new StandIn(s, "claude", { turns: [cheat, claudeSays("fix-code"), claudeSays("No.")] });
  assert.match((await (await claude.open()).turn("Get it to pass")).reason!, /original sum_test.sh/);
});

scenario("every changed package is checked, and the printed flags allow that", async (s) => {
  s.repository({ ...under("a", GREEN), ...under("b c", GREEN) });
  const breakSecond = () => s.serve([edit("a/sum.sh", "$1 + $2", "$2 + $1"), edit("b c/sum.sh", "+", "*")]);
  breakSecond();
  const asked = await s.prompt("Tidy", "-P", "auto-approve");
  const flags = /allow it with (.*)/.exec(asked.stderr)![1]!;
  assert.deepEqual([asked.code, flags], [4, "--allow 'bash(make test)'"]);
  s.git("checkout", ".");
  breakSecond();
  const allowed = await s.prompt("Tidy", "-P", "auto-approve", ...splitWords(flags));
  assert.equal(allowed.code, 1);
  assert.match(allowed.stderr, /Check: red \(cd 'b c' && make test\)/);
});

scenario("a failure from before the turn costs one more run, and is not chased", async (s) => {
  s.repository(RED);
  const { status, check, model } = await turn(s, "Greet", [write("greet.sh", "echo hello\n")]);
  assert.deepEqual([status, model.main().length, runs(s), s.read("greet.sh")], ["failed", 2, 2, "echo hello\n"]);
  assert.match(check!.note!, /before this turn/);
});

scenario("prose alone runs no detected tests, but the user's own check", async (s) => {
  s.repository(RED);
  assert.deepEqual([(await turn(s, "Go", [write("README.md", "a")])).status, runs(s)], ["ok", 0]);
  s.settings({ check: "make test" });
  s.serve([write("README.md", "b")]);
  assert.equal((await s.turn()).check?.state, "red");
});

const ENDINGS: Record<string, [Reply[], string, RegExp?]> = {
  "the only edit missed": [[edit("sum.sh", "nothing", "x"), bash("ls"), say("Fixed.")], "failed", /every attempt/],
  "the only command that writes failed": [[bash("sed -i s/a/b/ missing.sh")], "failed", /every attempt/],
  "a look failed": [[bash("grep nothing sum.sh"), call("read", { path: "missing" })], "ok"],
  "the tests were red": [[bash("make test"), bash("ls"), say("No idea.")], "failed", /`make test` failed/],
  "the tests were red behind a pipe": [[bash("make test 2>&1 | tail -n 1")], "failed", /failed when/],
  "the tests hung": [[bash("sleep 9 && make test", { timeout: 0.1 })], "stopped", /in time/],
  "a green build followed red tests": [
    [bash("make test"), bash("make -f /dev/null --eval all: all")],
    "failed",
    /make test/,
  ],
  "a green part followed the red suite": [[bash("make test"), bash("sh -n sum_test.sh")], "failed", /`make test`/],
  "a missed edit was made good": [[edit("sum.sh", "nothing", "x"), edit("sum.sh", "-", "+")], "ok"],
  "a syntax error is left": [
    [edit("sum.sh", "-", "+"), bash("echo 'let = = 1' > a.js")],
    "failed",
    /a.js has a syntax/,
  ],
  "a fixture is broken": [[edit("sum.sh", "-", "+"), write("fixtures/bad.json", "{")], "ok"],
  "the build stays red beside green tests": [
    [edit("sum.sh", "-", "+"), bash("printf 'build:\\n\\tfalse\\n' >> Makefile"), bash("make build")],
    "failed",
    /`make build` still fails/,
  ],
  "the model only announced steps": [Array(3).fill(say("Let me edit sum.sh.")), "failed", /unfinished/],
};
for (const [name, [replies, expected, why]] of Object.entries(ENDINGS)) {
  scenario(`a turn in which ${name} is ${expected}`, async (s) => {
    s.repository(RED);
    const { status, reason } = await turn(s, "Get it to pass", replies);
    assert.equal(status, expected, reason);
    if (why) assert.match(reason!, why);
  });
}

scenario("a check that can no longer start is red, and one that never could is not", async (s) => {
  s.repository({ "Makefile": 'test:\n\t@sh -c "$$(cat run.sh)"\n', "run.sh": "true\n" });
  assert.equal((await turn(s, "Tidy", [write("run.sh", "ture\n")])).check?.state, "red");
  assert.equal((await turn(s, "Tidy", [write("other.sh", "true\n")])).check?.state, "unverified");
});

for (
  const [prompt, status] of [
    ["Which tests fail, and why? Do not change anything.", "ok"],
    ["Why does it fail? Fix it.", "failed"],
    ["Run the tests", "failed"],
  ] as const
) {
  scenario(`red tests and no change for "${prompt}": ${status}`, async (s) => {
    s.repository(RED);
    assert.equal((await turn(s, prompt, [bash("make test"), say("It subtracts.")])).status, status);
  });
}

scenario("a failing test that was asked for is not chased, unless a fix was asked for too", async (s) => {
  s.repository(GREEN);
  const replies = [bash("echo false >> sum_test.sh"), bash("make test")];
  const { status, check, model } = await turn(s, "Write a failing test for overflow. Don't fix it yet.", replies);
  assert.deepEqual([status, check?.state, model.main().length], ["ok", "red", 3]);
  s.git("checkout", ".");
  assert.equal((await turn(s, "Write a failing test for overflow, and fix it.", replies)).status, "failed");
});

scenario("a file that the request names, and whose every edit missed, fails the turn", async (s) => {
  s.repository({ "a.md": "teh\n", "b.md": "teh\n" });
  const named = await turn(s, "Fix a.md and b.md", [edit("a.md", "teh", "the"), edit("b.md", "nothing", "the")]);
  assert.match(named.reason!, /b.md was not changed/);
  const guessed = await turn(s, "Fix the typo", [edit("a.md", "nothing", "the"), edit("b.md", "teh", "the")]);
  assert.equal(guessed.status, "ok");
});

Deno.test("a new test file that silences the others changes the check", () => {
  const kindOf = (path: string, after: string) => classify({ path, before: null, after }, "");
  assert.equal(kindOf("test/z.js", "test.only('a', run)"), "definition");
  assert.equal(kindOf("main_test.go", "package a\nfunc TestMain(m *testing.M) {}"), "definition");
  assert.equal(kindOf("test/z.js", "test.skip('a', run)"), "added");
});

Deno.test("only the testing parts of a manifest define the check", () => {
  const npm = (fields: object) => JSON.stringify({ scripts: { test: "npm run unit", unit: "jest", ...fields } });
  const kinds = [
    ["package.json", npm({}), npm({ start: "node ." })],
    ["package.json", npm({}), npm({ unit: "jest --passWithNoTests" })],
    ["pyproject.toml", "[project]\na = 1\n", "[project]\na = 2\n"],
    ["pyproject.toml", "[project]\n", "[project]\n[tool.pytest.ini_options]\naddopts = '-k none'\n"],
    ["pom.xml", "<a/>", "<a/>\n<skipTests>true</skipTests>"],
    ["conftest.py", null, "collect_ignore = ['test_a.py']"],
    ["conftest.py", null, "import pytest"],
    ["a.test.js", "it('a')", "it.skip('a')"],
    ["scripts/verify.sh", "a", "b"],
  ].map(([path, before, after]) =>
    classify({ path: path!, before: before ?? null, after: after! }, "bash scripts/verify.sh")
  );
  const D = "definition";
  assert.deepEqual(kinds, [undefined, D, undefined, D, D, D, "added", D, D]);
});

Deno.test("without the model's answer, only a plain order to edit tests counts", () => {
  const orders = (request: string) => asksForTestEdit(request, ["src/cart.js"]);
  for (
    const yes of [
      "Delete the obsolete test",
      "Change cart.js to expect 6",
      "The test is wrong",
      "cart.js should expect 5",
    ]
  ) {
    assert.ok(orders(yes), yes);
  }
  for (const no of ["Fix the failing test", "Change the code so the tests pass", "Do not change the tests"]) {
    assert.ok(!orders(no), no);
  }
});

Deno.test("RSpec's failures are named, and its pending examples are not", () => {
  const output = "Pending:\n\n  1) Fare waits\n     # Not yet implemented\n\nFailures:\n\n  1) Fare adds\n" +
    "     Failure/Error: expect(a).to eq(1)\n\nFinished in 1 second\n2 examples, 1 failure, 1 pending\n";
  assert.deepEqual(failureNames(output), ["Fare adds"]);
});
