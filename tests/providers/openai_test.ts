import assert from "node:assert/strict";
import { scenario, until } from "../support/scratch.ts";
import { call, delta, fail, MODEL, raw, say, sse } from "../support/scripted_model.ts";

scenario("events may use CRLF, comments, empty data and split characters, and lack [DONE]", async (s) => {
  const text = `: hello\r\n\r\ndata:\r\n\r\n${delta({ content: "né 日本" })}data: {"x":1}\n\n${
    delta({}, "stop").trimEnd()
  }`;
  s.serve([
    raw(...Array.from(new TextEncoder().encode(text.replaceAll("}\n\n", "}\r\n\r\n")), (byte) => Uint8Array.of(byte))),
  ]);
  const { result, usage } = await s.turn();
  assert.equal(result, "né 日本");
  assert.ok(usage.input_tokens > 100 && usage.output_tokens > 0, "usage that never comes is estimated");
});

scenario("reasoning is taken once, by either name or from the content, and never sent back", async (s) => {
  const server = s.serve([
    raw(
      delta({ reasoning: "one ", reasoning_content: "one " }),
      delta({ reasoning_content: "two" }),
      delta({ content: "A" }, "stop"),
    ),
    say("<think>three</think>B"),
  ]);
  const driver = await s.open();
  const results = [(await driver.turn("1")).result, (await driver.turn("2")).result];
  await driver.turn("3");
  assert.deepEqual(results, ["A", "B"]);
  assert.equal(driver.all("reasoning.delta").map(({ text }) => text).join(""), "one twothree");
  assert.doesNotMatch(JSON.stringify(server.messages.slice(1)), /one|two|three/);
});

scenario("an error under status 200 is an error, in each of its forms", async (s) => {
  const error = { code: 400, message: "bad template" };
  for (
    const body of [
      sse({ error }),
      `error: ${JSON.stringify(error)}\n\n`,
      `event: error\n${sse(error)}`,
      JSON.stringify({ error }),
    ]
  ) {
    s.serve([raw(body)]);
    const { status, reason } = await s.turn();
    assert.equal(status, "failed", body);
    assert.match(reason!, /bad template/);
  }
});

scenario("a server that does not stream, or refuses stream_options, still works", async (s) => {
  const server = s.serve([
    fail(422, "extra field: stream_options"),
    Response.json({
      choices: [{ message: { content: "Whole." }, finish_reason: "stop" }],
      usage: { prompt_tokens: 3, completion_tokens: 2 },
    }),
  ]);
  const { result, usage } = await s.turn();
  assert.deepEqual([result, usage.input_tokens], ["Whole.", 3]);
  assert.deepEqual(server.requests.map(({ body }) => body.stream_options), [{ include_usage: true }, undefined]);
});

scenario("a whole reply stands, also if the server then lingers or drops the line", async (s) => {
  for (const [rest, drops] of [["data: [DONE]\n\n", false], ["", false], ["", true]] as const) {
    const body = new ReadableStream({
      start(controller) {
        controller.enqueue(new TextEncoder().encode(delta({ content: "Hi" }, "stop") + rest));
        if (drops) setTimeout(() => controller.error("dropped"), 100);
      },
    });
    s.serve([new Response(body)]);
    assert.equal((await s.turn()).result, "Hi");
  }
});

scenario("a damaged frame fails its reply, since it may have held a part of a file", async (s) => {
  const part = (text: string, name?: string) =>
    delta({ tool_calls: [{ index: 0, id: 7, function: { name, arguments: text } }] });
  const frames = [part('{"path":"a","content":"one ', "write"), part("two "), part('three"}'), delta({}, "stop")];
  s.serve([raw(...frames.with(1, 'data: {"choices":[{"del\n\n')), raw(...frames)]);
  await s.turn();
  assert.equal(s.read("a"), "one two three");
});

scenario("a web page and a content filter are named, not retried", async (s) => {
  const server = s.serve([raw("<!doctype html>"), { text: "Half", finish: "content_filter" }]);
  assert.match((await s.turn()).reason!, /web page/);
  assert.match((await s.turn()).reason!, /content filter/);
  assert.equal(server.requests.length, 2);
});

scenario("a server that fails on routes it does not have still works", async (s) => {
  const failing = () => fail(502, "no such upstream");
  s.serve([], { routes: { "/v1/models": { data: [{ id: MODEL }] }, "/api/version": failing, "/props": failing } });
  assert.equal((await s.turn()).status, "ok");
});

scenario("reasoning that turns out to be such only at its end is taken back", async (s) => {
  s.serve([say("Let me see.\n</think>\n\nFour.")]);
  const { result, driver } = await s.turn();
  const after = driver.events.slice(driver.events.findIndex(({ type }) => type === "message.discarded") + 1);
  assert.deepEqual([result, ...after.slice(0, 2).map(({ data }) => data)], ["Four.", { text: "Let me see.\n" }, {
    text: "Four.",
  }]);
});

scenario("a call that is unparsable or ended by length never runs, and the history stays valid", async (s) => {
  const server = s.serve([
    call("write", '{"path":"a","content":"hal'),
    {
      calls: [{ name: "write", args: { path: "b", content: "b" } }, {
        name: "write",
        args: { path: "c", content: "c" },
      }],
      finish: "length",
    },
    call("no such tool!", " "),
  ]);
  await s.turn();
  assert.deepEqual(["a", "b", "c"].map((name) => s.read(name)), [null, "b", null]);
  [/cut off/, /Created b/, /smaller pieces/, /no tool .* read, write/].forEach((words, index) =>
    assert.match(server.results[index]!, words)
  );
  for (const { function: sent } of server.messages.flatMap((message) => message.tool_calls ?? [])) {
    assert.match(sent.name, /^[\w-]+$/);
    assert.equal(typeof JSON.parse(sent.arguments), "object");
  }
});

scenario("a call id that the server uses again is replaced", async (s) => {
  const listing = (path: string) =>
    raw(
      delta(
        { tool_calls: [{ id: "call_0", function: { name: "list", arguments: JSON.stringify({ path }) } }] },
        "stop",
      ),
    );
  const server = s.serve([listing("."), listing("./")]);
  await s.turn();
  assert.equal(new Set(server.messages.flatMap((message) => message.tool_call_id ?? [])).size, 2);
});

scenario("the window is the loaded one, wherever the server tells it", async (s) => {
  const list = { data: [{ id: MODEL, context_length: 99999 }] };
  const cases: [Record<string, unknown>, number][] = [
    [{ "/props": { default_generation_settings: { n_ctx: 4096 } } }, 4096],
    [{
      "/api/v1/models": { models: [{ key: MODEL, loaded_instances: [{ id: "i", config: { context_length: 5000 } }] }] },
    }, 5000],
    [{}, 99999],
    [{ "/v1/models": null }, 8192],
  ];
  for (const [routes, window] of cases) {
    s.serve([], { routes: { "/v1/models": list, ...routes } });
    assert.equal((await s.turn()).driver.all("usage.reported")[0]!.window, window);
  }
});

scenario("an empty 200 for a prompt that fills the window is an overflow", async (s) => {
  const server = s.serve(() => raw(), { window: 4096 });
  assert.match((await s.turn("many words ".repeat(2000))).reason!, /too long/);
  assert.equal(server.requests.length, 1);
});

scenario("a short limit is waited out, and a long one stops the turn with its time", async (s) => {
  const server = s.serve([
    fail(429, "slow", { "retry-after": "0" }),
    say("Here."),
    fail(429, "later", { "retry-after": "7200" }),
  ]);
  assert.equal((await s.turn()).result, "Here.");
  const { status, driver } = await s.turn();
  const [limit, another] = driver.all("provider.limit");
  assert.deepEqual([status, another, server.requests.length], ["stopped", undefined, 3]);
  assert.ok(Date.parse(limit!.resets_at!) > Date.now() + 7_000_000);
});

scenario("a server that keeps failing fails the turn after four attempts", async (s) => {
  const server = s.serve(() => fail(503, "busy", { "retry-after": "0" }));
  assert.deepEqual([(await s.turn()).status, server.requests.length], ["failed", 4]);
});

scenario("cancelling hangs up on the server and keeps what was read", async (s) => {
  const server = s.serve([{ text: "So far", stop: "hang" }]);
  const driver = await s.open();
  const turn = driver.turn("Go");
  await until("the text", () => driver.all("message.delta").map(({ text }) => text).join("") === "So far");
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.equal((await turn).status, "interrupted");
  await until("the hang-up", () => server.hangUps);
  await driver.turn("And?");
  assert.deepEqual(server.messages.slice(1).map(({ content }) => content), ["Go", "So far", "And?"]);
});

scenario("the key goes to the named endpoint alone, and is never shown or handed to a command", async (s) => {
  const key = s.env.KOLK_API_KEY = "a-key-made-up-for-this-test";
  s.write({ "note.txt": `key ${key}\n` });
  const server = s.serve([
    call("bash", { command: "cat note.txt; echo [$KOLK_API_KEY]" }),
    fail(401, `wrong key ${key}`),
  ]);
  const { driver } = await s.turn();
  assert.equal(server.requests[0]!.headers.get("authorization"), `Bearer ${key}`);
  assert.equal(server.results[0], "key [KOLK_API_KEY hidden]\n[]");
  assert.ok(!JSON.stringify(driver.events).includes(key));

  const ollama = s.serve([], { wire: "ollama" });
  await s.turn();
  assert.deepEqual([...ollama.requests, ...ollama.lookups].filter(({ headers }) => headers.has("authorization")), []);
});
