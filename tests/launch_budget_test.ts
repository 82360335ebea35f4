// What a run really loads, lazy imports included. V8's coverage leaves one file for each module.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scenario, type Scratch } from "./support/scratch.ts";

async function loadedBy(s: Scratch, ...args: string[]) {
  const folder = s.env.DENO_COVERAGE_DIR = s.path("../coverage");
  assert.equal((await s.kolk(...args)).code, 0);
  const urls: string[] = readdirSync(folder).map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")).url);
  const libraries = urls.map((url) => /\/npm\/[^/]+\/((?:@[^/]+\/)?[^/]+)\/\d/.exec(url)?.[1]);
  return { own: libraries.filter((name) => !name).length, libraries: [...new Set(libraries)].filter(Boolean).sort() };
}

function assertWithin(own: number, budget: number) {
  assert.ok(own > 5, "modules are not being found");
  assert.ok(own <= budget, `${own} of kolk's modules were loaded, and the budget is ${budget}. Import lazily.`);
}

scenario("--version stays within its budget of modules", async (s) => {
  const { own, libraries } = await loadedBy(s, "--version");
  assert.deepEqual(libraries, []);
  assertWithin(own, 32);
});

scenario("a one-shot turn stays within its budget of modules", async (s) => {
  const { own, libraries } = await loadedBy(s, ...s.flags, "-p", "Hi");
  assert.deepEqual(libraries, ["eventsource-parser", "zod"]);
  assertWithin(own, 270);
});
