import assert from "node:assert/strict";
import { KOLK, scenario, scenarioWithPython, type Scratch, until } from "../support/scratch.ts";
import { call, fail, say, type Script } from "../support/scripted_model.ts";
import { open as openScreen } from "../tui/support.ts";
import { endpoints, quota, run, warnings } from "./support.ts";

const BIG = { models: ["big-70b"] };
const writes = (path: string) => [call("write", { path, content: "kept" }), say(`Wrote ${path}.`)];

async function afterWork(s: Scratch, script: Script) {
  s.repository({ "a.txt": "old" });
  const { a, b, open } = endpoints(s, {
    a: { ...BIG, script: [...writes("k.txt"), say("Next.")] },
    b: { ...BIG, script },
  });
  const driver = await open("a:big-70b");
  await driver.turn("Make it");
  return { a, b, driver };
}

for (
  const [title, answer, code] of [["refused", () => fail(401, "Bad key"), 1], ["at a limit", () => quota(), 3]] as const
) {
  scenario(`a retry that is ${title} leaves the earlier turn in place`, async (s) => {
    const { a, driver } = await afterWork(s, answer);
    await driver.session.close();
    const retried = await s.kolk("-r", "-p", "/retry b:big-70b");
    assert.deepEqual([retried.code, s.read("k.txt")], [code, "kept"]);
    assert.match(retried.stderr, /The retry got no answer[^]*Restored: k.txt/);
    assert.doesNotMatch(retried.stderr, /turn is paused/);
    await s.kolk("-r", "-p", "More");
    assert.equal(a.messages.at(-2).content, "Wrote k.txt.");
    await s.kolk("-r", "-p", "/undo 2");
    assert.equal(s.read("k.txt"), null);
  });
}

scenario("a retry that is cancelled before an answer leaves the earlier turn in place", async (s) => {
  const { promise, resolve } = Promise.withResolvers<void>();
  const { b, driver } = await afterWork(s, () => promise.then(() => say("Late.")));
  const retried = driver.command("/retry b:big-70b");
  await until("the request", () => b.requests.length);
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.equal(s.read("k.txt"), "kept");
  resolve();
  await retried;
});

scenario("/retry back goes from one try to the other", async (s) => {
  const { a, driver } = await afterWork(s, writes("other.txt"));
  const files = () => [s.read("k.txt"), s.read("other.txt")];
  assert.match(await run(driver, "/retry back", "usage"), /not a retry/);
  await run(driver, "/retry b:big-70b");
  assert.deepEqual([files(), warnings(driver)], [[null, "kept"], ""]);
  for (const expected of [["kept", null], [null, "kept"], ["kept", null]]) {
    await run(driver, "/retry back");
    assert.deepEqual(files(), expected);
  }
  await driver.turn("More");
  assert.equal(a.messages.at(-2).content, "Wrote k.txt.");
  await run(driver, "/retry back", "usage");
});

scenario("a plan is tried again as a plan", async (s) => {
  const server = s.serve([say("1. Write it."), ...writes("k.txt")]);
  await s.prompt("/plan Make it", "-P", "full-auto");
  await s.kolk("-r", "-P", "full-auto", "-p", "/retry");
  assert.deepEqual(server.requests[1]!.body.messages, server.requests[0]!.body.messages);
  assert.equal(s.read("k.txt"), null);
});

scenario("what was piped in is not tried again as a command's arguments", async (s) => {
  s.write({ ".kolk/commands/greet.md": "Greet $ARGUMENTS now" });
  await s.spawn([...KOLK, ...s.flags, "-p", "/greet Jo"], "Piped").done;
  await s.kolk("-r", "-p", "/retry");
  const [first, second] = s.server.requests.map(({ body }) => body.messages);
  assert.match(second.at(-1).content, /Greet Jo now[^]*Piped/);
  assert.deepEqual(second, first);
});

scenario("a step up the ladder leaves the machine only with a yes", async (s) => {
  const { a, open } = endpoints(s, { a: BIG, loc: { models: ["mid-30b"], billing: "local" } }, {
    ladders: { mine: ["a:big-70b", "loc:mid-30b"] },
    effort: { tiers: { high: "stronger" } },
    models: { default: "loc:mid-30b" },
  });
  const alone = await open("loc:mid-30b");
  await alone.turn("Go");
  for (const line of ["/retry stronger", "/model strongest"]) {
    assert.match(await run(alone, line, "usage"), /specify a:big-70b instead of/);
  }
  assert.equal((await (await open(undefined, { effort: "high" })).turn("Go")).status, "failed");
  const driver = await open("loc:mid-30b", { attended: true });
  await driver.turn("Go");
  for (const index of [0, 1]) {
    const retried = driver.command("/retry stronger");
    const { id, options } = await driver.next("question.asked", index + 1);
    await driver.session.send({ type: "question.answer", data: { id, answer: options[index]! } });
    await retried;
    assert.equal(a.requests.length, index);
  }
});

scenarioWithPython("the full screen shows the earlier turn again, and why the retry failed", async (s) => {
  s.serve([say("First answer."), fail(401, "Bad key")]);
  const ui = await openScreen(s);
  await ui.send("Go");
  await ui.shows("First answer.");
  await ui.send("/retry");
  for (const words of ["The retry got no answer", "Bad key", "First answer."]) await ui.shows(words);
});
