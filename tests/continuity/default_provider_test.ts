// With nothing named: Ollama, then a key, and never away from a local model without a yes.
import assert from "node:assert/strict";
import { FREE, keyOf, mock, open, PAID, row, run, STORE } from "../keys/support.ts";
import { freePort, scenario, type Scratch } from "../support/scratch.ts";
import { fail, say } from "../support/scripted_model.ts";
import { claudeSays, StandIn } from "../vendors/support.ts";

function withKey(s: Scratch) {
  s.write({ [STORE]: JSON.stringify({ keys: { openrouter: { backend: "file", key: keyOf("openrouter") } } }) });
  s.env.OLLAMA_HOST = `127.0.0.1:${freePort()}`;
  return mock(s, [row(FREE), row("b/second-70b:free"), row("c/paid", PAID)]);
}

scenario("Ollama goes before a key", async (s) => {
  const openrouter = withKey(s);
  const ollama = s.serve([], { wire: "ollama" });
  await (await open(s, { openrouter })).turn("Hi");
  assert.deepEqual([ollama.requests.length, openrouter.requests.length, openrouter.lookups.length], [1, 0, 0]);
});

scenario("with no Ollama a stored key is used, that is said, and a resume stays with it", async (s) => {
  const openrouter = withKey(s);
  const first = await open(s, { openrouter });
  assert.equal((await first.turn("Hi")).status, "ok");
  assert.match(first.all("notice")[0]!.message, /No local model was found, so kolk uses openrouter:qwen.* \(free\)/);
  await first.session.close();
  await (await open(s, { openrouter }, { model: "c/paid" })).turn("Named");
  s.serve([], { wire: "ollama" });
  await (await open(s, { openrouter }, { resume: { id: first.session.id } })).turn("Again");
  assert.deepEqual(openrouter.requests.map(({ body }) => body.model), [FREE, "c/paid", FREE]);
});

scenario("a key in the shell's variables needs a yes, and a stored one goes before it", async (s) => {
  s.env.OLLAMA_HOST = `127.0.0.1:${freePort()}`;
  s.env.OPENROUTER_API_KEY = keyOf("openrouter");
  const mocks = { openrouter: mock(s, [row(FREE)]), groq: mock(s, [row("llama-3.3-70b")]) };
  assert.match((await (await open(s, mocks)).turn("Private")).reason!, /To use a remote model, select openrouter:/);
  await run(await open(s, mocks), `/key ${keyOf("groq")}`);
  await (await open(s, mocks)).turn("Hi");
  assert.deepEqual([mocks.openrouter.requests.length, mocks.groq.requests.length], [0, 1]);
});

scenario("after a limit, neither select auto nor /continue goes to a provider that was never named", async (s) => {
  s.env.OPENROUTER_API_KEY = keyOf("openrouter");
  const claude = new StandIn(s, "claude", { turns: [claudeSays("From claude.")] });
  const openrouter = mock(s, [row("anthropic/claude-opus-5", PAID)]);
  const work = mock(s, [{ id: "claude-opus-5" }], () => fail(429, "You exceeded your current quota"));
  const endpoints = { work: { baseUrl: work.origin, billing: "paid" } };
  const continuity = { mode: "on", select: "auto" };
  s.settings({ endpoints, continuity });
  const driver = await open(s, { openrouter }, { model: "work:claude-opus-5" });
  assert.match((await driver.turn("Go")).reason!, /\/continue <n>[^]*1\. claude:opus[^]*openrouter:/);
  assert.equal((await driver.turn("/continue")).status, "stopped");
  assert.deepEqual([claude.prompts, openrouter.requests.length], [[], 0]);
  assert.equal((await driver.turn("/continue 1")).result, "From claude.");

  s.settings({ endpoints, continuity: { ...continuity, preferred: "openrouter:anthropic/*" } });
  assert.equal((await (await open(s, { openrouter }, { model: "work:claude-opus-5" })).turn("Go")).status, "ok");
  assert.deepEqual([claude.prompts.length, openrouter.requests.length], [1, 1]);
});

scenario("once a local model has been used, a stopped Ollama is reported and going remote asks", async (s) => {
  const openrouter = withKey(s);
  const ollama = s.serve([], { wire: "ollama" });
  await (await open(s, { openrouter })).turn("Local");
  ollama.stop();
  s.env.OLLAMA_HOST = `127.0.0.1:${freePort()}`;
  const { status, reason } = await (await open(s, { openrouter })).turn("Private");
  assert.deepEqual([status, openrouter.requests.length], ["failed", 0]);
  assert.match(reason!, /Start Ollama.*To use a remote model, select openrouter:/);

  const driver = await open(s, { openrouter }, { attended: true });
  for (const [index, expected] of ["failed", "ok"].entries()) {
    const turn = driver.turn("Asked");
    const { id, options } = await driver.next("question.asked", index + 1);
    await driver.session.send({ type: "question.answer", data: { id, answer: options[index]! } });
    assert.deepEqual([(await turn).status, openrouter.requests.length], [expected, index]);
  }
});

scenario("a free model of OpenRouter's rotates when it is full upstream, but not at the day's limit", async (s) => {
  const openrouter = withKey(s);
  const later = { "retry-after": "300" };
  openrouter.script = [
    fail(429, "rate-limited upstream", later),
    say("Here."),
    fail(429, "free-models-per-day", later),
  ];
  const driver = await open(s, { openrouter });
  assert.deepEqual([(await driver.turn("One")).result, (await driver.turn("Two")).status], ["Here.", "stopped"]);
  assert.deepEqual(openrouter.requests.map(({ body }) => body.model), [FREE, "b/second-70b:free", "b/second-70b:free"]);
  assert.match(await run(driver, "/doctor"), /cooling +the free models at .*quota/);
});
