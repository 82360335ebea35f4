import assert from "node:assert/strict";
import { timeOfDay } from "../../src/util/time.ts";

Deno.test("a time has its date only when that is not today", () => {
  const now = new Date(2027, 11, 31, 22, 5).getTime();
  assert.equal(timeOfDay(new Date(2027, 11, 31, 23, 59).getTime(), now), "23:59");
  assert.equal(timeOfDay(new Date(2028, 0, 1, 0, 5).getTime(), now), "Jan 01 00:05");
});
