import assert from "node:assert/strict";
import type { Accelerator } from "../../src/platform/hardware.ts";
import {
  cacheBytesPerToken,
  type OllamaListedModel,
  type OllamaModelInfo,
  parseParameterSize,
} from "../../src/providers/ollama/model_info.ts";
import { proposeWindow } from "../../src/providers/ollama/defaults.ts";
import { fitOf, type MemoryBudget, memoryBudget } from "../../src/providers/ollama/memory_fit.ts";
import { manifestAddress } from "../../src/providers/ollama/pull.ts";

const GB = 1e9;
const EIGHT_B = { weights: 5 * GB, cachePerToken: 131_072 };
const card = (free: number): Accelerator[] => [{ name: "card", vram: { total: 24 * GB, free: free * GB } }];
const loaded = (
  vram: number,
): OllamaListedModel[] => [{ name: "m", bytes: 7 * GB, vramBytes: vram * GB, cloud: false }];

function room(available: number, accelerators: Accelerator[] = [], models: OllamaListedModel[] = []): MemoryBudget {
  return memoryBudget({ memory: { total: 32 * GB, available: available * GB, limited: false }, accelerators }, models);
}

Deno.test("the cache of a token follows from the model's shape", () => {
  const of = (fields: Record<string, unknown>) => {
    const all = { block_count: 32, embedding_length: 4096, "attention.head_count": 32, ...fields };
    return cacheBytesPerToken(Object.fromEntries(Object.entries(all).map(([key, value]) => [`x.${key}`, value])), "x");
  };
  const kv = "attention.head_count_kv";
  assert.equal(of({ [kv]: 8 }), 131_072);
  assert.equal(of({}), 524_288);
  assert.equal(of({ [kv]: 8, "attention.key_length": 256 }), 262_144);
  assert.equal(of({ [kv]: 8, full_attention_interval: 4 }), 32_768);
  assert.equal(of({ [kv]: [0, 8, 0, 8] }), 8192);
  assert.deepEqual([of({ [kv]: null }), of({ [kv]: [] }), cacheBytesPerToken({}, "")], Array(3).fill(undefined));
  assert.deepEqual(["1.5B", "134.52M", "", "big"].map(parseParameterSize), [1.5e9, 134.52e6, undefined, undefined]);
});

Deno.test("a model goes on the accelerator, is split, goes in RAM, or would swap", () => {
  const rooms = [room(4, card(12)), room(20, [{ name: "unified" }]), room(20, card(4)), room(20), room(9), room(0)];
  assert.deepEqual(
    rooms.map((room) => fitOf(EIGHT_B, 8192, room).place),
    ["accelerator", "accelerator", "split", "ram", "swap", "swap"],
  );
});

Deno.test("memory that a loaded model holds counts as free, but never twice", () => {
  assert.equal(room(9, [], loaded(0)).total, room(16).total);
  assert.equal(room(9, card(5), loaded(7)).accelerated, room(9, card(12)).accelerated);
  assert.equal(room(30, [], loaded(0)).total, room(32).total);
});

Deno.test("the window grows with free memory, between 8,192 and a cap", () => {
  const propose = (room: MemoryBudget, more: Partial<OllamaModelInfo> = {}) =>
    proposeWindow({
      ...{ capabilities: [], architecture: "", cloud: false, trainedWindow: 131_072, ownWindow: undefined },
      cachePerToken: EIGHT_B.cachePerToken,
      ...more,
    }, { weights: EIGHT_B.weights, room });
  assert.deepEqual([2, 11, 14, 32].map((gb) => propose(room(gb))), [8192, 8192, 16_384, 32_768]);
  assert.deepEqual([8, 12, 24].map((gb) => propose(room(32, card(gb)))), [8192, 32_768, 65_536]);
  assert.equal(propose(room(2), { trainedWindow: 2048 }), 2048);
  assert.equal(propose(room(32, card(24)), { trainedWindow: 40_960 }), 40_960);
  assert.deepEqual([32, 2].map((gb) => propose(room(gb), { ownWindow: 20_000 })), [20_000, 8192]);
  assert.equal(propose(room(32), { cachePerToken: undefined }), 16_384);
});

Deno.test("a name leads to its manifest in the registry that it names", () => {
  assert.deepEqual(["qwen3", "me/tuned:8b", "hf.co/org/Repo-GGUF:Q4_K_M"].map((name) => manifestAddress(name)), [
    "https://registry.ollama.ai/v2/library/qwen3/manifests/latest",
    "https://registry.ollama.ai/v2/me/tuned/manifests/8b",
    "https://hf.co/v2/org/Repo-GGUF/manifests/Q4_K_M",
  ]);
});
