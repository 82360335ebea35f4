import assert from "node:assert/strict";
import { assertAppendOnly, scenario } from "../support/scratch.ts";
import { call, fail, line, MODEL, raw, say, shown } from "../support/scripted_model.ts";

const wire = "ollama";

scenario("Ollama gets object arguments, minted ids, named results and one window", async (s) => {
  const server = s.serve([{ reasoning: "Look first.", ...call("list", {}) }, call("list", { path: "." })], { wire });
  await s.turn();
  const { truncate, shift, options, think } = server.requests[0]!.body;
  assert.deepEqual([truncate, shift, options, think], [false, false, { num_ctx: 16384, num_predict: 8192 }, undefined]);
  const [, , first, result, second] = server.messages;
  assert.deepEqual([first.thinking, first.content, second.tool_calls[0].function.arguments], ["Look first.", "", {
    path: ".",
  }]);
  assert.deepEqual([result.tool_name, result.tool_call_id], ["list", first.tool_calls[0].id]);
  assert.notEqual(first.tool_calls[0].id, second.tool_calls[0].id);
  assertAppendOnly(server);
});

scenario("the window is chosen once for all processes, and a setting overrides it", async (s) => {
  const server = s.serve([], { wire, routes: {} });
  await s.turn();
  server.options.routes!["/api/show"] = { ...shown(["completion", "tools"]), parameters: "num_ctx 20000" };
  await s.prompt("Hi");
  s.settings({ models: { options: { [MODEL]: { num_ctx: 99999, temperature: 0 } } } });
  await s.turn();
  assert.deepEqual(server.requests.map(({ body }) => [body.options.num_ctx, body.options.temperature]), [
    [16384, undefined],
    [16384, undefined],
    [32768, 0],
  ]);
});

scenario("effort sets thinking, in the form that the model takes", async (s) => {
  for (
    const [architecture, wanted] of [["qwen3", [false, true, "high"]], ["gptoss", ["low", "medium", "high"]]] as const
  ) {
    const server = s.serve([], {
      wire,
      routes: { "/api/show": shown(["completion", "tools", "thinking"], 32768, architecture) },
    });
    for (const effort of ["low", "medium", "ultra"] as const) await s.turn("Hi", { effort });
    assert.deepEqual(server.requests.map(({ body }) => body.think), wanted);
  }
});

scenario("with none named, the pick can use tools and stays on the machine", async (s) => {
  const models = [
    { name: "big:120b-cloud", size: 9e8 },
    { name: "innocent:latest", size: 8e8, remote_host: "https://example.com" },
    { name: "embed:latest", size: 7e8 },
    { name: "talker:latest", size: 6e8 },
    { name: "worker:latest", size: 5e8 },
  ];
  const show = ({ model }: { model: string }) =>
    shown(/embed/.test(model) ? ["embedding"] : /talker/.test(model) ? ["completion"] : ["completion", "tools"]);
  const server = s.serve([], { wire, routes: { "/api/tags": { models }, "/api/show": show } });
  await s.turn();
  assert.equal(server.requests[0]!.body.model, "worker:latest");

  models.pop();
  await s.turn();
  assert.equal(server.requests[1]!.body.model, "talker:latest");
  models.pop();
  assert.match((await s.turn()).reason!, /no local chat model.*ollama pull.*big:120b-cloud/);
  assert.equal(server.requests.length, 2);

  const { driver } = await s.turn("Hi", { model: "big:120b-cloud" });
  assert.match(driver.all("warning")[0]!.message, /leave this machine/);
});

scenario("a model that is not installed is named with the way to get it", async (s) => {
  s.serve([], { wire, routes: { "/api/show": null } });
  assert.match((await s.turn("Hi", { model: "nope" })).reason!, /ollama pull nope.*scripted:8b/);
});

scenario("a /v1 address that is Ollama gets the native API, and one that only looks like it does not", async (s) => {
  const ollama = s.serve([], { wire });
  await s.turn("Hi", { baseUrl: `${ollama.origin}/v1` });
  assert.equal(ollama.requests[0]!.path, "/api/chat");
  const lookalike = s.serve([], { routes: { "/api/version": { version: "0.6.5" } } });
  await s.turn();
  assert.equal(lookalike.requests[0]!.path, "/v1/chat/completions");
});

scenario("the last frame may hold text, lack counts and lack its newline", async (s) => {
  s.serve([
    raw(
      line({ unknown: 1 }),
      "not json\n",
      line({ message: { content: "Al" } }),
      '{"message":{"content":"l"},"done":true}',
    ),
  ], { wire });
  const { result, usage } = await s.turn();
  assert.deepEqual([result, usage.input_tokens], ["All", 0]);
});

scenario("an error line and a stream with no end are tried again, and nothing of them is kept", async (s) => {
  const server = s.serve([
    raw(line({ message: { content: "Half" } }), line({ error: "error parsing tool call" })),
    { ...call("write", { path: "a", content: "a" }), text: "no no no", stop: "close" },
    say("Whole."),
  ], { wire });
  const { result, driver } = await s.turn();
  assert.deepEqual([result, s.read("a"), driver.all("message.discarded").length, server.messages.length], [
    "Whole.",
    null,
    2,
    2,
  ]);
  assert.deepEqual(s.log.filter(({ type }) => type === "retry").map(({ kind }) => kind), ["stream", "stream"]);
});

scenario("an overlong prompt is reported, never sent to be cut, and leaves the session usable", async (s) => {
  const server = s.serve([], { wire, window: 8192 });
  const driver = await s.open();
  await driver.turn("First");
  const { status, reason } = await driver.turn("many words ".repeat(6000));
  assert.deepEqual([status, server.requests.length], ["failed", 1]);
  assert.match(reason!, /too long.*8192/);
  await driver.turn("Second");
  assert.deepEqual(server.messages.slice(1).map(({ content }) => content), ["First", "Done.", "Second"]);
});

scenario("the server's own refusal of an overlong prompt is not tried again", async (s) => {
  const server = s.serve([fail(400, '{"error":{"message":"request exceeds the available context size"}}')], { wire });
  assert.match((await s.turn()).reason!, /too long.*says: request exceeds/);
  assert.equal(server.requests.length, 1);
});

scenario("a server that ignores the flags is given a margin, and caught if it cuts", async (s) => {
  const old = s.serve([], { wire, window: 8192, routes: { "/api/version": { version: "0.11.0" } } });
  assert.match((await s.turn("many words ".repeat(3000))).reason!, /too long/);
  assert.equal(old.requests.length, 0);
  s.serve([raw(line({ message: { content: "Eh?" }, done: true, prompt_eval_count: 8192 }))], { wire, window: 8192 });
  assert.match((await s.turn()).reason!, /too long/);
});

scenario("a server that is busy while it is asked about itself is asked again", async (s) => {
  const answers = {
    "/api/version": { version: "0.24.0" },
    "/api/tags": { models: [{ name: MODEL }] },
    "/api/show": shown(["completion", "tools"]),
  };
  for (const [path, answer] of Object.entries(answers)) {
    let asked = 0;
    const server = s.serve([], {
      wire,
      routes: { [path]: () => asked++ ? answer : fail(503, "busy", { "retry-after": "0" }) },
    });
    assert.equal((await s.turn("Hi", { baseUrl: `${server.origin}/v1` })).status, "ok", path);
  }
});

scenario("a name in another letter case is the same model, with its window and its options", async (s) => {
  const server = s.serve([], { wire, routes: {} });
  await s.turn();
  server.options.routes!["/api/show"] = { ...shown(["completion", "tools"]), parameters: "num_ctx 20000" };
  await s.turn("Hi", { model: MODEL.toUpperCase() });
  s.settings({ models: { options: { [MODEL.toUpperCase()]: { temperature: 0 } } } });
  await s.turn();
  assert.deepEqual(server.requests.map(({ body }) => [body.model, body.options.num_ctx, body.options.temperature]), [
    [MODEL, 16384, undefined],
    [MODEL, 16384, undefined],
    [MODEL, 16384, 0],
  ]);
});
