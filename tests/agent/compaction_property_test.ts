import assert from "node:assert/strict";
import * as fc from "fast-check";
import { compact } from "../../src/agent/compaction/compact.ts";
import { requestTokens } from "../../src/agent/compaction/token_counts.ts";
import { History } from "../../src/agent/history.ts";
import type { Message } from "../../src/protocol/messages.ts";
import { noUsage } from "../../src/protocol/outcome.ts";
import type { Model } from "../../src/providers/model.ts";
import { Store } from "../../src/store/store.ts";
import { scenario } from "../support/scratch.ts";

const size = fc.oneof(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 3000 }));
const step = fc.oneof(
  fc.record({ is: fc.constantFrom("prompt", "nudge", "answer", "todo", "undo"), size }),
  fc.record({ is: fc.constant("round"), size, results: fc.array(size, { minLength: 1, maxLength: 3 }) }),
  fc.record({
    is: fc.constant("compact"),
    kind: fc.constantFrom("auto", "emergency", "manual"),
    window: fc.integer({ min: 1000, max: 16_000 }),
    refusals: fc.nat(3),
    keepRecent: fc.option(fc.integer({ min: 1, max: 12 }), { nil: undefined }),
    summary: fc.constantFrom("", "Notes."),
  }),
);

/** What the strictest chat templates demand. */
function assertValid(messages: readonly Message[]) {
  let open: string[] = [];
  messages.forEach((message, index) => {
    const before = messages[index - 1]?.role;
    if (message.role === "tool") return assert.equal(message.callId, open.shift());
    assert.deepEqual(open, []);
    if (message.role === "user") return assert.ok(message.text && (!before || before === "assistant"));
    assert.ok(before && before !== "assistant" && (message.text || message.calls.length));
    open = message.calls.map(({ id }) => id);
  });
  assert.deepEqual(open, []);
}

scenario("any compacted history is valid, keeps the task and the list, and loses nothing from the store", async (s) => {
  const store = await Store.open(s.path("kolk.db"));
  s.after(() => store.db.close());
  const prefix = { system: "S", tools: [] };
  const words = (count: number) => "word ".repeat(count);
  let ids = 0;
  let compactions = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 30 }), async (steps) => {
    const history = new History(store, "s", null);
    let [turn, task, todo] = ["t", "Task", ""];
    history.appendPrompt(turn, task);
    const answer = (name: string, args: Record<string, unknown>, results: string[]) => {
      const calls = results.map(() => ({ id: `c${ids++}`, name, args }));
      history.append(turn, { role: "assistant", text: "", calls, reasoning: "Hm." });
      calls.forEach(({ id }, index) =>
        history.append(turn, { role: "tool", callId: id, name, text: results[index]!, ok: true, changed: [] })
      );
    };
    for (const step of steps) {
      const whole = history.lineage().map(({ message }) => message);
      const mayReply = history.messages.at(-1)!.role !== "assistant";
      if (step.is === "prompt") history.appendPrompt(turn = `t${ids++}`, task = `${turn} ${words(step.size)}`);
      if (step.is === "nudge") history.appendPrompt(turn, words(step.size));
      if (step.is === "answer" && mayReply) {
        history.append(turn, { role: "assistant", text: words(step.size), calls: [] });
      }
      if (step.is === "round" && mayReply) answer("read", { path: words(step.size) }, step.results.map(words));
      if (step.is === "todo" && mayReply) {
        answer("todo", { items: [todo = `step${ids}.`] }, [`Todo list:\n[ ] ${todo}`]);
      }
      if (step.is === "undo") history.undoCompaction();
      if (step.is === "compact") {
        const model: Model = {
          name: "m",
          window: step.window,
          chat({ messages }) {
            assertValid(messages);
            return Promise.resolve({ text: step.summary, reasoning: "", calls: [], cutOff: false, usage: noUsage() });
          },
        };
        const done = await compact(
          { id: turn, history, signal: new AbortController().signal, emit() {}, log() {}, overBudget: () => undefined },
          { model, prefix, settings: { compactionKeepRecent: step.keepRecent }, sleep: () => Promise.resolve() },
          { ...step, tokens: requestTokens(history, prefix) },
        );
        if (done) compactions++;
        assert.equal(history.messages.at(-1)!.role !== "assistant", mayReply);
      }
      assertValid(history.messages);
      assert.ok(history.messages.some(({ role, text }) => role === "user" && text === task));
      assert.ok(history.messages.some(({ text }) => text.includes(todo)));
      assert.deepEqual(history.lineage().slice(0, whole.length).map(({ message }) => message), whole);
      assert.equal(JSON.stringify(new History(store, "s", history.head).messages), JSON.stringify(history.messages));
    }
  });
  await fc.assert(property, { seed: 6, numRuns: 200 });
  assert.ok(compactions > 100, `only ${compactions} compactions`);
});
