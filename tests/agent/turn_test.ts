import assert from "node:assert/strict";
import { checkSafeguards } from "../../src/safety/safeguards.ts";
import { assertAppendOnly, scenario, until } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";

const COUNT = call("bash", { command: "echo x >> count; wc -l < count" });
const REPEAT = call("bash", { command: "echo x >> count" });
const roles = (messages: { role: string }[]) => messages.map(({ role }) => role).join(" ");

for (const wire of ["openai", "ollama"] as const) {
  scenario(`the prompt is small, only grows, and nothing else is sent (${wire})`, async (s) => {
    s.write({ "a": "one\n" });
    const server = s.serve([
      call("read", { path: "a" }),
      call("edit", { path: "a", old: "one", new: "two" }),
      say("Changed."),
    ], { wire });
    const { result, files_changed, usage } = await s.turn("Change it");
    await s.turn("Thanks", { resume: "latest", tier: "ask", effort: "high" });
    assert.deepEqual([result, files_changed, usage.output_tokens, server.requests.length], ["Changed.", ["a"], 21, 4]);
    assert.ok(server.requests[0]!.bytes <= 4000, `${server.requests[0]!.bytes} bytes`);
    assert.match(server.messages[0].content, /fetch.*ask.*job.*sessions/);
    assertAppendOnly(server);
  });
}

scenario("chat mode offers no tools and runs none", async (s) => {
  const server = s.serve([call("write", { path: "a", content: "a" }), {
    text: "Here.",
    ...call("write", { path: "a", content: "a" }),
  }]);
  const { result } = await s.turn("Hi", { mode: "chat" });
  assert.deepEqual([result, server.requests[0]!.body.tools, s.read("a")], ["Here.", undefined, null]);
});

scenario("effort sets the round limit and picks from the tier map", async (s) => {
  s.settings({ effort: { tiers: { low: "small" } }, models: { default: "usual" } });
  const server = s.serve((_, index) => call("read", { path: `file${index}` }));
  const { status, reason, driver } = await s.turn("Go", { effort: "low", model: undefined });
  assert.deepEqual([status, driver.all("tool.finished").length, server.requests[0]!.body.model], [
    "stopped",
    12,
    "small",
  ]);
  assert.match(reason!, /12 tool rounds/);
  server.script = [];
  await s.turn("Continue", { resume: "latest", effort: "high", model: undefined });
  assert.equal(server.requests.at(-1)!.body.model, "usual");
  assert.match(server.results.at(-1)!, /^Not run/);
});

scenario("a turn may answer after its last round", async (s) => {
  s.settings({ agent: { maxToolIterations: 2 } });
  s.serve([COUNT, COUNT, say("Two.")]);
  assert.equal((await s.turn()).result, "Two.");
});

scenario("a loop is pointed out to the model, then stopped and named", async (s) => {
  const server = s.serve(() => REPEAT);
  const { status, reason } = await s.turn();
  assert.deepEqual([status, s.read("count"), s.log.at(-1).reason], ["stopped", "x\nx\n", "loop_guard"]);
  assert.match(reason!, /bash echo x >> count/);
  assert.deepEqual(server.results.map((result) => result.includes("something different")), [false, true]);
});

scenario("a user who is present is asked about a loop and about the round limit", async (s) => {
  s.settings({ agent: { maxToolIterations: 3 } });
  s.serve(() => REPEAT);
  const driver = await s.open({ attended: true });
  const turn = driver.turn("Go");
  for (const [index, answer] of ["Run it again", "Continue", null].entries()) {
    const { id } = await driver.next("question.asked", index + 1);
    await driver.session.send({ type: "question.answer", data: { id, answer } });
  }
  assert.deepEqual([(await turn).status, s.read("count")], ["stopped", "x\n".repeat(4)]);
});

scenario("--max-cost stops before the next request", async (s) => {
  const server = s.serve(() => ({ ...COUNT, cost: 0.04 }));
  const { status, usage } = await s.turn("Go", { maxCost: 0.1 });
  assert.deepEqual([status, usage.cost_usd, server.requests.length], ["stopped", 0.12, 3]);
});

scenario("a cut-off answer does not pass for a whole one", async (s) => {
  s.serve([{ text: "It goes", finish: "length" }]);
  const { status, result } = await s.turn();
  assert.deepEqual([status, result], ["stopped", "It goes"]);
});

scenario("the results of one round together fit what the window has left", async (s) => {
  s.write({ "big": "a line of ordinary text\n".repeat(2000) });
  const server = s.serve([{
    calls: [1, 2, 3, 4, 5, 6].map((offset) => ({ name: "read", args: { path: "big", offset } })),
  }], { window: 8192 });
  await s.turn();
  assert.ok(server.results.every((result) => /read with offset/.test(result)) && server.requests[1]!.bytes < 8192 * 3);
});

scenario("half of a character never enters the history", async (s) => {
  const server = s.serve([call("write", { path: "a", content: "x\ud83d" })]);
  await s.turn();
  assert.deepEqual([s.read("a"), /ud83d/.test(JSON.stringify(server.messages))], [null, false]);
});

scenario("cancelling gives every call a result, and the roles stay in order", async (s) => {
  const server = s.serve([{
    calls: [{ name: "bash", args: { command: "echo begun | tee begun; sleep 60" } }, {
      name: "write",
      args: { path: "a", content: "a" },
    }],
  }]);
  const driver = await s.open();
  const turn = driver.turn("Go");
  await until("the command", () => s.read("begun"));
  await assert.rejects(driver.session.send({ type: "turn.start", data: { prompt: "Another" } }), /turn is running/);
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.equal((await turn).status, "interrupted");
  await driver.turn("Continue");
  assert.deepEqual([roles(server.messages), s.read("a")], ["system user assistant tool tool assistant user", null]);
  assert.match(server.results.join("\n"), /^begun\n\[Interrupted.*\nNot run/);
  assertAppendOnly(server);
});

scenario("cancelling at an approval runs nothing and settles the request", async (s) => {
  s.serve([call("write", { path: "a", content: "a" })]);
  const driver = await s.open({ tier: "ask", attended: true });
  const turn = driver.turn("Go");
  const { id } = await driver.next("permission.requested");
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.deepEqual([(await turn).status, s.read("a"), driver.all("permission.resolved")], ["interrupted", null, [{
    id,
    decision: "deny",
  }]]);
});

scenario("steering is appended after the round's results, or after an answer", async (s) => {
  const steer = (prompt: string) => driver.session.send({ type: "turn.steer", data: { prompt } });
  const server = s.serve(async (_, index) => {
    if (index < 2) await steer(`Note ${index}`);
    return [call("list", {}), say("First."), say("Second.")][index];
  });
  const driver = await s.open();
  assert.equal((await driver.turn("Go")).result, "Second.");
  assert.equal(roles(server.messages), "system user assistant tool assistant user assistant user");
  assert.deepEqual([server.messages[5].content, server.messages[7].content], ["Note 0", "Note 1"]);
  assertAppendOnly(server);
});

Deno.test("what the runner cannot enforce is refused or announced, never dropped", () => {
  const runner = { name: "it", enforces: new Set(["floor"] as const) };
  for (const wanted of ["sandbox", "plan", "rules"] as const) {
    assert.throws(() => checkSafeguards(runner, [wanted]), /Nothing was run/);
  }
  assert.equal(checkSafeguards(runner, ["floor", "hooks"]), "Not enforced by it: hooks.");
});
