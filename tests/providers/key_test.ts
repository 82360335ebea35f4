import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SERVICES } from "../../src/providers/hosted/known_services.ts";
import { serviceOwner } from "../../src/providers/keys/owners.ts";
import { variableLink } from "../../src/providers/keys/lookup.ts";
import type { ServiceName } from "../../src/providers/model_reference.ts";
import { chooseSource } from "../../src/providers/server_settings.ts";
import { keyOf, PREFIXED } from "../keys/support.ts";
import { leakIn, noise } from "../support/fake_secrets.ts";
import { AUTO, CHECKOUT, scenario } from "../support/scratch.ts";
import { call, fail } from "../support/scripted_model.ts";

const KEY = noise(40, 12);

Deno.test("what carries a key cannot be made to print it", () => {
  const { endpoint } = chooseSource("http://127.0.0.1:1", { KOLK_API_KEY: KEY }, {});
  const { options } = Object.fromEntries(Object.entries(endpoint));
  const deep = { depth: 9, showHidden: true, getters: true };
  for (const text of [`${options.key}`, JSON.stringify(endpoint)]) assert.match(text, /\[KOLK_API_KEY hidden\]/);
  for (const holder of [endpoint, structuredClone(options), new Error("failed", { cause: endpoint })]) {
    assert.equal(leakIn(Deno.inspect(holder, deep), KEY), undefined);
  }
});

Deno.test("a key of a known shape goes only to its own provider, whoever names another host", () => {
  const isSent = (KOLK_API_KEY: string, address: string) =>
    JSON.stringify(chooseSource(address, { KOLK_API_KEY }, {}).endpoint).includes("KOLK_API_KEY hidden");
  const owners: [key: string, address: string][] = [
    ...PREFIXED.map((name): [string, string] => [keyOf(name), SERVICES[name].address]),
    [`sk-${noise(20)}T3BlbkFJ${noise(20)}`, "https://eu.api.openai.com/v1"],
    [`hf_${KEY}`, "https://mine.endpoints.huggingface.cloud/v1"],
    [`pplx-${KEY}`, "https://api.perplexity.ai"],
    [`ghp_${KEY}`, "https://models.github.ai/inference"],
  ];
  for (const [key, address] of owners) {
    const lookalike = `https://${new URL(address).hostname}.llm.invalid`;
    const others = ["https://llm.invalid/v1", "http://localhost:4000", address.replace("https", "http"), lookalike];
    assert.deepEqual([address, ...others].filter((to) => isSent(` ${key}\r\n`, to)), [address]);
  }
  assert.ok(isSent(KEY, "https://llm.invalid/v1") && isSent(`sk-${KEY}`, "http://localhost:4000"));

  const stateFor = (variable: string, key: string, service: ServiceName) =>
    variableLink(variable, { [variable]: key }, serviceOwner(service), true).state;
  for (const service of PREFIXED) {
    assert.deepEqual(PREFIXED.filter((to) => stateFor("KOLK_API_KEY", keyOf(service), to) === "holds"), [service]);
  }
  assert.equal(stateFor("OPENAI_API_KEY", `ghp_${KEY}`, "openai"), "passed");
});

scenario("commands, hooks and MCP servers get no provider's key, unless they are configured to", async (s) => {
  const keys = { OPENAI_API_KEY: "a", GPU_KEY: "b", MY_LLM: keyOf("anthropic"), MISTRAL_API_KEY: "c" };
  const others = { GROQ_API_KEY: "passed", FIREBASE_KEY: keyOf("google"), NPM_TOKEN: "d", MODE: "fw_update" };
  Object.assign(s.env, keys, others);
  const record = (file: string) => `env > ${s.path(`../${file}`)}`;
  s.settings({
    endpoints: { gpu: { baseUrl: s.server.origin, apiKeyEnv: "GPU_KEY" } },
    security: { passEnv: ["GROQ_API_KEY"] },
    hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: record("hook") }] }] },
    mcpServers: { one: { command: "sh", args: ["-c", record("server")], env: { GPU_KEY: "${GPU_KEY}" } } },
  });
  s.serve([call("bash", { command: record("command") }), call("use", { name: "mcp__one__any", args: {} })]);
  await s.prompt("Go", ...AUTO);
  const seenBy = (file: string) =>
    Object.keys({ ...keys, ...others }).filter((name) => s.read(`../${file}`)!.match(new RegExp(`^${name}=`, "m")));
  const expected = Object.keys(others);
  assert.deepEqual(["command", "hook", "server"].map(seenBy), [expected, expected, ["GPU_KEY", ...expected]]);
});

Deno.test("only the code that sets the header opens a handle", () => {
  const source = join(CHECKOUT, "src");
  const opening = readdirSync(source, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts") && readFileSync(join(source, name), "utf8").includes(".reveal("));
  assert.deepEqual(opening, ["providers/endpoint.ts"]);
});

scenario("a key that a server quotes is masked before its message is cut", async (s) => {
  s.env.KOLK_API_KEY = KEY;
  s.serve([fail(401, `${"no ".repeat(93)}${KEY}`)]);
  const { status, driver } = await s.turn();
  assert.equal(status, "failed");
  assert.equal(leakIn(JSON.stringify(driver.events), KEY), undefined);
});

scenario("a server on this machine gets no OpenRouter key, and its refusal says so", async (s) => {
  s.env.KOLK_API_KEY = s.env.OPENROUTER_API_KEY = keyOf("openrouter");
  const { requests, lookups } = s.serve([fail(401, "No key")]);
  const { reason } = await s.turn();
  assert.match(reason!, /KOLK_API_KEY is a key for OpenRouter, so it is not sent to other hosts/);
  assert.equal(requests.length, 1);
  assert.ok([...requests, ...lookups].every(({ headers }) => !headers.has("authorization")));
});
