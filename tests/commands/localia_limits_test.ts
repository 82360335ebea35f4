import assert from "node:assert/strict";
import { costOf, refusal } from "../../src/session/commands/localia/pull.ts";
import type { Survey } from "../../src/session/commands/localia/survey.ts";
import { KolkError } from "../../src/protocol/errors.ts";
import { memoryBudget } from "../../src/providers/ollama/memory_fit.ts";

const hardware = { memory: { total: 16e9, available: 12e9, limited: false }, accelerators: [] };
const HERE: Survey = {
  hardware,
  room: memoryBudget(hardware, []),
  disk: { folder: "/models", free: 3e9 },
  server: new KolkError("Not running."),
  local: true,
  models: [],
};

function refused(weights: number, download: number, found: Survey): string | undefined {
  const context = { settings: {}, store: { windows: { get: () => undefined } } };
  return refusal("m", costOf("m", { weights, download }, found, context), found)?.message;
}

Deno.test("a pull must fit on the disk, less what is there already", () => {
  assert.match(refused(4e9, 4e9, HERE)!, /does not fit on the disk.*4.0 GB \+ headroom 1.0 GB.*3.0 GB .*\/models/);
  assert.equal(refused(4e9, 1e9, HERE), undefined);
});

Deno.test("another machine is not judged by this one's memory or disk", () => {
  assert.match(refused(400e9, 400e9, HERE)!, /would swap/);
  assert.equal(refused(400e9, 400e9, { ...HERE, local: false }), undefined);
});
