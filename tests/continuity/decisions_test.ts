import assert from "node:assert/strict";
import type { Candidate } from "../../src/providers/registry.ts";
import { classify, ProviderError } from "../../src/providers/errors.ts";
import { climb, ladderOf, rungsBetween } from "../../src/providers/ladder.ts";
import { limitOf, nextRetryAt } from "../../src/providers/limits.ts";
import { formatReference, parseReference } from "../../src/providers/model_reference.ts";
import { alternativesTo, type FailoverContext } from "../../src/session/continuity/alternatives.ts";

const NOW = Date.UTC(2027, 0, 5);
const model = (reference: string, billing: Candidate["billing"] = "paid", bytes?: number): Candidate => {
  const { provider, name } = parseReference(reference);
  return { reference, provider, name: name!, server: provider, billing, bytes };
};
const references = (some: Candidate[]) => some.map(({ reference }) => reference);

Deno.test("a name has a provider only where no server's model could be meant", () => {
  const CASES = {
    "qwen3:8b": "server qwen3:8b",
    "anthropic/claude-sonnet-5": "server anthropic/claude-sonnet-5",
    "codex:latest": "server codex:latest",
    "claude:7b-q4_0": "server claude:7b-q4_0",
    "OpenRouter:qwen/qwen3-coder:free": "openrouter qwen/qwen3-coder:free",
    "claude": "claude undefined",
    "gpu:qwen3:32b": "gpu qwen3:32b",
    "server:claude:opus": "server claude:opus",
  };
  for (const [text, expected] of Object.entries(CASES)) {
    const { provider, name } = parseReference(text, ["gpu"]);
    assert.equal(`${provider} ${name}`, expected);
    if (name) assert.deepEqual(parseReference(formatReference(provider, name, ["gpu"]), ["gpu"]), { provider, name });
  }
});

Deno.test("limits are told apart, each with its reset time and its reach", () => {
  const day = {
    message: "Rate limit exceeded: free-models-per-day",
    metadata: { headers: { "X-RateLimit-Reset": `${NOW + 5e6}` } },
  };
  const CASES: [status: number, body: unknown, headers: object, expected: string | undefined][] = [
    [429, "You exceeded your current quota", { retryAfter: "7200" }, "quota account 7200"],
    [429, { code: "insufficient_quota" }, {}, "quota account undefined"],
    [402, "Insufficient credits", {}, "quota account undefined"],
    [402, "Try later", { retryAfter: "90" }, "capacity model 90"],
    [400, "Your credit balance is too low", {}, "quota account undefined"],
    [403, "Key limit exceeded", {}, "quota account undefined"],
    [429, day, {}, "quota free 5000"],
    [429, "Rate limit exceeded: free-models-per-min", { reset: `${NOW + 40_000}` }, "capacity free 40"],
    [429, "x is temporarily rate-limited upstream", {}, "capacity model undefined"],
    [429, { message: "You exceeded your current quota", details: [{ retryDelay: "21s" }] }, {}, "capacity model 21"],
    [429, "Limit reached on tokens per day. Please try again in 1h2m3.5s.", {}, "quota account 3723.5"],
    [429, "Slow down", { reset: `${NOW / 1000 + 120}` }, "capacity model 120"],
    [529, "Overloaded", {}, "capacity model undefined"],
    [403, "Your input was flagged by moderation", {}, "refusal model undefined"],
    [403, "Forbidden", {}, undefined],
    [401, "Bad key", {}, undefined],
    [500, "Crashed", {}, undefined],
  ];
  for (const [status, body, headers, expected] of CASES) {
    const error = classify({ server: "s", status, body: { error: body }, ...headers }, NOW);
    const limit = limitOf(error, { hasAnswered: true, billing: "paid" }, NOW);
    const found = limit && `${limit.kind} ${limit.scope} ${limit.resetsAt && (limit.resetsAt - NOW) / 1000}`;
    assert.equal(found, expected, JSON.stringify(body));
  }
  const plan = limitOf(
    new ProviderError("subscription", "Used up", 9),
    { hasAnswered: false, billing: "subscription" },
    NOW,
  );
  assert.deepEqual(plan, { kind: "subscription", scope: "account", message: "Used up", resetsAt: NOW + 9 });
});

Deno.test("a server that has never answered has failed, unless a free model is only busy", () => {
  const busy = classify({ server: "s", status: 503, body: "No provider" });
  const kind = (error: Error, billing: Candidate["billing"]) =>
    limitOf(error, { hasAnswered: false, billing }, NOW)?.kind;
  assert.deepEqual(
    [kind(new ProviderError("unreachable", ""), "free"), kind(busy, "paid"), kind(busy, "free")],
    [undefined, undefined, "capacity"],
  );
});

Deno.test("the wait grows with each try in vain, and time lifts neither a budget nor a refusal", () => {
  const wait = (kind: "capacity" | "budget" | "refusal", misses: number, resetsAt?: number) =>
    (nextRetryAt({ kind, scope: "model", message: "", resetsAt }, misses, NOW) ?? NaN) - NOW;
  assert.deepEqual([0, 1, 2, 30].map((misses) => wait("capacity", misses)), [60_000, 120_000, 240_000, 3_600_000]);
  assert.deepEqual([wait("capacity", 0, NOW + 5000), wait("capacity", 2, NOW + 5000), wait("capacity", 0, NOW - 1)], [
    6000,
    240_000,
    60_000,
  ]);
  assert.deepEqual([wait("budget", 0), wait("refusal", 0)], [NaN, NaN]);
});

Deno.test("a ladder is a vendor's family, a server's models by size, or the user's own", () => {
  const hosted = ["claude-haiku-5", "claude-opus-5", "claude-sonnet-5", "claude-opus-4", "claude-fable-1"]
    .map((name) => model(`anthropic:${name}`));
  const local = [["small:3b", 2e9], ["nomic-embed-text:latest", 3e8], ["big:30b", 2e10], ["mid:latest", 5e9]] as const;
  const all = [...hosted, model("openai:gpt-6"), ...local.map(([name, bytes]) => model(name, "local", bytes))];
  const ladder = (reference: string, own?: Record<string, string[]>) =>
    references(ladderOf(all.find((one) => one.reference === reference)!, all, own)).join(" ").replaceAll(
      "anthropic:claude-",
      "",
    );
  assert.equal(ladder("anthropic:claude-sonnet-5"), "fable-1 opus-5 sonnet-5 haiku-5");
  assert.equal(ladder("anthropic:claude-opus-4"), "fable-1 opus-4 sonnet-5 haiku-5");
  assert.equal(ladder("small:3b"), "big:30b mid:latest small:3b");
  assert.equal(ladder("mid:latest", { mine: ["openai:gpt-*", "gone", "mid"] }), "openai:gpt-6 mid:latest");
  assert.deepEqual(["strongest", "Stronger", "cheaper", "cheapest"].map((step) => climb([1, 2, 3, 4, 5], 3, step)), [
    1,
    2,
    4,
    5,
  ]);
  assert.equal(climb([1, 2], 1, "stronger"), 1);

  const rungs = (a: string, b: string) => rungsBetween(model(a), model(b), all);
  assert.deepEqual(
    [
      rungs("claude:opus", "codex:gpt-6-codex"),
      rungs("claude:opus", "google:gemini-4-flash"),
      rungs("claude:opus", "groq:llama-8b"),
      rungs("groq:odd", "xai:odd"),
      rungs("groq:odd", "claude:opus"),
    ],
    [0, 1, 4, 0, undefined],
  );
});

Deno.test("equivalents come by billing and then rating, and what is set aside has its reason", () => {
  const circumstances: FailoverContext = {
    stopped: model("claude:opus", "subscription"),
    survey: {
      candidates: [
        model("openrouter:x/big-480b:free", "free"),
        model("openrouter:y/other-235b:free", "free"),
        model("google:gemini-4-pro"),
        model("anthropic:claude-sonnet-5"),
        model("groq:llama-8b"),
        model("claude:sonnet", "subscription"),
        model("codex:gpt-6", "subscription"),
      ],
      problems: [{ provider: "xai", why: "The key store is locked. Unlock it." }],
    },
    ladders: undefined,
    preferred: ["openrouter:x/*"],
    ratings: new Map([["anthropic:claude-sonnet-5", 4.5]]),
    obstacle: ({ provider }) => provider === "claude" ? "cooling" : undefined,
  };
  const { chain, skipped } = alternativesTo(circumstances);
  assert.deepEqual(references(chain), [
    "codex:gpt-6",
    "anthropic:claude-sonnet-5",
    "google:gemini-4-pro",
    "openrouter:x/big-480b:free",
  ]);
  assert.deepEqual(skipped.map(({ name, why }) => `${name}: ${why}`), [
    "claude:sonnet: cooling",
    "groq:llama-8b: 4 rungs away",
    "openrouter:y/other-235b:free: free, and not in continuity.preferred",
    "xai: The key store is locked",
  ]);
  assert.equal(alternativesTo({ ...circumstances, ratings: new Map() }).chain[1]!.reference, "google:gemini-4-pro");
});
