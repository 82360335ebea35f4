import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chooseSource } from "../../src/providers/source.ts";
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
