import assert from "node:assert/strict";
import { coversAll, outsideRequest } from "../../src/agent/check/known_failures.ts";
import { commandLine, sameCommand } from "../../src/agent/check/project_check.ts";
import { assertAppendOnly, AUTO, type Driver, scenario, type Scratch } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";

const write = (content: string, path = "a.txt") => call("write", { path, content });
/** Counts its runs outside the project, and is green once a.txt is right. */
const CHECK = "echo >> ../runs; grep -q right a.txt || { echo wanted-$((40+2)); exit 1; }";
const runs = (s: Scratch) => s.read("../runs")?.length ?? 0;
const lastPrompt = (s: Scratch) => s.server.messages.findLast(({ role }) => role === "user").content;

function answerWith(driver: Driver, answer: string) {
  driver.session.subscribe(({ type, data }) => {
    if (type === "question.asked") driver.session.send({ type: "question.answer", data: { id: data.id, answer } });
  });
}

scenario("a red check sends the model back until it is green", async (s) => {
  s.settings({ check: CHECK });
  const server = s.serve([write("wrong"), say("All done."), write("right"), say("Mended.")]);
  const { status, result, check } = await s.turn();
  assert.deepEqual([status, result, check], ["ok", "Mended.", { state: "green", command: CHECK }]);
  assert.match(server.requests[2]!.body.messages.at(-1).content, /wanted-42/);
  assert.deepEqual(s.log.filter(({ type }) => type === "diagnostics").map(({ ok }) => ok), [false, true]);
  assertAppendOnly(server);
});

scenario("a model that never mends it is sent back three times, and the run exits 1", async (s) => {
  s.settings({ check: CHECK });
  s.serve((_, index) => index % 2 ? say("Done.") : write(`wrong ${index}`));
  const { code, stdout, stderr } = await s.prompt("Go", ...AUTO);
  assert.deepEqual([code, stdout, runs(s)], [1, "Done.\n", 4]);
  assert.match(stderr, /→ check: echo/);
  assert.match(stderr, /Changed: a.txt\nCheck: red/);
});

scenario("the check does not run again for a model that did nothing about it", async (s) => {
  s.settings({ check: CHECK });
  s.serve([write("wrong"), say("Done."), say("I cannot.")]);
  assert.deepEqual([(await s.turn()).status, runs(s), s.server.requests.length], ["failed", 1, 3]);
});

scenario("a turn that changes nothing has no check and no receipt", async (s) => {
  s.settings({ check: CHECK });
  s.serve([call("bash", { command: "true" })]);
  assert.deepEqual([(await s.turn()).check, runs(s)], [undefined, 0]);
});

scenario("the model's own green run counts, unless something came after it", async (s) => {
  s.settings({ check: CHECK });
  const own = call("bash", { command: CHECK });
  s.serve([write("right"), own]);
  assert.deepEqual([(await s.turn()).check?.state, runs(s)], ["green", 1]);
  s.serve([write("right 2"), own, write("right 3")]);
  assert.deepEqual([(await s.turn()).check?.state, runs(s)], ["green", 3]);
});

scenario("a run whose exit code a pipe hides does not count", async (s) => {
  s.settings({ check: "grep -q right a.txt" });
  s.serve([write("wrong"), call("bash", { command: "grep -q right a.txt | tail" })]);
  assert.equal((await s.turn()).check?.state, "red");
});

scenario("check: false, and the mechanism off, leave the changes unverified", async (s) => {
  s.write({ "test.sh": "echo >> ../runs" });
  s.settings({ check: false });
  s.serve([write("a")]);
  assert.equal((await s.turn()).check?.state, "unverified");
  s.settings({ check: CHECK });
  s.env.KOLK_WITHOUT = "check";
  s.serve([write("b")]);
  assert.deepEqual([(await s.turn()).check?.state, runs(s)], ["unverified", 0]);
});

scenario("a check that needs approval ends the turn with the flag that allows it", async (s) => {
  s.settings({ check: CHECK });
  s.serve([write("wrong")]);
  const { status, check, reason } = await s.turn("Go", { tier: "auto-approve" });
  assert.deepEqual([status, check?.state, runs(s)], ["needs_approval", "unverified", 0]);
  assert.match(reason!, /this run is non-interactive; allow it with -/);
});

scenario("a deny rule holds for the check", async (s) => {
  s.settings({ check: "touch ran", security: { allowRules: ["deny bash(touch *)"] } });
  s.serve([write("a")]);
  assert.deepEqual([(await s.turn()).check?.note, s.read("ran")], ["it was not allowed", null]);
});

scenario("the nearest package's tests run from its folder, wherever kolk was started", async (s) => {
  s.repository({ "test.sh": "exit 1", "it's/test.sh": "test -f a.txt", "other/b.txt": "" });
  s.cwd = s.path("other");
  s.serve([write("a", "../it's/a.txt")]);
  assert.equal((await s.turn()).check?.state, "green");
});

scenario("a detected check is asked about once, and that answer is its approval", async (s) => {
  s.write({ "test.sh": CHECK });
  s.serve([write("wrong"), say("Done."), write("right")]);
  const first = await s.open({ attended: true, tier: "auto-approve" });
  answerWith(first, "Yes, and keep it");
  assert.equal((await first.turn("Go")).check?.state, "green");
  assert.deepEqual([first.all("question.asked").length, first.all("permission.requested").length], [1, 0]);

  s.serve([write("right again")]);
  const second = await s.open({ attended: true, tier: "auto-approve" });
  assert.equal((await second.turn("Go")).check?.state, "green");
  assert.deepEqual([second.all("question.asked"), second.all("permission.requested")], [[], []]);

  s.serve([write("right, unattended")]);
  assert.equal((await s.turn("Go", { tier: "auto-approve" })).check?.state, "green");
});

scenario("a declined check stays off until /check forget", async (s) => {
  s.write({ "test.sh": CHECK });
  s.serve((_, index) => index % 2 ? say("Done.") : write(`right ${index}`));
  const driver = await s.open({ attended: true });
  answerWith(driver, "No, and do not ask again");
  await driver.turn("One");
  await driver.turn("Two");
  assert.deepEqual([driver.all("question.asked").length, runs(s)], [1, 0]);
  assert.match(JSON.stringify((await driver.command("/check")).view), /declined/);
  await driver.command("/check forget");
  await driver.turn("Three");
  assert.equal(driver.all("question.asked").length, 2);
});

scenario("a running check can be skipped, and the turn ends well", async (s) => {
  s.settings({ check: "echo begun; sleep 60" });
  s.serve([write("a")]);
  const driver = await s.open();
  const turn = driver.turn("Go");
  await driver.next("tool.output");
  await driver.session.send({ type: "check.skip", data: {} });
  const { status, check } = await turn;
  assert.deepEqual([status, check?.state, check?.note], ["ok", "unverified", "you skipped it"]);
});

scenario("a turn that is cancelled during the check is unverified", async (s) => {
  s.settings({ check: "echo begun; sleep 60" });
  s.serve([write("a")]);
  const driver = await s.open();
  const turn = driver.turn("Go");
  await driver.next("tool.output");
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.deepEqual([(await turn).status, (await turn).check?.state], ["interrupted", "unverified"]);
});

scenario("a turn that its round limit stops is still checked", async (s) => {
  s.settings({ check: CHECK, agent: { maxToolIterations: 1 } });
  s.serve([write("right"), call("list", {})]);
  const { status, check } = await s.turn();
  assert.deepEqual([status, check?.state], ["stopped", "green"]);
});

const TAP = "echo 'not ok 1 - parses dates'; grep -q right ./a.txt || echo 'not ok 2 - greets'; exit 1";

scenario("a failure that the model saw before its change is reported, not chased", async (s) => {
  s.settings({ check: TAP });
  s.write({ "a.txt": "right" });
  s.serve([call("bash", { command: TAP }), write("right too")]);
  const { status, reason } = await s.turn("Reword a.txt");
  assert.deepEqual([status, s.server.requests.length], ["failed", 3]);
  assert.match(reason!, /before this turn/);
});

scenario("an old failure is left, while a new one beside it is chased", async (s) => {
  s.settings({ check: TAP });
  s.write({ "a.txt": "right" });
  s.serve([write("wrong"), say("Done."), write("right too")]);
  await s.turn("Reword a.txt");
  assert.match(lastPrompt(s), /greets[^]*failed before, so leave them: parses dates/);
  assert.equal(s.server.requests.length, 4);
});

scenario("an edit that breaks the syntax says so, and shows the line", async (s) => {
  s.write({ "a.js": "let a = 1;\nlet b = 2;\n", "b.json": "{oops" });
  const [broken, mended, asBefore] = await s.calls([
    ["edit", { path: "a.js", old: "b = 2", new: "b = = 2" }],
    ["edit", { path: "a.js", old: "= = 2", new: "= 3" }],
    ["edit", { path: "b.json", old: "oops", new: "oh" }],
  ]);
  assert.match(broken!, /now has a syntax error at line 2: .*\n2\tlet b = = 2;/);
  assert.equal(mended, "Edited a.js at line 2.");
  assert.match(asBefore!, /As before/);
});

Deno.test("an old failure lies outside the request only if nothing points at it", () => {
  const outside = (prompt: string, changed = ["src/greet.js"]) =>
    outsideRequest(["testParseDate", "fresh"], ["testParseDate"], { prompt, changed });
  assert.deepEqual(outside("Say hello in French"), ["testParseDate"]);
  const run = { check: { directory: ".", command: "npm test", detected: true }, output: "" };
  const covers = (prompt: string) => coversAll(run, { prompt, changed: [] });
  assert.deepEqual(["Make the tests pass", "go on", "fix the unit tests"].map(covers), [true, true, true]);
  assert.deepEqual(["Add greet, with tests", "Hash the password", "Log errors"].map(covers), [false, false, false]);
  assert.deepEqual(outside("parse_date drops the year"), []);
  // "find" is a stop word for code search, but here it may be the subject.
  const old = ["test_find", "test_oauth_login"];
  assert.deepEqual(outsideRequest(old, old, { prompt: "Speed up find and OAuth", changed: [] }), []);
  assert.deepEqual(outside("Say hello", ["src/date.js"]), []);
});

Deno.test("a check's folder is quoted, and other spellings of its command count", () => {
  const check = { directory: "-a b", command: "make test", detected: true };
  assert.equal(commandLine(check, "/p", "/p"), "cd './-a b' && make test");
  assert.ok(sameCommand("npm run test 2>&1", "npm test"));
  assert.ok(!sameCommand("npm test -- one.test.js", "npm test"));
  assert.ok(!sameCommand("npm test || true", "npm test"));
});
