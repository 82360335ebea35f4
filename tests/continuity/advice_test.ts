// What kolk says around a limit or a missing model must be true, and lead somewhere.
import assert from "node:assert/strict";
import { freePort, scenario } from "../support/scratch.ts";
import { fail } from "../support/scripted_model.ts";
import { StandIn } from "../vendors/support.ts";
import { endpoints, quota, run, warnings } from "./support.ts";

const BIG = { models: ["big-70b"] };
const SPENT = { ...BIG, script: () => quota() };

scenario("a switch says why, on stderr in every format", async (s) => {
  endpoints(s, { a: SPENT, b: BIG }, { continuity: { mode: "on", select: "auto" } });
  const { stderr } = await s.kolk("-m", "a:big-70b", "--output-format", "json", "-p", "Go");
  assert.match(stderr, /b:big-70b \(paid\) instead of a:big-70b, stopped by the account's quota, which resets at/);
  assert.match((await s.kolk("-p", "/model")).stdout, /a:big-70b +\(paid, cooling until/);
});

scenario("the block for a local model advises a number, and leaves out an Ollama that was never used", async (s) => {
  s.env.OLLAMA_HOST = `127.0.0.1:${freePort()}`;
  endpoints(s, { loc: { ...SPENT, billing: "local" }, b: BIG });
  const { stderr } = await s.kolk("-m", "loc:big-70b", "-p", "Go");
  assert.match(stderr, /-p "\/continue <n>" switches to/);
  assert.doesNotMatch(stderr, /Cannot connect/);
});

scenario("an Ollama that has been used is named when it is stopped", async (s) => {
  const ollama = s.serve([], { wire: "ollama" });
  const { open } = endpoints(s, { a: SPENT });
  await (await open(undefined)).turn("Hi");
  ollama.stop();
  assert.match((await (await open("a:big-70b")).turn("Go")).reason!, /server: Cannot connect/);
});

scenario("a vendor is asked again before it is set aside", async (s) => {
  const codex = new StandIn(s, "codex", { signIn: "none" });
  const driver = await endpoints(s, { a: SPENT }).open("a:big-70b");
  assert.match((await driver.turn("Go")).reason!, /codex is not signed in/);
  codex.change({ signIn: "plan" });
  assert.doesNotMatch((await driver.turn("Again")).reason!, /not signed in/);
});

scenario("a 503 that names a time is a limit, and /resume says when no turn waits", async (s) => {
  endpoints(s, { a: { ...BIG, script: [fail(503, "busy", { "retry-after": "300" })] } });
  const stopped = await s.kolk("-m", "a:big-70b", "-p", "Go");
  assert.deepEqual([stopped.code, /lack of capacity/.test(stopped.stderr)], [3, true]);
  assert.equal((await s.kolk("-r", "-p", "/resume")).code, 0);
  const again = await s.kolk("-r", "-p", "/resume");
  assert.deepEqual([again.code, /No turn is waiting/.test(again.stderr)], [2, true]);
  assert.match((await s.kolk("-p", "/rate 3")).stderr, /kolk -r -p "\/rate 3"/);
});

scenario("with Ollama stopped, the endpoints are mentioned", async (s) => {
  s.env.OLLAMA_HOST = `127.0.0.1:${freePort()}`;
  const { open } = endpoints(s, { a: BIG, b: BIG });
  for (const model of [undefined, "aa:big-70b"]) {
    assert.match((await (await open(model)).turn("Hi")).reason!, /Start Ollama.*your endpoints \(a, b\)/);
  }
  const driver = await open("b:big-70b");
  await driver.turn("Hi");
  assert.match(await run(driver, "/retry nope", "usage"), /None of your providers \(a, b\) has a model nope/);
});

scenario("the user's ladder decides what is an equivalent, and /ladder names an entry that is no model", async (s) => {
  const { open } = endpoints(
    s,
    { a: { ...SPENT, models: ["big-70b", "mid-30b"] }, b: { models: ["mid-30b"] }, c: BIG },
    {
      ladders: { mine: ["a:big-70b", "b:mid-30b", "b:smal-8b"] },
    },
  );
  const driver = await open("a:big-70b");
  assert.match((await driver.turn("Go")).reason!, /\n {2}1\. b:mid-30b \(paid\)\nSkipped/);
  await run(driver, "/ladder");
  assert.match(warnings(driver), /^"b:smal-8b" in your ladder is skipped[^\n]*$/);
});
