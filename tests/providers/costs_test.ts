import assert from "node:assert/strict";
import { convertCatalog } from "../../scripts/catalog/convert.ts";
import { catalogEntry, makersEntry } from "../../src/providers/catalog/catalog.ts";
import { costOf } from "../../src/providers/catalog/price.ts";
import { keyOf, mock, open, row, run } from "../keys/support.ts";
import { scenario } from "../support/scratch.ts";
import { call, delta, fail, MODEL, raw, sse } from "../support/scripted_model.ts";

const looks = (_: unknown, index: number) => index < 5 ? call("glob", { pattern: `${index}*` }) : undefined;

Deno.test("cached tokens have their own rates, and a long prompt has higher ones", () => {
  const price = { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5, long: { above: 2e6, input: 4, output: 20 } };
  const usage = { input_tokens: 2e6, output_tokens: 1e5, cached_tokens: 1e6, cache_write_tokens: 4e5, cost_usd: 0 };
  assert.equal(costOf(usage, price), 1.2 + 0.2 + 1 + 1);
  assert.equal(costOf({ ...usage, input_tokens: 3e6 }, price), 12 + 2);
});

Deno.test("the catalog finds dated snapshots and a gateway's spellings", () => {
  const entry = catalogEntry("anthropic", "claude-sonnet-4-5");
  assert.ok(entry?.price && entry.window);
  assert.equal(makersEntry("anthropic/claude-sonnet-4.5"), entry);
  assert.equal(catalogEntry("anthropic", "claude-sonnet-4-5-20991231"), entry);
  assert.deepEqual(["constructor", "qwen3-32b"].map(makersEntry), [undefined, undefined]);
});

Deno.test("the catalog is converted to dollars per million, without prices of zero, and never emptied", () => {
  const providers = "anthropic openai gemini xai groq deepseek mistral moonshot zai together_ai fireworks_ai cerebras"
    .split(" ");
  const model = (litellm_provider: string, more = {}) => ({
    litellm_provider,
    mode: "chat",
    supports_function_calling: true,
    ...more,
  });
  const rest = Object.fromEntries(
    providers.map((name) => [`${name}/free`, model(name, { input_cost_per_token: 0, output_cost_per_token: 0 })]),
  );
  const { openai } = convertCatalog({
    ...rest,
    "whisper": model("openai", { mode: "audio_transcription" }),
    "gpt-9": model("openai", {
      max_input_tokens: 1000,
      supports_reasoning: true,
      supports_low_reasoning_effort: false,
      supports_max_reasoning_effort: true,
      input_cost_per_token: 1.1e-6,
      output_cost_per_token: 8e-6,
      input_cost_per_token_above_272k_tokens: 2e-6,
      output_cost_per_token_above_272k_tokens: 9e-6,
    }),
  });
  assert.deepEqual(JSON.parse(JSON.stringify(openai)), {
    "free": {},
    "gpt-9": {
      window: 1000,
      efforts: ["medium", "high", "max"],
      price: { input: 1.1, output: 8, long: { above: 272_000, input: 2, output: 9 } },
    },
  });
  assert.throws(() => convertCatalog({}), /no models of anthropic/);
});

scenario("--max-cost binds with the catalog's price or the user's, and is refused without one", async (s) => {
  s.env.DEEPSEEK_API_KEY = keyOf("deepseek");
  const turn = async (id: string) => {
    const server = mock(s, [{ id }], looks);
    const { status, reason } = await (await open(s, { deepseek: server }, { model: `deepseek:${id}`, maxCost: 0.0001 }))
      .turn("Go");
    return [status, server.requests.length, reason?.slice(0, 16)];
  };
  assert.deepEqual(await turn("deepseek-v4-pro"), ["stopped", 1, "The run has cost"]);
  assert.deepEqual(await turn("deepseek-v9"), ["failed", 0, "--max-cost canno"]);
  s.settings({ models: { options: { "deepseek-v9": { price: { input: 1, output: 2 } } } } });
  assert.deepEqual(await turn("deepseek-v9"), ["stopped", 1, "The run has cost"]);
});

scenario("a paid endpoint that reports no cost is stopped after its first reply", async (s) => {
  const server = s.serve(looks);
  s.settings({ endpoints: { gateway: { baseUrl: `${server.origin}/v1`, billing: "paid" } } });
  const { status, reason, usage } = await s.turn("Go", { baseUrl: undefined, model: `gateway:${MODEL}`, maxCost: 5 });
  assert.deepEqual([status, usage.unpriced, server.requests.length], ["stopped", true, 1]);
  assert.match(reason!, /cannot be enforced.*no price for scripted:8b/);
});

scenario("hidden reasoning, an own provider key and a reply that broke off all count", async (s) => {
  s.env.OPENROUTER_API_KEY = keyOf("openrouter");
  const usage = {
    prompt_tokens: 10,
    completion_tokens: 5,
    total_tokens: 115,
    cost: 0.05,
    is_byok: true,
    cost_details: { upstream_inference_cost: 1 },
  };
  const paid = row("acme/one", { pricing: { prompt: "0.000001", completion: "0.000002" } });
  const server = mock(s, [paid], [
    { text: "Half a reply", stop: "close" },
    raw(delta({ content: "Hello." }, "stop"), sse({ choices: [], usage })),
  ]);
  const driver = await open(s, { openrouter: server }, { model: "openrouter:acme/one" });
  await driver.turn("Go");
  const [broken, whole] = driver.all("usage.reported");
  assert.ok(broken!.cost_usd > 0);
  assert.deepEqual([whole!.output_tokens, whole!.cost_usd], [105, 1.05]);
});

scenario("/key takes a service with no endpoint, and its models come from the catalog if it lists none", async (s) => {
  const server = mock(s, [], [], { "/v1/models": () => fail(404, "not found") });
  const driver = await open(s, { moonshot: server });
  assert.match(await run(driver, `/key kimi ${keyOf("moonshot")}`), /Stored .* for moonshot/);
  await run(driver, "/model moonshot");
  assert.ok((await driver.turn("Go")).usage.cost_usd > 0);
  assert.match(server.requests[0]!.body.model, /^kimi-/);
  assert.ok(server.requests[0]!.body.max_tokens >= 32_000);
});

scenario("a local model that is named like a service stays local", async (s) => {
  s.env.MISTRAL_API_KEY = keyOf("mistral");
  const service = mock(s, [{ id: "mistral-large-latest" }]);
  const own = s.serve([]);
  for (const model of ["mistral", "mistral:instruct", "mistral:7b-instruct-q4_0"]) {
    await (await open(s, { mistral: service }, { baseUrl: `${own.origin}/v1`, model })).turn("Go");
  }
  assert.deepEqual([own.requests.length, service.requests.length], [3, 0]);
});

scenario("--max-cost binds through a gateway on this machine, which is free for open models", async (s) => {
  const turn = async (model: string) => {
    s.serve(looks, { routes: { "/v1/models": { data: [{ id: model }] } } });
    const { status, usage } = await s.turn("Go", { model, maxCost: 0.0001 });
    return [status, usage.cost_usd > 0];
  };
  assert.deepEqual(await turn("claude-sonnet-4-5"), ["stopped", true]);
  assert.deepEqual(await turn("deepseek-v4-pro"), ["ok", false]);
});

scenario("a refused reply costs what the server has counted", async (s) => {
  s.env.ANTHROPIC_API_KEY = keyOf("anthropic");
  const message = { content: [], stop_reason: "refusal", usage: { input_tokens: 150_000, output_tokens: 500 } };
  const server = mock(s, [{ id: "claude-sonnet-4-5" }], [raw(sse({ type: "message_start", message }))]);
  const driver = await open(s, { anthropic: server }, { model: "anthropic:claude-sonnet-4-5" });
  const { usage } = await driver.turn("Go");
  assert.deepEqual([usage.input_tokens, usage.output_tokens], [150_000, 500]);
});
