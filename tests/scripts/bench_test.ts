import assert from "node:assert/strict";
import { MODEL, type ModelRequest, startModel } from "../../scripts/bench/model_server.ts";
import { ANSWER, faultOf, FILES } from "../../scripts/bench/overhead.ts";
import { formatResult } from "../../scripts/bench/report.ts";
import { median, sampleInterleaved } from "../../scripts/bench/sampling.ts";
import type { TurnRecord } from "../../scripts/bench/turn.ts";

function request(text: string): ModelRequest {
  return { arrivedAt: 0, body: new TextEncoder().encode(JSON.stringify({ text })) };
}

Deno.test("the scripted model answers probes without counting them, and streams a call in pieces", async () => {
  await using model = startModel([{ tool: "read", args: { path: "src/a.ts" } }]);
  const version = await fetch(new URL("/api/version", model.baseUrl));
  await version.body?.cancel();
  assert.equal(version.status, 404);
  assert.equal((await (await fetch(`${model.baseUrl}/models`)).json()).data[0].id, MODEL);

  const stream = await (await fetch(`${model.baseUrl}/chat/completions`, { method: "POST", body: "{}" })).text();
  const pieces = [...stream.matchAll(/^data: (\{.*)$/gm)]
    .map(([, json = ""]) => JSON.parse(json).choices[0]?.delta.tool_calls?.[0].function.arguments)
    .filter(Boolean);
  assert.ok(pieces.length > 1);
  assert.deepEqual(JSON.parse(pieces.join("")), { path: "src/a.ts" });
  assert.deepEqual(model.requests.map(({ body }) => body.length), [2]);
});

Deno.test("a turn counts only if the agent really did it", () => {
  const requests = [request("prompt"), ...FILES.map(({ lines }) => request(lines.join("\n")))];
  const good: TurnRecord = { startedAt: 0, requests, exitCode: 0, stdout: ANSWER, stderr: "", peakMegabytes: 1 };
  assert.equal(faultOf(good), undefined);
  assert.match(faultOf({ ...good, exitCode: 3 }) ?? "", /exited with 3/);
  assert.match(faultOf({ ...good, requests: requests.slice(0, 5) }) ?? "", /5 requests, not 21/);
  assert.match(faultOf({ ...good, requests: requests.with(7, request("refused")) }) ?? "", /part_7\.ts/);
  assert.match(faultOf({ ...good, stdout: "" }) ?? "", /answer/);
});

Deno.test("subjects are measured in turns, and the warm-up does not count", async () => {
  let clock = 0;
  const samples = await sampleInterleaved(["a", "b"], 2, () => Promise.resolve(++clock));
  assert.deepEqual([...samples], [["a", [3, 5]], ["b", [4, 6]]]);
});

Deno.test("the median is the middle value, or halfway between two", () => {
  assert.equal(median([100, 9, 20]), 20);
  assert.equal(median([100, 9, 20, 10]), 15);
});

Deno.test("a ratio above its limit, or one that is no number, is a miss", () => {
  const targets = [0.5, 0.51, NaN].map((ratio) => ({ label: "memory", ratio, limit: 0.5 }));
  assert.deepEqual(formatResult({ title: "", table: [], targets }).match(/pass|MISS/g), ["pass", "MISS", "MISS"]);
});
