import assert from "node:assert/strict";
import { assertAppendOnly, type Driver, freePort, scenario, until } from "../support/scratch.ts";
import { call, fail, say } from "../support/scripted_model.ts";
import { endpoints, HOUR, quota, run } from "./support.ts";

const SONNET = { models: ["claude-sonnet-5"] };
const lastEnd = (driver: Driver) => driver.all("turn.finished").at(-1)!;

scenario("a turn is kept with its work, goes on in a later run, is checked, and is undone as one", async (s) => {
  s.repository({ "a.txt": "old" });
  const script = [call("write", { path: "a.txt", content: "new" }), quota(), say("Done.")];
  const { a, open } = endpoints(s, { a: { ...SONNET, script } }, { check: "grep -q new a.txt" });
  const first = await open("a:claude-sonnet-5", { effort: "high" });
  const { status, reason } = await first.turn("Change it");
  assert.equal(status, "stopped");
  assert.match(
    reason!,
    /a:claude-sonnet-5 was stopped by the account's quota\. The limit resets at (\w{3} \d\d )?\d\d:\d\d[^]*kolk -s \w+ -p \/resume/,
  );
  assert.deepEqual(first.all("provider.limit").map(({ kind, resets_at }) => [kind, resets_at]), [[
    "quota",
    "2027-01-05T14:00:00.000Z",
  ]]);
  await first.session.close();

  const second = await open(undefined, { resume: "latest", effort: "low" });
  await run(second, "/resume");
  assert.deepEqual([lastEnd(second).result, lastEnd(second).check?.state], ["Done.", "green"]);
  assert.deepEqual(second.all("turn.started").map(({ effort, continued }) => [effort, continued]), [["high", true]]);
  assert.deepEqual(a.requests[2]!.body, a.requests[1]!.body);
  assertAppendOnly(a);
  assert.match(await run(second, "/resume", "usage"), /No turn is waiting/);
  await run(second, "/undo");
  assert.equal(s.read("a.txt"), "old");
  assert.match(await run(second, "/undo"), /no turn to undo/);
});

scenario("an open session waits without asking the model, and goes on by itself", async (s) => {
  const { a, clock, open } = endpoints(s, { a: { ...SONNET, script: [quota(), quota(), say("Back.")] } });
  const driver = await open("a:claude-sonnet-5", { interactive: true });
  assert.match((await driver.turn("Go")).reason!, /will resume automatically then/);
  assert.deepEqual([driver.all("session.status").at(-1)!.paused, driver.all("session.status").at(-1)!.cools_until], [
    true,
    "2027-01-05T14:00:01.000Z",
  ]);
  await clock.pass(HOUR);
  await clock.pass(HOUR / 2);
  assert.equal(a.requests.length, 1);
  await clock.pass(HOUR);
  assert.equal((await driver.next("turn.finished", 2)).status, "stopped");
  await clock.pass(3 * HOUR);
  assert.equal((await driver.next("turn.finished", 3)).result, "Back.");
  assert.deepEqual(a.messages.slice(1), [{ role: "user", content: "Go" }]);
  assert.deepEqual([driver.all("session.status").at(-1)!.paused, clock.isAwaited], [undefined, false]);
});

scenario("a server that stops answering is a limit, and the lift is confirmed without a model", async (s) => {
  let isDown = false;
  const { a, clock, open } = endpoints(s, { a: SONNET });
  const driver = await open("a:claude-sonnet-5", { lasting: true });
  await driver.turn("One");
  a.script = () => isDown ? fail(503, "busy") : say("Back.");
  a.options.routes!["/v1/models"] = a.options.routes!["/api/version"] = () => isDown ? fail(503, "busy") : { data: [] };
  isDown = true;
  await driver.turn("Two");
  const [requests, lookups] = [a.requests.length, a.lookups.length];
  await clock.pass(HOUR);
  await until("a look", () => a.lookups.length > lookups && clock.isAwaited);
  assert.equal(a.requests.length, requests);
  isDown = false;
  await clock.pass(HOUR);
  assert.equal((await driver.next("turn.finished", 3)).result, "Back.");

  a.stop();
  assert.equal((await driver.turn("Three")).status, "stopped");
  assert.deepEqual(driver.all("provider.limit").map(({ kind }) => kind), ["capacity", "unreachable"]);
});

scenario("a server that has never answered is a failure, and no limit", async (s) => {
  const { code, stdout } = await s.kolk(
    "--base-url",
    `127.0.0.1:${freePort()}`,
    "-m",
    "x",
    "-p",
    "Hi",
    "--output-format",
    "stream-json",
  );
  assert.deepEqual([code, stdout.includes("provider.limit")], [1, false]);
});

scenario("with resume set to manual, nothing waits for the clock", async (s) => {
  const { clock, open } = endpoints(s, { a: { ...SONNET, script: [quota()] } }, { continuity: { resume: "Manual" } });
  const driver = await open("a:claude-sonnet-5", { lasting: true });
  assert.match((await driver.turn("Go")).reason!, /The turn is paused: \/resume resumes it/);
  await run(driver, "/doctor");
  assert.equal(clock.isAwaited, false);
  await run(driver, "/resume");
  assert.equal(lastEnd(driver).status, "ok");
});

for (const line of ["Something else", "/undo"]) {
  scenario(`"${line}" ends a pause`, async (s) => {
    const { a, clock, open } = endpoints(s, { a: { ...SONNET, script: [quota()] } });
    const driver = await open("a:claude-sonnet-5", { lasting: true });
    await driver.turn("Go");
    await until("the wait", () => clock.isAwaited);
    await driver.session.send({ type: "turn.start", data: { prompt: line } });
    const requests = a.requests.length;
    clock.skip(3 * HOUR);
    assert.match(await run(driver, "/continue", "usage"), /No turn is waiting/);
    await run(driver, "/doctor");
    assert.equal(a.requests.length, requests);
  });
}

scenario("another session sees a cooldown until it lifts, or the model answers", async (s) => {
  const { clock, open } = endpoints(s, { a: { ...SONNET, script: [quota(), quota()] } });
  const [one, other] = [await open("a:claude-sonnet-5"), await open("a:claude-sonnet-5", { interactive: true })];
  await one.turn("Go");
  assert.match(await run(other, "/doctor"), /cooling \| all models at http.*: quota, until (\w{3} \d\d )?\d\d:\d\d/);
  assert.ok(other.all("session.status").at(-1)!.cools_until);
  clock.skip(3 * HOUR);
  assert.doesNotMatch(await run(other, "/doctor"), /cooling/);
  await one.turn("Again");
  await other.turn("And here");
  assert.doesNotMatch(await run(other, "/doctor"), /cooling/);
});

scenario("a budget and a refusal keep the turn, and neither cools nor moves it", async (s) => {
  const script = [{ ...call("list", {}), cost: 2 }, fail(403, "Your input was flagged"), say("Done.")];
  const auto = { continuity: { mode: "on", select: "auto" } };
  const { b, clock, open } = endpoints(s, { a: { ...SONNET, script }, b: SONNET }, auto);
  const first = await open("a:claude-sonnet-5", { maxCost: 1, lasting: true });
  assert.match((await first.turn("Go")).reason!, /--max-cost/);
  await first.session.close();
  const second = await open(undefined, { resume: "latest", lasting: true });
  await run(second, "/resume");
  assert.match(lastEnd(second).reason!, /stopped by a refusal[^]*1\. b:claude-sonnet-5/);
  assert.doesNotMatch(await run(second, "/doctor"), /cooling/);
  assert.deepEqual([b.requests.length, clock.isAwaited], [0, false]);
  assert.deepEqual([first, second].map((driver) => driver.all("provider.limit").map(({ kind }) => kind)), [["budget"], [
    "refusal",
  ]]);
});
