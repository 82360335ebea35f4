import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { compile } from "../../scripts/build/compile.ts";
import { inScratchFolder } from "../../scripts/build/scratch.ts";

const DOWNLOAD = "echo 'Download https://example.invalid/denort-x86_64.zip' >&2";
const HANG = "touch hanging; exec sleep 600";

/** Compiles with a shell script in Deno's place. Time is up as soon as that script hangs. */
function compileWith(script: string): Promise<string> {
  return inScratchFolder("kolk-compile-", async (bundle) => {
    // `sh compile ...` runs the file of that name.
    await Deno.writeTextFile(join(bundle, "compile"), script);
    const deadline = new AbortController();
    const watch = setInterval(() => existsSync(join(bundle, "hanging")) && deadline.abort(), 5);
    try {
      return await compile({ deno: "/bin/sh", bundle, output: join(bundle, "kolk") }, deadline.signal);
    } finally {
      clearInterval(watch);
    }
  });
}

Deno.test("compile reports success", async () => {
  assert.equal(await compileWith(DOWNLOAD), "compiled");
});

Deno.test("compile gives way when the base runtime's download fails or hangs", async () => {
  assert.equal(await compileWith(`${DOWNLOAD}; echo '0: Setting up base binary.' >&2; exit 1`), "no base runtime");
  assert.equal(await compileWith(`${DOWNLOAD}; ${HANG}`), "no base runtime");
});

Deno.test("compile fails the build for any other reason", async () => {
  await assert.rejects(compileWith("echo 'Module not found' >&2; exit 1"), /Module not found/);
  await assert.rejects(compileWith(`${DOWNLOAD}; echo 'No space left' >&2; exit 1`), /No space left/);
  await assert.rejects(compileWith(HANG), /did not finish in time/);
});
