// The Messages and Responses APIs, and reasoning on Chat Completions, through whole turns.
import assert from "node:assert/strict";
import { join } from "node:path";
import type { ServiceName } from "../../src/providers/model_reference.ts";
import { PNG } from "../extensions/mcp/support.ts";
import { keyOf, mock, open } from "../keys/support.ts";
import { CHECKOUT, scenario, type Scratch } from "../support/scratch.ts";
import { call, delta, fail, raw, say, type Script, type Seen, sse } from "../support/scripted_model.ts";

const CLAUDE = "claude-sonnet-5-5";
const GPT = "gpt-6.2-sol";

async function hosted(s: Scratch, service: ServiceName, id: string, script: Script, options = {}) {
  const server = mock(s, [{ id }], script);
  s.env[`${service.toUpperCase()}_API_KEY`] = keyOf(service);
  const start = (more = {}) => open(s, { [service]: server }, { model: `${service}:${id}`, ...options, ...more });
  return { server, start, driver: await start(), last: () => server.requests.at(-1)!.body };
}

const thought = (reply: object, reasoning = "Look first.") => ({ ...reply, reasoning });

scenario("every wire's requests have the types of its maker's SDK", async (s) => {
  s.write({ "dot.png": Uint8Array.fromBase64(PNG) });
  const script = (_: Seen, index: number) =>
    index
      ? thought(say("Done."))
      : thought({ text: "Reading.", calls: ["dot.png", "none"].map((path) => ({ name: "read", args: { path } })) });
  const lines = ['import type { Anthropic } from "@anthropic-ai/sdk";', 'import type { OpenAI } from "openai";'];
  for (
    const [service, id, type] of [
      ["anthropic", CLAUDE, "Anthropic.MessageCreateParamsStreaming"],
      ["anthropic", "claude-haiku-4-5", "Anthropic.MessageCreateParamsStreaming"],
      ["openai", GPT, "OpenAI.Responses.ResponseCreateParamsStreaming"],
      ["openai", "gpt-4.1", "OpenAI.Responses.ResponseCreateParamsStreaming"],
      ["xai", "grok-4.7", "OpenAI.ChatCompletionCreateParamsStreaming"],
    ] as const
  ) {
    // OpenAI's own Chat Completions has no field for reasoning.
    const own = service === "xai"
      ? (seen: Seen, index: number) => ({ ...script(seen, index), reasoning: undefined })
      : script;
    const { server, driver } = await hosted(s, service, id, own, { effort: "max" });
    for (const prompt of ["See @dot.png", "Again"]) assert.equal((await driver.turn(prompt)).status, "ok");
    await driver.command("/compact");
    await driver.session.close();
    assert.equal(server.requests.length, 4);
    assert.equal(
      JSON.stringify(server.requests[1]!.body).split(PNG).length,
      3,
      "the images of the prompt and the result",
    );
    lines.push(...server.requests.map(({ body }) => `(${JSON.stringify(body)}) satisfies ${type};`));
  }
  s.env.NO_COLOR = "1";
  const check = async (source: string[]) => {
    s.write({ "requests.ts": source.join("\n") });
    return await s.spawn([Deno.execPath(), "check", "--frozen", "--config", join(CHECKOUT, "deno.json"), "requests.ts"])
      .done;
  };
  const wrong = lines[3]!.replace('"tool_use_id"', '"call_id"');
  const { stderr } = await check([...lines, wrong]);
  assert.deepEqual(
    [...new Set(stderr.match(/(?<=requests\.ts:)\d+/g))],
    [String(lines.length + 1)],
    stderr.slice(0, 3000),
  );
});

scenario("Anthropic: thinking goes back signed and in place, also after a resume, but only to its model", async (s) => {
  const { server, driver, start, last } = await hosted(s, "anthropic", CLAUDE, [
    thought({ text: "Listing.", calls: [{ name: "list", args: {} }, { name: "glob", args: { pattern: "*" } }] }),
  ], { effort: "high" });
  assert.equal((await driver.turn("Go")).result, "Done.");
  await driver.session.close();
  assert.deepEqual([last().thinking.type, last().output_config, server.requests[0]!.path], ["adaptive", {
    effort: "high",
  }, "/v1/messages"]);
  assert.deepEqual([server.requests[0]!.headers.get("x-api-key"), server.requests[0]!.headers.has("authorization")], [
    keyOf("anthropic"),
    false,
  ]);
  const again = async (model: string) => {
    const resumed = await start({ resume: "latest", model: `anthropic:${model}` });
    await resumed.turn("Again");
    await resumed.session.close();
    return last().messages;
  };
  const [, reply, results] = await again(CLAUDE);
  assert.deepEqual(reply.content[0], { type: "thinking", thinking: "Look first.", signature: "signed-0" });
  assert.deepEqual([reply, results].map(({ content }) => content.map(({ type }: { type: string }) => type).join()), [
    "thinking,text,tool_use,tool_use",
    "tool_result,tool_result",
  ]);
  assert.equal((await again("claude-haiku-4-5"))[1].content[0].type, "text");
  assert.deepEqual([last().thinking, last().output_config], [{ type: "enabled", budget_tokens: 24_000 }, undefined]);
});

/** As Anthropic documents it: a mark writes the prefix up to its block, and finds one up to 20 blocks before it. */
class PromptCache {
  readonly #written = new Set<string>();

  use({ tools, system, messages, thinking, output_config, tool_choice }: Seen["body"]) {
    const blocks = [
      ...tools,
      ...system,
      { thinking, output_config, tool_choice },
      ...messages.flatMap(({ content }: { content: object[] }) => content),
    ];
    const prefixes: string[] = [];
    for (const { cache_control: _, ...block } of blocks) prefixes.push((prefixes.at(-1) ?? "") + JSON.stringify(block));
    const marks = blocks.flatMap(({ cache_control }, at) => cache_control ? [at] : []);
    assert.ok(marks.length <= 4);
    const tokens = (prefix = "") => Math.floor(prefix.length / 4);
    const cached = Math.max(
      0,
      ...marks.map((at) =>
        tokens(prefixes.slice(Math.max(0, at - 19), at + 1).findLast((one) => this.#written.has(one)))
      ),
    );
    for (const at of marks) this.#written.add(prefixes[at]!);
    return { cached, written: tokens(prefixes[marks.at(-1)!]) - cached };
  }
}

scenario("Anthropic: a turn of 40 rounds reads over 90% of its input from the cache, and is priced so", async (s) => {
  const text = (n: number) =>
    Array.from({ length: 100 }, (_, line) => `part ${n}, line ${line}: some plain words`).join("\n");
  s.write(Object.fromEntries(Array.from({ length: 51 }, (_, n) => [`${n}.txt`, text(n)])));
  const cache = new PromptCache();
  const read = (n: number) => ({ name: "read", args: { path: `${n}.txt` } });
  const { server, driver } = await hosted(s, "anthropic", CLAUDE, ({ body }, round) => ({
    // One round has more blocks than the API looks back over.
    ...thought(
      round === 39
        ? say("Done.")
        : { calls: round === 20 ? Array.from({ length: 12 }, (_, n) => read(39 + n)) : [read(round)] },
    ),
    ...cache.use(body),
  }));
  const { status, usage } = await driver.turn("Read them all");
  const { input_tokens: input, cached_tokens: cached = 0, cache_write_tokens: written = 0, output_tokens: output } =
    usage;
  assert.deepEqual([status, server.requests.length], ["ok", 40]);
  assert.ok(cached / input > 0.9, `${cached} of ${input}`);
  const expected = ((input - cached - written) * 2 + cached * 0.1 + written * 2.5 + output * 10) / 1e6;
  assert.ok(Math.abs(usage.cost_usd - expected) < 1e-9, `${usage.cost_usd} is not ${expected}`);
});

scenario("OpenAI: reasoning items and phases go back, and nothing is stored on the server", async (s) => {
  const { driver, last } = await hosted(s, "openai", GPT, [
    thought({ ...call("list", {}), text: "Listing.", cached: 100 }),
  ], { effort: "high" });
  const { result, usage } = await driver.turn("Go");
  const { store, reasoning, include, input: [, item, message, made, output] } = last();
  assert.deepEqual([result, usage.cached_tokens, store, reasoning.effort, include], ["Done.", 100, false, "high", [
    "reasoning.encrypted_content",
  ]]);
  assert.deepEqual([item.encrypted_content, message.phase, message.content, output.call_id], [
    "sealed-0",
    "commentary",
    "Listing.",
    made.call_id,
  ]);
  assert.equal(driver.all("reasoning.delta").map(({ text }) => text).join(""), "Look first.");
});

for (const [service, id] of [["anthropic", CLAUDE], ["openai", GPT]] as const) {
  scenario(
    `${service}: a broken stream is retried, a cut call is not run, and rejected reasoning is left out`,
    async (s) => {
      const write = (path: string) => call("write", { path, content: "x" });
      const error = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
      const { driver, server } = await hosted(s, service, id, [
        { ...write("broken"), stop: "close" },
        raw(`event: error\n${sse(error)}`),
        thought({ ...write("cut"), finish: "length" }),
        fail(
          400,
          service === "openai"
            ? "The encrypted content could not be verified."
            : "Invalid `signature` in `thinking` block",
        ),
        thought(write("whole")),
      ]);
      assert.equal((await driver.turn("Go")).status, "ok");
      assert.deepEqual(["broken", "cut", "whole"].map((name) => s.read(name)), [null, null, "x"]);
      assert.deepEqual(
        JSON.stringify(server.requests.at(-1)!.body).match(/(?:signed|sealed)-\d/g)?.map((one) => one.at(-1)),
        ["4"],
      );
    },
  );
}

scenario("a gateway is moved to the Responses API when it asks, and back if it has none", async (s) => {
  const refusal =
    "Function tools with reasoning_effort are not supported. Use /v1/responses or set reasoning_effort to 'none'.";
  for (const hasRoute of [true, false]) {
    const server = s.serve(({ path, body }) =>
      path.endsWith("/responses")
        ? (hasRoute ? undefined : fail(404, "not found"))
        : body.reasoning_effort === "none"
        ? undefined
        : fail(400, refusal)
    );
    const driver = await s.open({ model: "my-deployment", effort: "high" });
    for (const prompt of ["Go", "Again"]) assert.equal((await driver.turn(prompt)).status, "ok");
    const sent = server.requests.map(({ path, body }) =>
      `${path.split("/").at(-1)} ${body.reasoning?.effort ?? body.reasoning_effort}`
    );
    assert.deepEqual(
      sent.slice(1),
      hasRoute
        ? ["responses high", "responses high"]
        : ["responses high", "completions undefined", "completions none", "completions none"],
    );
  }
});

scenario(
  "an endpoint chooses its API and headers, whose secrets reach neither commands nor another host",
  async (s) => {
    const secret = "gw-8f3kq72mzp04xw";
    const elsewhere = s.serve([]);
    const moved = Response.redirect(`${elsewhere.origin}/v1/messages`, 307);
    const server = s.serve([call("bash", { command: "echo [$GATEWAY_TOKEN]; cat leak.txt" }), moved]);
    s.write({ "leak.txt": `it is ${secret}\n` });
    const headers = { "x-gateway": "${GATEWAY_TOKEN}", "x-team": "core" };
    s.settings({ endpoints: { deepseek: { baseUrl: `${server.origin}/v1`, api: "messages", headers } } });
    assert.match(
      (await s.kolk("-m", "deepseek:any", "-p", "Go")).stderr,
      /x-gateway of endpoints.deepseek.*GATEWAY_TOKEN/,
    );
    s.env.GATEWAY_TOKEN = secret;
    assert.equal((await s.turn("Go", { baseUrl: undefined, model: "deepseek:any" })).status, "ok");
    const sent = ({ requests: [first] }: typeof server) => [
      first!.path,
      ...Object.keys(headers).map((name) => first!.headers.get(name)),
    ];
    assert.deepEqual([sent(server), sent(elsewhere)], [["/v1/messages", secret, "core"], ["/v1/messages", null, null]]);
    assert.match(JSON.stringify(elsewhere.messages), /\[\]\\nit is \[/);

    const direct = s.serve([]);
    await s.turn("Go", { baseUrl: `${direct.origin}/v1/responses` });
    assert.equal(direct.requests[0]!.path, "/v1/responses");
  },
);

const LIST = delta({ tool_calls: [{ id: "c1", function: { name: "list", arguments: "{}" } }] }, "tool_calls");

scenario("Chat Completions: reasoning goes back in the field in which it came", async (s) => {
  const chunk = { type: "thinking", thinking: [{ type: "text", text: "Plan." }] };
  for (
    const [field, value] of [["reasoning_content", "Plan."], ["reasoning", "Plan."], ["content", [chunk]]] as const
  ) {
    const server = s.serve([raw(delta({ [field]: value }), LIST)]);
    await s.turn();
    const { role: _, tool_calls: __, ...rest } = server.messages[2];
    assert.deepEqual(rest, { content: "", [field]: value });
  }
});

scenario("Chat Completions: a server may demand reasoning on every message, or reject it on all", async (s) => {
  const assistants = ({ body }: Seen) => body.messages.filter(({ role }: { role: string }) => role === "assistant");
  let rounds = 0;
  s.serve((seen) =>
    assistants(seen).some((one: object) => !("reasoning_content" in one))
      ? fail(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
      : rounds++
      ? undefined
      : raw(LIST)
  );
  assert.equal((await s.turn()).status, "ok");

  rounds = 0;
  const strict = s.serve((seen) =>
    assistants(seen).some((one: object) => "reasoning" in one)
      ? fail(400, "property 'reasoning' is unsupported")
      : rounds++ < 4
      ? thought(call("glob", { pattern: `${rounds}*` }))
      : undefined
  );
  assert.deepEqual([(await s.turn()).status, strict.requests.length], ["ok", 7]);
});

scenario("Mistral gets call ids of its own form, whichever model made the calls", async (s) => {
  const { driver, last } = await hosted(s, "mistral", "mistral-large-latest", [call("list", {})]);
  await driver.turn("Go");
  const [{ tool_calls: [{ id }] }, { tool_call_id }] = last().messages.slice(-2);
  assert.match(id, /^[a-z\d]{9}$/);
  assert.equal(tool_call_id, id);
});

scenario("llama-server is told on every API that a model's family should not think", async (s) => {
  const routes = { "/v1/models": { data: [{ id: "smollm3:3b", owned_by: "llamacpp" }] } };
  for (const route of ["", "/messages", "/responses"]) {
    const server = s.serve([say("Hello.")], { routes });
    await s.turn("Hi", { baseUrl: `${server.origin}/v1${route}`, model: "smollm3:3b", mode: "chat" });
    assert.deepEqual(server.requests[0]!.body.chat_template_kwargs, { enable_thinking: false }, route);
  }
});
