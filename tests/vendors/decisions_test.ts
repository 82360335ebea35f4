import assert from "node:assert/strict";
import type { Message } from "../../src/protocol/messages.ts";
import { ProviderError } from "../../src/providers/errors.ts";
import { modeFor } from "../../src/providers/vendors/claude/args.ts";
import { failureOf } from "../../src/providers/vendors/codex/failure.ts";
import { parseConfig } from "../../src/providers/vendors/codex/codex_adapter.ts";
import { stepDown } from "../../src/providers/reasoning_levels.ts";
import { transcriptOf } from "../../src/providers/vendors/transcript.ts";

Deno.test("codex's limits are read with their local time", () => {
  const now = new Date(2027, 0, 1, 11, 0).getTime();
  const minutes = (message: string) => {
    const error = failureOf(message, now);
    return error instanceof ProviderError ? [error.fault, error.retryAfterMs && error.retryAfterMs / 60_000] : [];
  };
  assert.deepEqual(minutes("You've hit your usage limit. Try again at 3:05 PM."), ["subscription", 246]);
  assert.deepEqual(minutes("You’ve hit your usage limit, try again at 12:00 PM."), ["subscription", 61]);
  assert.deepEqual(minutes("hit your usage limit; try again at Jan 2nd, 2027 12:00 AM."), ["subscription", 781]);
  assert.deepEqual(minutes("You've hit your usage limit. Try again later."), ["subscription", undefined]);
  assert.deepEqual(minutes("exceeded retry limit, last status: 429 Too Many Requests"), ["rate_limit", undefined]);
  assert.deepEqual(minutes("something else"), []);
});

Deno.test("full-auto is claude's bypass, except for root, to whom it refuses that", () => {
  const terms = { cwd: "/", tier: "full-auto", tools: "all", network: true, level: undefined } as const;
  assert.deepEqual([modeFor(terms, false), modeFor(terms, true)], ["bypassPermissions", "acceptEdits"]);
});

Deno.test("effort takes the nearest level below, and the lowest where there is none", () => {
  assert.equal(stepDown("max", ["xhigh", "low", "ultra", "persistent"]), "xhigh");
  assert.equal(stepDown("low", ["high", "medium"]), "medium");
  assert.equal(stepDown("high", []), undefined);
});

Deno.test("only the top of codex's settings names its provider", () => {
  const toml = '# model_provider = "a"\nmodel = \'m\'\n[profiles.x]\nmodel_provider = "b"\nenv_key = "B_KEY"';
  assert.deepEqual(parseConfig(toml), { model: "m", hasOwnProvider: false, needs: [] });
});

Deno.test("a transcript is bounded, and keeps the first request, the notes and the newest messages", () => {
  const messages = Array.from({ length: 200 }, (_, index): Message => ({
    role: "user",
    text: `message ${index}. ${"x".repeat(300)}`,
    attached: index === 50 ? [{ kind: "notes", source: "AGENTS.md", text: "NOTED" }] : [],
  }));
  const text = transcriptOf(messages, 5000);
  assert.ok(text.length <= 5100, String(text.length));
  assert.match(text, /NOTED[^]*message 0\.[^]*\[18\d messages are left out here\.\][^]*message 199\./);
});
