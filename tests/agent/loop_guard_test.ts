import assert from "node:assert/strict";
import { LoopGuard } from "../../src/agent/loop_guard.ts";

/** Each step is `command` or `command=result`; one that starts with `edit` changes a file. Gives the step that is stopped. */
function stoppedAt(...steps: string[]): number | undefined {
  const guard = new LoopGuard();
  for (const [index, step] of steps.entries()) {
    const [command = "", text = ""] = step.split("=");
    const call = command === "poll"
      ? { name: "job", args: { id: "1", action: "output" } }
      : { name: "bash", args: { command } };
    if (guard.wouldLoop(call)) return index + 1;
    guard.record(call, { text, ok: command.startsWith("sed"), changed: command.startsWith("edit") ? ["a"] : [] });
  }
}

Deno.test("the third identical call is stopped, alone or in a cycle of up to nine", () => {
  for (let length = 1; length <= 9; length++) {
    const lap = Array.from({ length }, (_, index) => `c${index}`);
    assert.equal(stoppedAt(...lap, ...lap, ...lap), 2 * length + 1, `cycle of ${length}`);
  }
  assert.equal(stoppedAt("a", "b", "a", "c", "a"), 5);
  assert.equal(stoppedAt("edit1", "edit2", "edit1", "edit2", "edit1"), 5);
});

Deno.test("a call that comes up now and then in varied work is no loop", () => {
  assert.equal(stoppedAt(..."a b c d e f a g h i j k a".split(" ")), undefined);
});

Deno.test("changing output, a new edit and polling are progress", () => {
  assert.equal(stoppedAt("test=3 failed", "test=2 failed", "test=1 failed", "test=0 failed"), undefined);
  assert.equal(stoppedAt("test", "edit1", "test", "edit2", "test", "edit3", "test"), undefined);
  assert.equal(stoppedAt("test", "edit1", "test", "test"), 4);
  assert.equal(stoppedAt("test", "sed 1", "test", "sed 2", "test"), undefined);
  const running = "poll=[Job 1: running.]";
  assert.equal(stoppedAt("poll", "poll", "poll", "sleep 5", running, "sleep 5", running, "sleep 5"), undefined);
});

Deno.test("another call's news does not excuse a call that goes nowhere", () => {
  assert.equal(stoppedAt("test", "poll", "test", "poll", "test"), 5);
  assert.equal(stoppedAt("test", "pid=1", "test", "pid=2", "test"), 5);
  assert.equal(stoppedAt("sleep 5", "poll", "poll", "sleep 5", "poll", "sleep 5"), 6);
});

Deno.test("changing timings are not", () => {
  const forms = [
    "1 failed in 0.#3s",
    "FAIL (#2 ms)",
    "duration_ms 4#.25",
    "real\t0m0.0#1s",
    "[10:15:0#] failed",
    "2030-01-01T10:00:0#.123Z failed",
    "Time: 00:00.01#",
    "took 1m#s",
    "0.0#user 0:01.5#elapsed",
    "[00:0#<00:00, 1#.5it/s]",
    "12#.5 runs/s",
    "Ran in # seconds",
  ];
  for (const form of forms) {
    assert.equal(stoppedAt(...[1, 2, 3].map((n) => `test=${form.replace("#", String(n))}`)), 3, form);
  }
});

Deno.test("the order of arguments makes no other call", () => {
  const guard = new LoopGuard();
  assert.equal(
    guard.record({ name: "read", args: { path: "a", limit: 1 } }, { text: "", ok: true, changed: [] }),
    false,
  );
  assert.equal(
    guard.record({ name: "read", args: { limit: 1, path: "a" } }, { text: "", ok: true, changed: [] }),
    true,
  );
  assert.ok(guard.wouldLoop({ name: "read", args: { path: "a", limit: 1 } }));
});
