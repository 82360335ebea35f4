// The quick form of `deno task bench merges`.
import assert from "node:assert/strict";
import { join } from "node:path";
import { trials } from "../../../scripts/bench/merges/trials.ts";
import { CHECKOUT } from "../../support/scratch.ts";

async function holds(folder: string, count: number, languages: number) {
  const all = await Array.fromAsync(trials([join(CHECKOUT, folder)], count, 7));
  assert.equal(all.length, count);
  assert.equal(new Set(all.map(({ language }) => language)).size, languages);
  for (const { outcome, result, expected, path, name } of all) {
    if (outcome !== "refused") assert.equal(result, expected, `${name} in ${path}`);
  }
  const refused = all.filter(({ outcome }) => outcome === "refused");
  assert.ok(refused.length <= count * 0.03, refused.map(({ result }) => result).join("\n"));
}

Deno.test("definitions from kolk's own source land exactly", () => holds("src/agent/context", 40, 1));
