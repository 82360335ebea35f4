import assert from "node:assert/strict";
import { freePort, scenario } from "../support/scratch.ts";
import { call, say, shown } from "../support/scripted_model.ts";
import { endpoints, run, warnings } from "./support.ts";

const FAMILY = { models: ["claude-haiku-5", "claude-opus-5", "claude-sonnet-5"] };
const asked = ({ requests }: { requests: { body: { model: string } }[] }) => requests.map(({ body }) => body.model);

scenario("/model moves to another provider with the transcript, and saves only when told", async (s) => {
  const { b, open } = endpoints(s, { a: FAMILY, b: { models: ["gpt-6", "claude-opus-5"], billing: "free" } });
  const driver = await open("a:claude-haiku-5");
  await driver.turn("First");
  const { view } = await driver.command("/model");
  assert.ok(view.kind === "picker");
  assert.deepEqual(view.options.filter(({ current }) => current).map(({ label }) => label), ["a:claude-haiku-5"]);
  assert.deepEqual(view.options.at(-1), {
    label: "b:claude-opus-5",
    command: "/model b:claude-opus-5",
    current: false,
    detail: "free",
  });
  assert.match(await run(driver, "/model b:gpt-7", "usage"), /b has no model gpt-7/);
  assert.match(await run(driver, "/model claude-opus-5", "usage"), /Specify one: a:claude-opus-5, b:claude-opus-5/);
  assert.match(await run(driver, "/model gpt-6"), /b:gpt-6 \(free\), for this session.*--save/);
  await driver.turn("Second");
  assert.deepEqual(b.messages.slice(1).map(({ content }) => content), ["First", "From a.", "Second"]);
  assert.doesNotMatch(s.read("../home/.kolk/settings.json")!, /default/);
  await run(driver, "/model --save");
  assert.equal((await (await open(undefined)).turn("Anew")).result, "From b.");
});

scenario(
  "a saved model takes its server along, and a flag's server keeps a name that looks like a provider's",
  async (s) => {
    assert.equal((await s.prompt("/model --save")).code, 0);
    s.env.OLLAMA_HOST = `127.0.0.1:${freePort()}`;
    assert.equal((await s.kolk("-p", "Hi")).code, 0);
    for (const name of ["openai:gpt-6", "claude"]) await s.kolk("--base-url", s.server.origin, "-m", name, "-p", "Hi");
    assert.deepEqual(asked(s.server), ["scripted:8b", "openai:gpt-6", "claude"]);
  },
);

scenario("an Ollama model that is called as a provider is stays Ollama's", async (s) => {
  const server = s.serve([], { wire: "ollama", routes: { "/api/tags": { models: [{ name: "codex:latest" }] } } });
  await s.turn("Hi", { model: "codex" });
  assert.deepEqual(asked(server), ["codex"]);
});

scenario("/retry takes the turn back, runs it on the other model, and comes back", async (s) => {
  s.repository({ "a.txt": "old" });
  const script = [
    say("Hi."),
    call("write", { path: "a.txt", content: "wrong" }),
    say("Done."),
    say("Right."),
    say("Home."),
  ];
  const { a, open } = endpoints(s, { a: { ...FAMILY, script } });
  const driver = await open("a:claude-haiku-5");
  assert.match(await run(driver, "/retry", "usage"), /no turn/);
  await driver.turn("Hello");
  await driver.turn("Mend it");
  await run(driver, "/retry a:nothing", "usage");
  assert.equal(s.read("a.txt"), "wrong");
  await run(driver, "/retry stronger");
  assert.equal(s.read("a.txt"), "old");
  assert.deepEqual(a.messages, a.requests[1]!.body.messages);
  await driver.turn("Next");
  assert.deepEqual(asked(a).slice(2), ["claude-haiku-5", "claude-sonnet-5", "claude-haiku-5"]);
});

scenario("/retry runs a command file again as a command", async (s) => {
  s.write({ ".kolk/commands/greet.md": "Greet $ARGUMENTS" });
  const driver = await s.open();
  await run(driver, "/greet Jo");
  await run(driver, "/retry");
  assert.deepEqual(s.server.requests.map(({ body }) => body.messages.at(-1).content), ["Greet Jo", "Greet Jo"]);
});

scenario("the tier map picks from the ladder of installed models, always from the same rung", async (s) => {
  const models = [{ name: "mid:8b", size: 5e6 }, { name: "big:30b", size: 2e7 }, { name: "small:4b", size: 2e6 }];
  const server = s.serve([], {
    wire: "ollama",
    routes: { "/api/tags": { models }, "/api/show": shown(["completion", "tools"]) },
  });
  s.settings({ models: { default: "mid:8b" }, effort: { tiers: { low: "cheapest", high: "stronger" } } });
  const driver = await s.open();
  for (const effort of ["low", "high", "medium"]) {
    await run(driver, `/effort ${effort}`);
    await driver.turn("Go");
  }
  assert.deepEqual(asked(server), ["small:4b", "big:30b", "mid:8b"]);
  const { view } = await driver.command("/ladder");
  assert.deepEqual(view.kind === "picker" && view.options.map(({ label }) => label), ["big:30b", "mid:8b", "small:4b"]);
});

scenario("each request and rating is a line of usage, and a turn counts with its last rating", async (s) => {
  const { open } = endpoints(s, { a: { ...FAMILY, script: () => ({ text: "Hi", cost: 0.25 }) } });
  const driver = await open("a:claude-opus-5", { effort: "high" });
  assert.match(await run(driver, "/rate 3", "usage"), /No model has answered/);
  await driver.turn("A secret prompt");
  await run(driver, "/rate 6", "usage");
  for (const rating of [1, 5]) await run(driver, `/rate ${rating}`);
  await driver.turn("Two");
  assert.match(await run(driver, "/rate 2"), /a:claude-opus-5 now averages 3\.5/);
  const text = s.read("../home/.kolk/logs/usage.jsonl")!;
  const { ts, turn, input_tokens, latency_ms, ...rest } = JSON.parse(text.split("\n")[0]!);
  assert.deepEqual(rest, {
    type: "request",
    session: driver.session.id,
    model: "a:claude-opus-5",
    billing: "paid",
    mode: "code",
    effort: "high",
    output_tokens: 7,
    cost_usd: 0.25,
  });
  assert.ok(Date.parse(ts) && turn && input_tokens > 0 && latency_ms >= 0);
  assert.doesNotMatch(text, /secret/);
});

scenario("a wrong ladder, endpoint or continuity is a warning, and /config refuses to write one", async (s) => {
  s.settings({ ladders: { mine: 3 }, endpoints: { gpu: { host: "x" } }, continuity: { select: "often" } });
  const driver = await s.open();
  assert.equal((await driver.turn("Go")).status, "ok");
  assert.match(warnings(driver), /endpoints\.gpu[^]*ladders\.mine[^]*continuity\.select/);
  s.settings({});
  await run(driver, "/config set continuity.mode sometimes", "usage");
  await run(driver, "/config set continuity.mode on");
});
