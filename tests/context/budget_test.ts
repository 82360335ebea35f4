import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { allocateBudget, truncateToFit } from "../../src/context/budget.ts";
import { sizeOf } from "../../src/tools/output.ts";
import { CHECKOUT } from "../support/scratch.ts";

const RUNS = { seed: 6, numRuns: 300 };
const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

Deno.test("a budget is shared out fairly, and neither passed nor wasted", () => {
  const property = fc.property(fc.array(fc.nat(500)), fc.integer({ min: -50, max: 2000 }), (wants, budget) => {
    const shares = allocateBudget(wants, budget);
    assert.ok(sum(shares) <= Math.max(0, budget) && sum(shares) >= Math.min(sum(wants), budget - wants.length));
    assert.deepEqual(shares, wants.map((want) => Math.min(want, Math.max(...shares))));
  });
  fc.assert(property, RUNS);
});

Deno.test("the start of a text fits its limit, and halves no character", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "7", "é", "😀", "\n"), maxLength: 200, size: "max" });
  const property = fc.property(text, fc.nat(500), (text, limit) => {
    const start = truncateToFit(text, limit);
    assert.ok(text.startsWith(start) && start.isWellFormed() && sizeOf(start) <= limit);
    assert.equal(start === text, sizeOf(text) <= limit);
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
