// Small forms of `deno task bench soak`. Each soak throws at the first fault that it finds.
import assert from "node:assert/strict";
import { Ground } from "../../scripts/bench/soak/ground.ts";
import { soakKills } from "../../scripts/bench/soak/kills.ts";
import { resume, takeTurns } from "../../scripts/bench/soak/long_session.ts";
import { soakSharedHome } from "../../scripts/bench/soak/shared_home.ts";
import { KOLK, scenario, type Scratch } from "../support/scratch.ts";

const programOf = ({ env: { DENO_DIR, PATH } }: Scratch) => ({ command: KOLK, env: { DENO_DIR, PATH } });

scenario("kills at random moments lose no finished message, and the session goes on", async (s) => {
  await soakKills(programOf(s), s.path("soak"), 8, 1);
});

scenario("eight processes share one new home", async (s) => {
  await soakSharedHome(programOf(s), s.path("soak"), 8, 1);
});

scenario("a long session keeps its heap flat, and resumes from its last compaction", async (s) => {
  await using ground = await Ground.prepare(s.path("soak"), programOf(s));
  const heap = (await takeTurns(ground, 150)).map(({ heapUsed }) => heapUsed);
  assert.ok(heap[9] < heap[4] * 1.15, heap.join(" "));
  const [[{ bytes: stored }]] = ground.query("SELECT sum(length(body)) AS bytes FROM messages");
  assert.ok((await resume(ground)).bytes < stored / 2);
});
