import assert from "node:assert/strict";
import { preparePaths } from "../../src/config/paths.ts";
import { WALL_CLOCK } from "../../src/util/time.ts";
import type { Limit } from "../../src/protocol/limit.ts";
import { HostedProvider } from "../../src/providers/hosted/hosted_provider.ts";
import type { ServiceName } from "../../src/providers/model_reference.ts";
import { Store } from "../../src/store/store.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { call, delta, fail, raw, say, type ScriptedModel } from "../support/scripted_model.ts";
import { bearer, FREE, keyOf, mock, open, PAID, row } from "./support.ts";

const { signal } = new AbortController();
const WISH = { needsTools: true, optionsFor: () => ({}) };
const CLAUDE = "anthropic/claude-sonnet-4.5";
const ids = (...names: string[]) => names.map((id) => ({ id }));

async function providerOn(s: Scratch, name: ServiceName, server: ScriptedModel, now = Date.now) {
  const env = { ...s.env, KOLK_API_KEY: keyOf(name) };
  const paths = preparePaths(env, s.cwd);
  const store = await Store.open(`${paths.kolkHome}/kolk.db`, now);
  s.after(() => store.db.close());
  const addresses = { [name]: `${server.origin}/v1` };
  const unused = { settings: {}, start: () => assert.fail(), warn() {}, maskKey() {} };
  return new HostedProvider(name, {
    env,
    paths,
    store,
    clock: { ...WALL_CLOCK, now },
    cwd: s.cwd,
    addresses,
    ...unused,
  });
}

function session(s: Scratch, name: ServiceName, server: ScriptedModel, options: Parameters<typeof open>[2] = {}) {
  s.env.KOLK_API_KEY = keyOf(name);
  return open(s, { [name]: server }, { model: name, ...options });
}

scenario("OpenRouter's default is the strongest free coder that takes tools", async (s) => {
  const provider = await providerOn(
    s,
    "openrouter",
    mock(s, [
      row("meta/llama-8b:free"),
      row("openrouter/free"),
      row("openrouter/auto", { pricing: { prompt: "-1", completion: "-1" } }),
      row("big/coder-900b:free", { supported_parameters: [] }),
      row("big/coder-800b", { pricing: { prompt: "0", completion: "0", request: "0.01" } }),
      row("big/coder-700b:free", { expiration_date: "2020-01-01" }),
      row("big/coder-600b:free", { context_length: 8192 }),
      row("big/talker:free", { description: "It has 500B total parameters." }),
      row(FREE, { context_length: null, top_provider: { context_length: 262_000 } }),
      row(CLAUDE, PAID),
      { id: 7 },
    ]),
  );
  const offerings = await provider.listModels(signal);
  assert.deepEqual(offerings.filter(({ billing }) => billing === "free").map(({ name }) => name), [
    FREE,
    "big/talker:free",
    "big/coder-600b:free",
    "meta/llama-8b:free",
    "openrouter/free",
  ]);
  assert.equal(offerings.find(({ name }) => name === CLAUDE)?.detail, "$3 in, $15 out per million tokens");
  const picked = async (preferred?: string) => (await provider.connect({ ...WISH, preferred }, signal)).bare;
  assert.deepEqual([(await picked()).name, (await picked()).window], [FREE, 262_000]);
  assert.equal((await picked(CLAUDE)).name, FREE);
  assert.equal((await picked("meta/llama-8b:free")).name, "meta/llama-8b:free");
  assert.equal((await provider.connect({ ...WISH, name: `${FREE}:online` }, signal)).billing, "paid");
  await assert.rejects(
    provider.connect({ ...WISH, name: "sonnet" }, signal),
    /no model sonnet\. Did you mean anthropic/,
  );
});

scenario("with no free model, OpenRouter picks none", async (s) => {
  const server = mock(s, [row(CLAUDE, PAID)]);
  assert.match((await (await session(s, "openrouter", server)).turn("Go")).reason!, /lists no free model/);
  assert.equal(server.requests.length, 0);
});

scenario("the catalog is kept for an hour, asked anew for an unknown name, and serves in an outage", async (s) => {
  let now = Date.now();
  const server = mock(s, [row(FREE)]);
  const provider = await providerOn(s, "openrouter", server, () => now);
  assert.equal(await provider.unavailable(signal), undefined);
  assert.equal(server.lookups.length, 0);
  await provider.listModels(signal);
  await provider.connect(WISH, signal);
  assert.equal(server.lookups.length, 1);
  server.options.routes!["/v1/models"] = { data: [row(FREE), row(CLAUDE, PAID)] };
  await provider.connect({ ...WISH, name: CLAUDE }, signal);
  server.options.routes!["/v1/models"] = () => fail(503, "down");
  now += 3_600_001;
  assert.equal((await provider.listModels(signal)).length, 2);
  assert.deepEqual(server.lookups.map(({ path }) => path), Array(3).fill("/v1/models"));
});

const LISTS: [ServiceName, object[], offered: string[], picked: string, window: number][] = [
  [
    "anthropic",
    [...ids("claude-sonnet-4-20250514", "claude-haiku-4-5", "claude-opus-4-1"), {
      id: "claude-sonnet-4-5-20250929",
      max_input_tokens: 1e6,
    }],
    ["claude-opus-4-1", "claude-sonnet-4-5-20250929", "claude-sonnet-4-20250514", "claude-haiku-4-5"],
    "claude-sonnet-4-5-20250929",
    1e6,
  ],
  [
    "openai",
    ids("whisper-1", "gpt-5", "gpt-5.2-pro", "gpt-5.2-codex", "gpt-5.2", "gpt-5-mini", "gpt-4o-audio", "o1-mini"),
    ["gpt-5.2-pro", "gpt-5.2", "gpt-5.2-codex", "gpt-5", "gpt-5-mini"],
    "gpt-5.2",
    272_000,
  ],
  [
    "google",
    ids("models/gemini-2.5-flash", "models/gemini-2.5-pro", "models/gemini-embedding-001", "models/gemma-3-27b-it"),
    ["gemini-2.5-pro", "gemini-2.5-flash"],
    "gemini-2.5-flash",
    1_048_576,
  ],
  ["xai", ids("grok-3", "grok-4-0709", "grok-2-image"), ["grok-4-0709", "grok-3"], "grok-4-0709", 256_000],
  [
    "groq",
    [...ids("llama-3.1-8b-instant", "llama-guard-4-12b", "groq/compound"), {
      id: "gpt-oss-120b",
      context_window: 65_536,
    }],
    ["gpt-oss-120b", "llama-3.1-8b-instant"],
    "gpt-oss-120b",
    65_536,
  ],
];

for (const [name, list, offered, picked, window] of LISTS) {
  scenario(`a key of ${name} reaches a current model there, with no probe`, async (s) => {
    const server = mock(s, list);
    const driver = await session(s, name, server, { effort: "max" });
    await driver.turn("Go");
    await driver.turn("Again");
    const { model, reasoning, reasoning_effort = reasoning?.effort } = server.requests[0]!.body;
    assert.deepEqual([model, driver.all("usage.reported")[0]!.window], [picked, window]);
    assert.equal(reasoning_effort, { openai: "xhigh", google: "high", groq: "high" }[name as string]);
    assert.equal(bearer(server.requests[0]!), keyOf(name));
    assert.deepEqual(server.lookups.map(({ path }) => path), ["/v1/models"]);
    assert.equal(server.lookups[0]!.headers.has("anthropic-version"), name === "anthropic");
    const isPriced = driver.all("usage.reported").every(({ cost_usd, unpriced }) => cost_usd > 0 && !unpriced);
    assert.equal(
      driver.all("warning").filter(({ message }) => /knows no price/.test(message)).length,
      isPriced ? 0 : 1,
    );
    assert.equal(isPriced, name !== "xai" && name !== "groq");
    const offerings = await (await providerOn(s, name, server)).listModels(signal);
    assert.deepEqual(offerings.map(({ name }) => name), offered);
  });
}

scenario("a key that may not list still reaches a named model, and a refused one says so", async (s) => {
  const server = mock(s, [], [], { "/v1/models": () => fail(403, "Missing scopes") });
  assert.equal((await (await session(s, "openai", server, { model: "openai:gpt-5" })).turn("Go")).status, "ok");
  server.options.routes!["/v1/models"] = () => fail(400, "API key not valid");
  const { reason } = await (await session(s, "google", server, { model: "google:gemini-2.5-pro" })).turn("Go");
  assert.match(reason!, /API key not valid.*\/key google/);
  assert.equal(server.requests.length, 1);
});

scenario("the cost is OpenRouter's own figure, or else its listed price; Claude's prompt is marked", async (s) => {
  const models = [row(CLAUDE, { ...PAID, supported_parameters: ["tools", "reasoning"] }), row(FREE)];
  const server = mock(s, models, [{ ...call("list", {}), cost: 0.25 }, say("Done.")]);
  const driver = await session(s, "openrouter", server, { model: `openrouter:${CLAUDE}`, effort: "low" });
  await driver.turn("Go");
  const [first, second] = driver.all("usage.reported");
  assert.deepEqual([first!.cost_usd, second!.cost_usd], [0.25, (second!.input_tokens * 3 + 7 * 15) / 1e6]);
  const marks = () => server.messages.map(({ content }) => content.at?.(-1)?.cache_control?.type);
  assert.deepEqual(marks(), ["ephemeral", "ephemeral", undefined, "ephemeral"]);
  assert.deepEqual(server.requests[0]!.body.reasoning, { effort: "low" });
  await (await session(s, "openrouter", server)).turn("Go");
  assert.deepEqual([marks(), server.requests[2]!.body.reasoning], [[undefined, undefined], undefined]);
});

const LIST_CALL = { id: "c1", function: { name: "list", arguments: "{}" } };

scenario("reasoning details go back whole, also after a resume, and only where they came from", async (s) => {
  const block = { type: "reasoning.text", index: 0 };
  const secret = { type: "reasoning.encrypted", data: "opaque", index: 0 };
  const server = mock(s, [row(FREE), row("other/model:free")], [raw(
    delta({ reasoning: "Let me", reasoning_details: [{ ...block, text: "Let me", signature: null }] }),
    delta({ reasoning: " look", reasoning_details: [{ ...block, text: " look" }] }),
    delta({ reasoning_details: [{ ...block, signature: "signed" }, secret] }),
    delta({ tool_calls: [LIST_CALL] }, "tool_calls"),
  )]);
  const first = await session(s, "openrouter", server);
  await first.turn("Go");
  await first.session.close();
  const sent = async (name: ServiceName, to: ScriptedModel, model: string) => {
    const driver = await session(s, name, to, { resume: "latest", model: `${name}:${model}` });
    await driver.turn("Again");
    await driver.session.close();
    return to.messages[2].reasoning_details;
  };
  assert.deepEqual(await sent("openrouter", server, FREE), [
    { ...block, text: "Let me look", signature: "signed" },
    secret,
  ]);
  assert.equal(await sent("openrouter", server, "other/model:free"), undefined);
  assert.equal(await sent("groq", mock(s, ids(FREE)), FREE), undefined);
});

scenario("Gemini gets its signatures back, and a stand-in for a call that has none", async (s) => {
  const extra_content = { google: { thought_signature: "signed" } };
  const server = mock(s, ids("models/gemini-3-pro"), [
    raw(delta({ tool_calls: [{ ...LIST_CALL, extra_content }] }, "stop")),
    call("glob", { pattern: "*" }),
  ]);
  await (await session(s, "google", server)).turn("Go");
  const signatures = server.messages.flatMap(({ tool_calls = [] }) => tool_calls)
    .map(({ extra_content }) => extra_content.google.thought_signature);
  assert.deepEqual(signatures, ["signed", "skip_thought_signature_validator"]);
});

scenario("a model that refuses its level of thinking is asked as it wants, and the user is told", async (s) => {
  const refusal = "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'.";
  const server = mock(
    s,
    ids("gpt-5.6"),
    ({ body }) => body.reasoning_effort === "none" ? undefined : fail(400, refusal),
  );
  const driver = await open(s, {}, { baseUrl: `${server.origin}/v1`, model: "gpt-5.6" });
  await driver.turn("Go");
  await driver.turn("Again");
  assert.deepEqual(server.requests.map(({ body }) => body.reasoning_effort), ["medium", "none", "none"]);
  assert.ok(driver.all("warning").some(({ message }) => /thinking off/.test(message)));
  server.script = () => fail(400, refusal);
  assert.equal((await driver.turn("Once more")).status, "failed");
});

scenario("whether a limit has lifted is asked without a model", async (s) => {
  const server = mock(s, ids("llama-70b"));
  const [openrouter, groq] = [await providerOn(s, "openrouter", server), await providerOn(s, "groq", server)];
  const lifted = (scope: Limit["scope"], data: object) => {
    server.options.routes!["/v1/key"] = { data };
    return openrouter.hasLifted({ kind: "quota", scope, message: "" }, signal);
  };
  assert.equal(await lifted("free", { free_model_daily_requests: { remaining: 0 } }), false);
  assert.equal(await lifted("free", { free_model_daily_requests: { remaining: 50 } }), true);
  assert.equal(await lifted("account", { limit_remaining: 0 }), false);
  assert.equal(await lifted("account", { limit_remaining: null }), true);
  const outage: Limit = { kind: "unreachable", scope: "account", message: "" };
  assert.equal(await groq.hasLifted(outage, signal), true);
  server.options.routes!["/v1/models"] = () => fail(503, "down");
  assert.equal(await groq.hasLifted(outage, signal), false);
  assert.equal(server.requests.length, 0);
});

scenario("a first run with no local model goes on as soon as it has a key", async (s) => {
  s.serve([], { wire: "ollama", routes: { "/api/tags": { models: [] } } });
  const openrouter = mock(s, [row(CLAUDE, PAID), row(FREE)]);
  const driver = await open(s, { openrouter });
  assert.equal((await driver.turn("Go")).status, "failed");
  await driver.command(`/key ${keyOf("openrouter")}`);
  assert.equal((await driver.turn("Go")).status, "ok");
  assert.deepEqual(openrouter.requests.map(({ body }) => body.model), [FREE]);
});
