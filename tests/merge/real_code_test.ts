// The quick form of `deno task bench merges`.
import assert from "node:assert/strict";
import { join } from "node:path";
import { type Trial, trials } from "../../scripts/bench/merges/trials.ts";
import { CHECKOUT } from "../support/scratch.ts";

function assertExact(all: readonly Trial[]) {
  for (const { outcome, result, expected, path, name } of all) {
    if (outcome !== "refused") assert.equal(result, expected, `${name} in ${path}`);
  }
  const refused = all.filter(({ outcome }) => outcome === "refused");
  assert.ok(refused.length <= all.length * 0.03, refused.map(({ result }) => result).join("\n"));
}

Deno.test("definitions from kolk's own source land exactly", async () => {
  const all = await Array.fromAsync(trials([join(CHECKOUT, "src/agent/compaction")], 40, 7));
  assert.equal(all.length, 40);
  assertExact(all);
});

Deno.test("definitions in twelve more languages land exactly", async () => {
  const all: Trial[] = [];
  for (const seed of [1, 2, 3, 4, 5]) {
    all.push(...await Array.fromAsync(trials([join(CHECKOUT, "tests/merge/fixtures")], 200, seed)));
  }
  assert.equal(new Set(all.map(({ language }) => language)).size, 12);
  assert.ok(all.length > 200);
  assertExact(all);
});
