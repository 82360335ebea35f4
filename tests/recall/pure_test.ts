import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { shareOut, startOf } from "../../src/recall/budget.ts";
import { rangesOf } from "../../src/recall/index/chunks.ts";
import { mergeNeighbours, type Span } from "../../src/recall/index/excerpts.ts";
import { sizeOf } from "../../src/tools/output.ts";
import { CHECKOUT } from "../support/scratch.ts";

const RUNS = { seed: 6, numRuns: 300 };
const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

Deno.test("chunks have 80 lines, overlap by 20, and cover the file with none to spare", () => {
  assert.deepEqual([rangesOf(0), rangesOf(80), rangesOf(81)], [[], [[1, 80]], [[1, 80], [61, 81]]]);
  const property = fc.property(fc.integer({ min: 1, max: 2000 }), (length) => {
    const ranges = rangesOf(length);
    assert.deepEqual([ranges[0]![0], ranges.at(-1)![1]], [1, length]);
    ranges.slice(1).forEach(([first, last], index) => {
      const [start, end] = ranges[index]!;
      assert.deepEqual([end - start + 1, end - first + 1], [80, 20]);
      assert.ok(last > end && last - first < 80);
    });
  });
  fc.assert(property, RUNS);
});

Deno.test("a budget is shared out fairly, and neither passed nor wasted", () => {
  const property = fc.property(fc.array(fc.nat(500)), fc.integer({ min: -50, max: 2000 }), (wants, budget) => {
    const shares = shareOut(wants, budget);
    assert.ok(sum(shares) <= Math.max(0, budget) && sum(shares) >= Math.min(sum(wants), budget - wants.length));
    assert.deepEqual(shares, wants.map((want) => Math.min(want, Math.max(...shares))));
  });
  fc.assert(property, RUNS);
});

Deno.test("the start of a text fits its limit, and halves no character", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "7", "é", "😀", "\n"), maxLength: 200, size: "max" });
  const property = fc.property(text, fc.nat(500), (text, limit) => {
    const start = startOf(text, limit);
    assert.ok(text.startsWith(start) && start.isWellFormed() && sizeOf(start) <= limit);
    assert.equal(start === text, sizeOf(text) <= limit);
  });
  fc.assert(property, RUNS);
});

Deno.test("merged spans hold the same lines, touch nowhere, and keep the best first", () => {
  const span = fc.tuple(fc.constantFrom("a", "b"), fc.nat(60), fc.nat(12))
    .map(([path, first, more]): Span => ({ path, first, last: first + more }));
  const linesOf = (spans: Span[], past = 0) =>
    spans.flatMap(({ path, first, last }) =>
      Array.from({ length: last - first + 1 + past }, (_, i) => path + (first + i))
    );
  const property = fc.property(fc.array(span, { minLength: 1 }), (spans) => {
    const merged = mergeNeighbours(spans);
    assert.deepEqual(new Set(linesOf(merged)), new Set(linesOf(spans)));
    assert.equal(new Set(linesOf(merged, 1)).size, linesOf(merged, 1).length);
    assert.ok(linesOf(merged.slice(0, 1)).includes(linesOf(spans)[0]!));
  });
  fc.assert(property, RUNS);
});

for (const name of ["frozen", "tuning"]) {
  Deno.test(`the ${name} questions are at least 40, and half of them name no identifier`, () => {
    const { labelled, questions }: {
      labelled: string;
      questions: { question: string; identifier: boolean; answers: unknown[] }[];
    } = JSON.parse(Deno.readTextFileSync(join(CHECKOUT, "scripts/bench/questions", `${name}.json`)));
    const plain = questions.filter(({ identifier }) => !identifier);
    assert.equal(labelled, "model-labelled");
    assert.ok(new Set(questions.map(({ question }) => question)).size >= 40);
    assert.ok(plain.length >= questions.length / 2, `${plain.length} of ${questions.length}`);
    assert.ok(questions.every(({ answers }) => answers.length));
  });
}
