import assert from "node:assert/strict";
import type { ChatRequest, Reply } from "../../src/providers/model.ts";
import { ReadingSpeed } from "../../src/providers/reading_speed.ts";
import { Store } from "../../src/store/store.ts";
import { scenario } from "../support/scratch.ts";

const request = (text: string): ChatRequest => (
  { system: "", tools: [], effort: "low", messages: [{ role: "user", text }] }
);
const read = (tokens: number, ms: number) => ({ reading: { tokens, ms } }) as Reply;

scenario("the reading speed is the median of long new prompts, and lasts beyond the session", async (s) => {
  const store = await Store.open(s.path("../kolk.db"));
  s.after(() => store.db.close());
  const speed = new ReadingSpeed(store.catalogs, "m", 33);
  speed.measure(request("Hi"), read(2, 500));
  assert.equal(speed.tokensPerSecond, 33);

  speed.measure(request("a".repeat(7000)), read(1000, 20_000));
  // Ollama counts a cached prompt in full.
  speed.measure(request(`${"a".repeat(7000)} and more`), read(1002, 50));
  speed.measure(request("b".repeat(7000)), read(1000, 25_000));
  speed.measure(request("c".repeat(7000)), read(1000, 10));
  assert.deepEqual(["m", "other"].map((model) => new ReadingSpeed(store.catalogs, model).tokensPerSecond), [
    50,
    undefined,
  ]);
});
