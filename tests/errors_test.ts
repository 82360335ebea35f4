import assert from "node:assert/strict";
import { asKolkError } from "../src/protocol/errors.ts";

Deno.test("a full disk is not reported as a bug", () => {
  assert.match(asKolkError(new Error("No space left on device (os error 28)")).message, /^The disk is full/);
  assert.match(asKolkError(new Error("x is not a function")).message, /^Unexpected failure/);
});
