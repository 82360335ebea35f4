import assert from "node:assert/strict";
import * as fc from "fast-check";
import { CompatModel } from "../../src/providers/compat_model.ts";
import { apiAddress, ollamaAddress } from "../../src/providers/address.ts";
import { brokenStreamError, classify, ProviderError } from "../../src/providers/errors.ts";
import type { ChatRequest } from "../../src/providers/model.ts";
import { proposeWindow, rankModels, refusesOverflow } from "../../src/providers/ollama/defaults.ts";
import { flattenSchema } from "../../src/providers/tool_schema.ts";
import { CallAssembler } from "../../src/providers/openai/call_assembler.ts";
import { ReasoningSplitter } from "../../src/providers/reasoning_splitter.ts";
import { withRetries } from "../../src/providers/retry.ts";

Deno.test("OLLAMA_HOST is read as Ollama reads it", () => {
  const cases = {
    "": "http://127.0.0.1:11434/",
    "box": "http://box:11434/",
    "box:9": "http://box:9/",
    ":9": "http://127.0.0.1:9/",
    "[::1]": "http://[::1]:11434/",
    "::1": "http://[::1]:11434/",
    "0.0.0.0": "http://127.0.0.1:11434/",
    "[::]:9": "http://[::1]:9/",
    "::": "http://[::1]:11434/",
    "http://box": "http://box/",
    "https://box/ollama": "https://box/ollama",
    "box/ollama": "http://box:11434/ollama",
    ' "box:9" ': "http://box:9/",
  };
  for (const [text, url] of Object.entries(cases)) assert.equal(ollamaAddress(text).href, url, text);
  for (const text of ["box:port", "ftp://box", "box:99999"]) assert.throws(() => ollamaAddress(text), /OLLAMA_HOST/);
});

Deno.test("a base URL is read as people paste it", () => {
  for (const text of ["http://h:1/v1", "http://h:1/v1/", "http://h:1", "h:1", "http://h:1/v1/chat/completions"]) {
    assert.equal(apiAddress(text, "--base-url").href, "http://h:1/v1", text);
  }
  assert.equal(apiAddress("https://h/openai/v1?version=2", "--base-url").href, "https://h/openai/v1?version=2");
});

Deno.test("each server's wording of an overflow is one, under any status", () => {
  const wordings = [
    "This model's Maximum Context Length is 4096 tokens",
    '{"error":{"code":400,"message":"the request exceeds the available context size","type":"exceed_context_size_error"}}',
    "input exceeds the model's maximum context length",
    "The number of tokens to keep is greater than the context length",
    "Context size has been exceeded.",
    { code: "context_length_exceeded", message: "no" },
    "Your input exceeds the context window",
    "prompt is too long: 9 > 8",
  ];
  for (const error of wordings) {
    for (const status of [400, 500, undefined]) {
      assert.equal(classify({ server: "s", status, body: { error } }).fault, "overflow");
    }
  }
});

Deno.test("a failure is told apart by status and words, and names its remedy", () => {
  const cases: [number | undefined, unknown, string, RegExp][] = [
    [503, "server busy", "transient", /server busy/],
    [500, "error parsing tool call: raw='{'", "transient", /parsing tool call/],
    [500, "model requires more system memory (9 GiB)", "rejected", /smaller model/],
    [429, { message: "slow down" }, "rate_limit", /slow down/],
    [429, { code: "insufficient_quota" }, "quota", /credit/],
    [402, "no credit", "quota", /credit/],
    [undefined, { code: 429, message: "upstream" }, "rate_limit", /upstream/],
    [undefined, "the runner stopped", "transient", /runner stopped/],
    [401, "bad key", "rejected", /KOLK_API_KEY/],
    [404, "model 'x' not found", "rejected", /ollama pull/],
    [400, "x does not support tools", "no_tools", /another model/],
    [400, '"auto" tool choice requires --enable-auto-tool-choice', "no_tools", /another model/],
    [503, { message: "Loading model" }, "loading", /Wait/],
  ];
  for (const [status, error, fault, words] of cases) {
    const classified = classify({ server: "s", status, body: { error } });
    assert.equal(classified.fault, fault, JSON.stringify(error));
    assert.match(classified.message, words);
  }
  assert.match(classify({ server: "s", status: 401, body: { error: "no", signin_url: "u" } }).message, /ollama signin/);
  assert.doesNotMatch(classify({ server: "s", status: 502, body: "<html>\n".repeat(9999) }).message, /\n|.{500}/);
});

Deno.test("Retry-After is seconds or a date", () => {
  const now = Date.parse("2030-01-01T00:00:00Z");
  const wait = (retryAfter: string | null) =>
    classify({ server: "s", status: 429, body: "", retryAfter }, now).retryAfterMs;
  assert.deepEqual(["7", "Tue, 01 Jan 2030 00:00:09 GMT", "soon", null].map(wait), [7000, 9000, undefined, undefined]);
});

Deno.test("retries are bounded, follow Retry-After, and spare what cannot pass", async () => {
  const waitsFor = async (error: Error) => {
    const waits: number[] = [];
    const options = {
      signal: new AbortController().signal,
      sleep: (ms: number) => Promise.resolve(void waits.push(ms)),
      onRetry() {},
    };
    await assert.rejects(withRetries(() => Promise.reject(error), options), error);
    return waits;
  };
  assert.deepEqual(await waitsFor(new ProviderError("transient", "")), [500, 1500, 4000]);
  assert.deepEqual(await waitsFor(new ProviderError("rate_limit", "", 9000)), [9000, 9000, 9000]);
  assert.deepEqual(await waitsFor(new ProviderError("rate_limit", "", 7_200_000)), []);
  for (const fault of ["overflow", "rejected", "quota"] as const) {
    assert.deepEqual(await waitsFor(new ProviderError(fault, "")), []);
  }
});

Deno.test("reasoning is kept apart from the answer wherever the stream is split", async () => {
  const cases = [
    ["<think>a < b</think>\n\nUse <think> tags.", "Use <think> tags.", "a < b"],
    ["\n<think>never closed </thi", "", "never closed </thi"],
    ["<thing> is a tag", "<thing> is a tag", ""],
    ["    indented", "    indented", ""],
    ["<thi", "<thi", ""],
    ["[THINK]a [b][/THINK][1]", "[1]", "a [b]"],
    ["◁think▷a◁/think▷b", "b", "a"],
    ["Close it:\n```\n</think>\n```", "Close it:\n```\n</think>\n```", ""],
  ];
  await fc.assert(
    fc.property(
      fc.constantFrom(...cases),
      fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 40 }),
      ([whole, text, reasoning], sizes) => {
        const streamed = { text: "", reasoning: "" };
        const reply = new ReasoningSplitter((kind, piece) => streamed[kind] += piece);
        sizes.reduce((at, size) => (reply.addContent(whole!.slice(at, at + size)), at + size), 0);
        assert.deepEqual(reply.finish(), { text, reasoning });
        assert.deepEqual(streamed, { text, reasoning });
      },
    ),
    { seed: 1 },
  );
});

Deno.test("reasoning whose opening tag was in the prompt is no part of the answer", () => {
  const reply = new ReasoningSplitter(() => {});
  reply.addContent("Let me see.\n</think>\n\nFour.");
  assert.deepEqual(reply.finish(), { text: "Four.", reasoning: "Let me see.\n" });
});

Deno.test("streamed calls are put together whatever is left out or repeated", () => {
  const part = (index: number | undefined, id: string | undefined, name: string | undefined, args?: unknown) => ({
    index,
    id,
    function: { name, arguments: args },
  });
  const _ = undefined;
  const streams = {
    "as specified": [
      part(0, "x", "read"),
      part(0, _, _, '{"a"'),
      part(0, _, _, ":1}"),
      part(1, "y", "list", '{"b":2}'),
    ],
    "interleaved": [
      part(0, "x", "read", '{"a"'),
      part(1, "y", "list", '{"b"'),
      part(0, _, _, ":1}"),
      part(1, _, _, ":2}"),
    ],
    "no index": [part(_, "x", "read", '{"a"'), part(_, _, _, ":1}"), part(_, "y", "list", '{"b":2}')],
    "first index 1": [part(1, "x", "read", '{"a":1}'), part(2, "y", "list", '{"b":2}')],
    "no id": [part(0, _, "read", '{"a"'), part(0, _, _, ":1}"), part(1, _, "list", '{"b":2}')],
    "neither": [part(_, _, "read", '{"a":1}'), part(_, _, "list", '{"b"'), part(_, _, _, ":2}")],
    "id and name on every delta": [
      part(0, "x", "read", '{"a"'),
      part(0, "x", "read", ":1}"),
      part(0, "x", "read", ""),
      part(1, "y", "list", '{"b":2}'),
    ],
    "empty id and name": [part(0, "x", "read", '{"a"'), part(0, "", "", ":1}"), part(1, "y", "list", '{"b":2}')],
    "always index 0": [part(0, "x", "read", '{"a":1}'), part(0, "y", "list"), part(0, _, _, '{"b":2}')],
    "one id for two": [part(0, "x", "read", '{"a":1}'), part(1, "x", "list", '{"b":2}')],
    "one id and index for two": [part(0, "x", "read", '{"a":1}'), part(0, "x", "list"), part(0, _, _, '{"b":2}')],
    "a new id on every delta": [part(0, "x", "read"), part(0, "y", _, '{"a":1}'), part(1, "z", "list", '{"b":2}')],
    "a new index on every delta": [part(0, "x", "read"), part(1, _, _, '{"a":1}'), part(2, "z", "list", '{"b":2}')],
    "a name in pieces": [part(0, "x", "re"), part(0, _, "ad", '{"a":1}'), part(1, "y", "list", '{"b":2}')],
    "object arguments": [part(0, "x", "read", { a: 1 }), part(1, "y", "list", { b: 2 })],
  };
  for (const [how, deltas] of Object.entries(streams)) {
    const assembler = new CallAssembler();
    deltas.forEach((delta) => assembler.add(delta));
    assert.deepEqual(assembler.calls().map(({ name, args }) => [name, args]), [["read", '{"a":1}'], [
      "list",
      '{"b":2}',
    ]], how);
  }
});

Deno.test("a tool's schema keeps its meaning in the keywords that Ollama passes on", () => {
  const flat = flattenSchema({
    type: "object",
    $defs: {
      size: { type: "integer", minimum: 1, default: 5 },
      tree: { type: "array", items: { $ref: "#/$defs/tree" } },
    },
    properties: {
      size: { $ref: "#/$defs/size", description: "Rows" },
      kind: { oneOf: [{ const: "a" }, { type: "null" }] },
      tree: { $ref: "#/$defs/tree" },
    },
    required: ["size"],
  });
  const { size, kind } = flat.properties as Record<string, unknown>;
  assert.deepEqual(size, { type: "integer", description: "Rows (default 5, minimum 1)" });
  assert.deepEqual(kind, { anyOf: [{ enum: ["a"] }, { type: "null" }] });
  assert.doesNotMatch(JSON.stringify(flat), /\$ref|\$defs/);
});

Deno.test("models are tried by standing, then by what fits, and never from the cloud", () => {
  const installed = Object.entries({ "huge": 40e9, "large": 12e9, "mid": 5e9, "small": 1e9, "my-coder": 3e9, "far": 0 })
    .map(([name, bytes]) => ({ name, bytes, cloud: name === "far" }));
  const memoryBytes = 16e9;
  assert.deepEqual(rankModels(installed, { loaded: [], memoryBytes }), ["my-coder", "mid", "small", "large", "huge"]);
  assert.deepEqual(rankModels(installed, { loaded: ["small", "far"], preferred: "mid", memoryBytes }).slice(0, 3), [
    "mid",
    "small",
    "my-coder",
  ]);
});

Deno.test("the window is at least 8,192 where the model allows", () => {
  const propose = (trainedWindow?: number, ownWindow?: number) =>
    proposeWindow({ trainedWindow, ownWindow, capabilities: [], architecture: "", cloud: false });
  assert.deepEqual([propose(131072), propose(2048), propose(131072, 4096), propose(131072, 65536), propose()], [
    16384,
    2048,
    8192,
    65536,
    16384,
  ]);
  assert.deepEqual(["0.12.3", "0.12.4", "0.33.0-rc2", "1.0.0", "0.0.0"].map(refusesOverflow), [
    false,
    true,
    true,
    true,
    false,
  ]);
});

Deno.test("a schema for the reply is given up for a refusal, and not for a busy server or a broken stream", async () => {
  const keepsSchemaAfter = async (error: ProviderError) => {
    const sent: unknown[] = [];
    const chat = ({ schema }: ChatRequest) => Promise.reject(sent.push(schema) === 1 ? error : new Error("later"));
    const model = new CompatModel({ name: "m", window: 1, chat }, true);
    const request: ChatRequest = { system: "", tools: [], messages: [], effort: "low", schema: {} };
    for (const _ of [1, 2]) await assert.rejects(model.chat(request, () => {}, new AbortController().signal));
    return sent.at(-1) !== undefined;
  };
  const failures = [400, 500, 502, 503].map((status) => classify({ server: "s", status, body: "no" }));
  const kept = await Promise.all([...failures, brokenStreamError("s")].map(keepsSchemaAfter));
  assert.deepEqual(kept, [false, false, true, true, true]);
});
