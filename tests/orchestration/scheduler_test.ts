import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isComplex } from "../../src/orchestration/complexity.ts";
import { parseRepair } from "../../src/orchestration/critic.ts";
import { ancestorsOf, findPlanError } from "../../src/orchestration/plan.ts";
import { notRun, schedule } from "../../src/orchestration/scheduler.ts";
import type { Task } from "../../src/orchestration/task.ts";

const task = (id: string, ...after: string[]): Task => ({ id, after, kind: "edit", prompt: id });
const LIMITS = { mostTasks: 20, readOnly: false };

const graphs = fc.array(
  fc.record({
    edges: fc.uniqueArray(fc.nat(11), { maxLength: 3 }),
    fate: fc.constantFrom("completed", "completed", "completed", "failed", "throws"),
    place: fc.nat(),
  }),
  { minLength: 1, maxLength: 12 },
).map((nodes) =>
  nodes.map(({ edges, ...node }, index) => ({
    ...node,
    ...task(`${index}`, ...edges.filter((to) => to < index).map(String)),
  }))
    .toSorted((a, b) => a.place - b.place)
);
const settle = async () => {
  for (let ticks = 0; ticks < 30; ticks++) await Promise.resolve();
};

Deno.test("any graph, in any order of finishing, with failures and a cancel, runs as its dependencies say", async () => {
  const picks = fc.array(fc.nat(), { minLength: 12, maxLength: 12 });
  const property = fc.asyncProperty(
    graphs,
    fc.integer({ min: 1, max: 4 }),
    picks,
    fc.nat(24),
    async (tasks, limit, picks, cancelAt) => {
      assert.equal(findPlanError(tasks, LIMITS), undefined);
      const abort = new AbortController();
      const running = new Map<string, () => void>();
      const [started, ended, broken] = [new Set<string>(), new Map<string, string>(), [] as string[]];
      const done = schedule(tasks, {
        limit,
        signal: abort.signal,
        onEnd: ({ id }, { status }) => void (ended.has(id) ? broken.push(`${id} ended twice`) : ended.set(id, status)),
        async run({ id, after }, inputs) {
          if (started.has(id) || abort.signal.aborted) broken.push(`${id} must not start`);
          if (after.some((other) => inputs.get(other)?.result !== other) || inputs.size !== after.length) {
            broken.push(`inputs of ${id}`);
          }
          started.add(id);
          await new Promise<void>((resolve) => running.set(id, resolve));
          abort.signal.throwIfAborted();
          const { fate } = tasks.find((other) => other.id === id)!;
          if (fate === "throws") throw new Error("broke");
          return { ...notRun(fate as "failed"), result: id };
        },
      });
      for (let step = 0; await settle(), running.size; step++) {
        const ready = tasks.filter(({ id, after }) =>
          !started.has(id) && after.every((other) => ended.get(other) === "completed")
        );
        if (!abort.signal.aborted) assert.equal(running.size, Math.min(limit, running.size + ready.length));
        if (step === cancelAt) abort.abort();
        const [id, finish] = [...running][picks[step]! % running.size]!;
        running.delete(id);
        finish();
      }
      const ends = await done;
      assert.deepEqual(broken, []);
      assert.deepEqual([ends.size, ended.size], [tasks.length, tasks.length]);
      for (const one of tasks) {
        const isDoomed = [...ancestorsOf(one, tasks)].some((id) =>
          tasks.find((other) => other.id === id)!.fate !== "completed"
        );
        const expected = isDoomed ? "skipped" : one.fate === "completed" ? "completed" : "failed";
        assert.ok([expected, abort.signal.aborted && "cancelled"].includes(ends.get(one.id)!.status));
        assert.ok(!isDoomed || !started.has(one.id));
      }
    },
  );
  await fc.assert(property, { seed: 9, numRuns: 400 });
});

Deno.test("a plan's fault is named", () => {
  const fault = (...tasks: Task[]) => findPlanError(tasks, { maxTasks: 4, readOnly: false });
  assert.match(fault()!, /no task/);
  assert.match(fault(task("a"), task("a"))!, /Two tasks have the id a/);
  assert.match(fault(task("a", "x"))!, /unknown id, x/);
  assert.match(fault(task("a", "a"))!, /cycle: a after a/);
  assert.match(
    fault(task("z", "a"), task("a", "b"), task("b", "c"), task("c", "a"))!,
    /cycle: a after b after c after a/,
  );
  assert.match(fault(...[..."abcde"].map((id) => task(id)))!, /5 tasks, but this effort level allows 4/);
  assert.match(findPlanError([task("a")], { maxTasks: 4, readOnly: true })!, /may only read/);
});

Deno.test("only a plain order of the critic's starts a repair", () => {
  assert.equal(parseRepair("Looking at it.\n**REPAIR:** handle null in a.js"), "handle null in a.js");
  for (const verdict of ["OK", "OK. No repair: all is well.", "REPAIR: none.", "REPAIR", ""]) {
    assert.equal(parseRepair(verdict), undefined);
  }
});

Deno.test("a request is complex when it orders work in several parts", () => {
  for (
    const request of [
      "Add:\n1. login\n2. logout\n3. reset",
      "Port api.py, db.py and cli.py",
      "Create GET /a, POST /a and DELETE /a/:id",
      "create a REST server with 3 endpoints",
      "Write four new classes for it",
    ]
  ) {
    assert.ok(isComplex(request), request);
  }
  for (
    const request of [
      "fix sum.js",
      "add 3 lines",
      "add 2 endpoints",
      "fix the 404 pages",
      "update the 1.5 routes",
      "How do api.py, db.py and cli.py relate?",
      "fix this\n```\naa.js bb.js cc.js\n```",
    ]
  ) {
    assert.ok(!isComplex(request), request);
  }
});
