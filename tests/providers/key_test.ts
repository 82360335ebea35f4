import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { serviceHolder } from "../../src/providers/keys/holders.ts";
import { variableLink } from "../../src/providers/keys/links.ts";
import type { ServiceName } from "../../src/providers/reference.ts";
import { chooseSource } from "../../src/providers/source.ts";
import { keyOf } from "../keys/support.ts";
import { leakIn, noise } from "../support/fake_secrets.ts";
import { CHECKOUT, scenario } from "../support/scratch.ts";
import { fail } from "../support/scripted_model.ts";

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

Deno.test("an OpenRouter key is not for another host, whoever names that", () => {
  const env = { KOLK_API_KEY: keyOf("openrouter") };
  const isSent = (address: string, given = env) =>
    JSON.stringify(chooseSource(address, given, {}).endpoint).includes("KOLK_API_KEY hidden");
  assert.deepEqual(["https://llm.invalid/v1", "http://localhost:4000"].map((to) => isSent(to)), [false, false]);
  assert.ok(isSent("https://llm.invalid/v1", { KOLK_API_KEY: KEY }));
  const stateFor = (service: ServiceName) => variableLink("KOLK_API_KEY", env, serviceHolder(service), true).state;
  assert.deepEqual([stateFor("groq"), stateFor("openrouter")], ["passed", "holds"]);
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
  assert.match(reason!, /KOLK_API_KEY is an OpenRouter key, which goes to no other host/);
  assert.equal(requests.length, 1);
  assert.ok([...requests, ...lookups].every(({ headers }) => !headers.has("authorization")));
});
