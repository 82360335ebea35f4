// Runs `deno task eval` on kolk's source, with its results in `out`.
import { join } from "node:path";
import { CHECKOUT, DENO_RUN, KOLK, type Scratch } from "./scratch.ts";
import { MODEL } from "./scripted_model.ts";

export function evalWithoutModel(scratch: Scratch, ...args: string[]) {
  const words = KOLK.map((word) => `'${word}'`).join(" ");
  scratch.write({ kolk: `#!/bin/sh\nDENO_DIR='${scratch.env.DENO_DIR}' exec ${words} "$@"\n` });
  Deno.chmodSync(scratch.path("kolk"), 0o755);
  const flags = ["--binary", "kolk", "--out", "out"];
  return scratch.spawn([...DENO_RUN, join(CHECKOUT, "scripts", "eval.ts"), ...flags, ...args]).done;
}

/** Against the scratch's scripted model. */
export function evaluate(scratch: Scratch, ...args: string[]) {
  return evalWithoutModel(scratch, "--model", MODEL, "--base-url", `${scratch.server.origin}/v1`, ...args);
}
