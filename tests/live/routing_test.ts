// Tasks on real servers. The smallest model cannot plan, so a scripted one has the orchestrator's slot.
import assert from "node:assert/strict";
import { setUp, startOllama } from "../../scripts/model/mod.ts";
import { type Driver, scenario, scenarioWithPython, type Scratch } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { startLiteLlm } from "./litellm.ts";

const log = console.error;
const OPTIONS = { temperature: 0, num_ctx: 2048 };
const COUNTRIES = ["France", "Italy", "Spain", "Japan"];

function planner(s: Scratch, countries: string[]): string {
  // They come in pairs, so that each of two servers gets one of a pair, whichever is quicker.
  const tasks = countries.map((id, index) => (
    { id, kind: "research", prompt: `What is the capital of ${id}?`, after: index < 2 ? [] : countries.slice(0, 2) }
  ));
  return `${
    s.serve([call("subagent", { tasks })], { routes: { "/v1/models": { data: [{ id: "planner" }] } } }).origin
  }/v1`;
}

async function ollama(s: Scratch) {
  const server = await startOllama({ log });
  s.after(() => server.stop());
  return server;
}

const open = (s: Scratch, model: string) => s.open({ baseUrl: undefined, model, mode: "agent" });

/** The smallest model may ramble up to the length limit. */
function assertAnswered(driver: Driver, ids: string[]) {
  const finished = driver.all("subagent.finished");
  assert.deepEqual(finished.map(({ id }) => id).sort(), ids.toSorted());
  for (const { id, status, note = "" } of finished) {
    assert.ok(status === "completed" || /length limit/.test(note), `${id}: ${status}. ${note}`);
    assert.ok(driver.all("usage.reported").some(({ subagent, output_tokens }) => subagent === id && output_tokens > 0));
  }
}

scenario("tasks spread over two Ollama servers, and survive the loss of one", async (s) => {
  const model = await setUp({ size: "smallest", log });
  const [kept, lost] = [await ollama(s), await ollama(s)];
  s.settings({
    endpoints: {
      kept: { baseUrl: kept.origin, provider: "ollama" },
      lost: { baseUrl: lost.origin, provider: "ollama" },
      script: planner(s, COUNTRIES),
    },
    slots: { orchestrator: "script:planner" },
    models: { options: { [model]: OPTIONS } },
  });
  const driver = await open(s, `kept:${model}`);
  const startsAt = (name: string) =>
    driver.all("subagent.started").filter((start) => start.model === `${name}:${model}`);
  let loss: Promise<void> | undefined;
  driver.session.subscribe(() => void (startsAt("lost").length === 2 && (loss ??= lost.stop())));
  await driver.turn("Name some capitals.");
  await loss;

  assertAnswered(driver, COUNTRIES);
  assert.deepEqual(startsAt("lost").map(({ id }) => id), ["Italy", "Japan"]);
  assert.deepEqual(startsAt("kept").map(({ id }) => id), ["France", "Spain", "Japan"]);
  assert.ok(driver.all("warning").some(({ message }) => /at lost .* continues on kept:/.test(message)));
});

scenarioWithPython("a plan and its tasks go through a LiteLLM proxy", async (s) => {
  const model = await setUp({ size: "smallest", log });
  const ids = COUNTRIES.slice(0, 2);
  const key = s.env.PROXY_KEY = `sk-${crypto.randomUUID()}`;
  const small = { model: `ollama_chat/${model}`, api_base: (await ollama(s)).origin, num_ctx: 2048, max_tokens: 60 };
  const scripted = { model: "openai/planner", api_base: planner(s, ids), api_key: "none" };
  const proxy = await startLiteLlm({
    model_list: [{ model_name: model, litellm_params: small }, { model_name: "planner", litellm_params: scripted }],
    general_settings: { master_key: key },
  }, s.root);
  s.after(() => proxy.stop());
  s.settings({
    endpoints: { proxy: { baseUrl: `${proxy.origin}/v1`, apiKeyEnv: "PROXY_KEY", concurrency: 2 } },
    slots: { orchestrator: "proxy:planner" },
    models: { options: { [model]: OPTIONS } },
  });
  const driver = await open(s, `proxy:${model}`);
  const { result, reason } = await driver.turn("Name some capitals.");

  assert.equal(result, "Done.", reason);
  assertAnswered(driver, ids);
  assert.deepEqual(driver.all("subagent.started").map((start) => start.model), ids.map(() => `proxy:${model}`));
  const order = driver.events.map(({ type }) => type).filter((type) => /^subagent\.(started|finished)/.test(type));
  assert.equal(order[1], "subagent.started", "the two did not run at once");
  assert.match(s.server.results[0]!, /Result of France/);
});
