import assert from "node:assert/strict";
import { posix } from "node:path";
import * as fc from "fast-check";
import { POSIX_PATHS } from "../../src/platform/path_style.ts";

const piece = fc.constantFrom("/", "/", ".", "..", "a", "b", ".ts", "\\", "\n", "é");
const path = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(""));

Deno.test("POSIX paths give the same results as node:path", () => {
  const agree = (a: string, b: string, c: string) => {
    for (const name of ["basename", "dirname", "extname", "isAbsolute", "normalize"] as const) {
      assert.equal(POSIX_PATHS[name](a), posix[name](a), name);
    }
    for (const name of ["join", "resolve"] as const) {
      assert.equal(POSIX_PATHS[name](a, b, c), posix[name](a, b, c), name);
    }
    assert.equal(POSIX_PATHS.relative(a, b), posix.relative(a, b));
    assert.equal(POSIX_PATHS.basename(`${a}x${b}y.ts`, ".ts"), posix.basename(`${a}x${b}y.ts`, ".ts"));
  };
  fc.assert(fc.property(path, path, path, agree), { seed: 1, numRuns: 10_000 });
});
