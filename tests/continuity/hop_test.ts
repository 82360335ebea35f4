import assert from "node:assert/strict";
import { type Driver, scenario } from "../support/scratch.ts";
import { call, fail, say } from "../support/scripted_model.ts";
import { endpoints, full, HOUR, quota, run, warnings } from "./support.ts";

const SONNET = { models: ["claude-sonnet-5"] };
const SPENT = { ...SONNET, script: () => quota() };
const HOME = "a:claude-sonnet-5";
const AUTO = { continuity: { mode: "on", select: "auto" } };
const lastEnd = (driver: Driver) => driver.all("turn.finished").at(-1)!;
const hops = (driver: Driver) => driver.all("provider.switched").map(({ to }) => to);

/** Answers each question with the option that has these words. */
function answering(driver: Driver, words: string) {
  driver.session.subscribe(({ type, data }) => {
    if (type !== "question.asked") return;
    const answer = data.options.find((option) => option.includes(words))!;
    driver.session.send({ type: "question.answer", data: { id: data.id, answer } });
  });
}

scenario("by default nothing switches, and one block tells of the choices", async (s) => {
  const { b, c, open } = endpoints(s, {
    a: SPENT,
    b: { models: ["gpt-6", "gpt-6-mini"] },
    c: { models: ["big-480b"], billing: "free" },
    d: { models: ["tiny-8b"] },
  });
  const rater = await open("b:gpt-6");
  await rater.turn("Hi");
  await run(rater, "/rate 5");
  const { reason } = await (await open(HOME)).turn("Go");
  assert.match(
    reason!,
    /\/continue[^\n]*\n {2}1\. b:gpt-6 \(paid, rated 5\.0\)\n {2}2\. b:gpt-6-mini \(paid\)\nSkipped:/,
  );
  assert.match(reason!, /c:big-480b: free, and not in continuity.preferred/);
  assert.match(reason!, /d:tiny-8b: 3 rungs away/);
  assert.deepEqual([b.requests.length, c.requests.length], [1, 0]);
});

scenario("/continue skips what is cooling, sets aside what fails, and stores nothing", async (s) => {
  const { a, b, e, clock, open } = endpoints(s, {
    e: { ...SONNET, billing: "free" },
    a: { ...SONNET, script: [call("list", {}), quota(), say("Home."), say("Home.")] },
    b: SPENT,
    c: { ...SONNET, script: () => fail(401, "Bad key") },
  }, { continuity: { preferred: "e:*" } });
  const driver = await open(HOME);
  await driver.turn("Code word marmalade");
  await (await open("b:claude-sonnet-5")).turn("Another session");
  await run(driver, "/continue");
  assert.deepEqual([hops(driver), lastEnd(driver).result, b.requests.length], [
    ["c:claude-sonnet-5", "e:claude-sonnet-5"],
    "From e.",
    1,
  ]);
  assert.match(warnings(driver), /c:claude-sonnet-5 was skipped: .*401/);
  assert.deepEqual(e.messages, a.messages);
  assert.equal((await driver.turn("While it cools")).result, "From e.");
  clock.skip(3 * HOUR);
  assert.equal((await driver.turn("After it")).result, "Home.");
  assert.doesNotMatch(s.read("../home/.kolk/settings.json")!, /default/);
});

scenario("/continue with a number takes that one, and the next run is at home again", async (s) => {
  const { open } = endpoints(s, { a: { ...SONNET, script: [quota(), say("Home.")] }, b: SONNET, c: SONNET });
  const driver = await open(HOME);
  await driver.turn("Go");
  assert.match(await run(driver, "/continue 3", "usage"), /1 for b:claude-sonnet-5, 2 for c:/);
  await run(driver, "/continue 2");
  assert.equal(lastEnd(driver).result, "From c.");
  await driver.session.close();
  assert.equal((await (await open(undefined, { resume: "latest" })).turn("Next")).result, "Home.");
});

scenario("where no hop takes the turn, it stays kept", async (s) => {
  const { open } = endpoints(s, { a: { ...SONNET, script: [quota(), say("Home.")] }, b: SPENT }, AUTO);
  const driver = await open(HOME);
  assert.match(
    (await driver.turn("Go")).reason!,
    /^a:claude-sonnet-5 was stopped[^]*b:claude-sonnet-5: on cooldown until/,
  );
  await run(driver, "/resume");
  assert.equal(lastEnd(driver).result, "Home.");
});

scenario("automatic switching goes on in the same turn, and never to a free model that is not listed", async (s) => {
  const { c, open } = endpoints(s, {
    a: SPENT,
    c: { ...SONNET, billing: "free" },
    b: { ...SONNET, script: [say("From b."), quota()] },
  }, AUTO);
  const driver = await open(HOME);
  assert.deepEqual([(await driver.turn("Go")).result, driver.all("turn.started").length], ["From b.", 1]);
  assert.deepEqual(driver.all("provider.switched").map(({ cause: _, ...rest }) => rest), [{
    from: HOME,
    to: "b:claude-sonnet-5",
    billing: "paid",
  }]);
  assert.deepEqual([(await driver.turn("More")).status, c.requests.length], ["stopped", 0]);
});

for (const [words, result] of [["c:", "From c."], ["Pause", ""], ["b:", ""]]) {
  scenario(`with select ask, a switch is one question ("${words}")`, async (s) => {
    const { open } = endpoints(s, { a: SPENT, b: SPENT, c: SONNET, d: SONNET }, { continuity: { mode: true } });
    const driver = await open(HOME, { attended: true });
    answering(driver, words!);
    assert.equal((await driver.turn("Go")).result, result);
    assert.match(JSON.stringify(driver.all("question.asked")), /the account's quota, which resets at/);
    assert.deepEqual(driver.all("question.asked").map(({ options }) => options), [
      ["Continue with b:claude-sonnet-5 (paid)", "Continue with c:claude-sonnet-5 (paid)", "Pause, and resume later"],
    ]);
  });
}

scenario("local work goes remote only with a yes", async (s) => {
  const { b, clock, open } = endpoints(s, { a: { ...SPENT, billing: "local" }, b: SONNET }, AUTO);
  const alone = await open(HOME);
  assert.equal((await alone.turn("Go")).status, "stopped");
  await run(alone, "/continue");
  assert.match(warnings(alone), /b:claude-sonnet-5 was skipped: it is remote/);
  assert.equal(b.requests.length, 0);
  await run(alone, "/continue 1");
  assert.equal(lastEnd(alone).result, "From b.");

  clock.skip(3 * HOUR);
  const attended = await open(HOME, { attended: true });
  answering(attended, "prompts leave this machine");
  assert.equal((await attended.turn("Go")).result, "From b.");
  assert.equal(attended.all("question.asked").length, 1);
});

for (
  const [title, billing, limit, asked] of [
    ["a free model that is full rotates", "free", full, ["one", "two"]],
    ["a paid one does not", "paid", full, ["one"]],
    ["nor does a limit on all free models", "free", () => fail(429, "free-models-per-min", { "retry-after": "90" }), [
      "one",
    ]],
  ] as const
) {
  scenario(title, async (s) => {
    const script = ({ body }: { body: { model: string } }) => body.model === "one" ? limit() : say("Here.");
    const { a, open } = endpoints(s, { a: { models: ["one", "two"], billing, script } });
    await (await open("a:one")).turn("Go");
    assert.deepEqual(a.requests.map(({ body }) => body.model), asked);
  });
}

scenario("rotation is bounded", async (s) => {
  const { a, open } = endpoints(s, { a: { models: [..."abcdefgh"], billing: "free", script: full } });
  assert.deepEqual([(await (await open("a:a")).turn("Go")).status, a.requests.length], ["stopped", 4]);
});

scenario("a change of continuity holds in the session that is paused", async (s) => {
  const { open } = endpoints(s, { a: SPENT, e: { ...SONNET, billing: "free" } });
  const driver = await open(HOME);
  assert.match((await driver.turn("Go")).reason!, /not in continuity.preferred/);
  assert.doesNotMatch(await run(driver, "/config set continuity.preferred e:*"), /next session/);
  await driver.session.send({ type: "command.run", data: { line: "/continue" } });
  assert.equal(lastEnd(driver).result, "From e.");

  const other = await open(HOME);
  await run(other, "/config set continuity.mode on");
  await run(other, "/config set continuity.select auto");
  assert.equal((await other.turn("Go")).result, "From e.");
});
