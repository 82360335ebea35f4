// kolk with the vendors' real programs from npm. Each runs in a network namespace that has nothing but loopback.
import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import { loopbackOnly } from "../../scripts/bench/isolation.ts";
import { CODEX_PACKAGE } from "../../scripts/bench/peers.ts";
import { attempt, run } from "../../scripts/build/programs.ts";
import { CHECKOUT } from "../support/scratch.ts";

const PROGRAMS = {
  Codex: { npm: CODEX_PACKAGE, program: "node_modules/@openai/codex-*/vendor/*/bin/codex" },
  Claude: { npm: "@anthropic-ai/claude-code@2.1.358", program: "node_modules/@anthropic-ai/claude-code-*/claude" },
};

async function installed({ npm, program }: { npm: string; program: string }): Promise<string> {
  const folder = join(CHECKOUT, ".local", "vendors", npm.replace(/.*\//, ""));
  // Written last, so that an interrupted install is done again.
  const receipt = join(folder, "installed");
  if (!existsSync(receipt)) {
    Deno.mkdirSync(folder, { recursive: true });
    await run("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", npm]);
    Deno.writeTextFileSync(receipt, "");
  }
  const [found] = globSync(program, { cwd: folder });
  assert.ok(found, `${program} is missing from ${folder}. Delete that folder and try again.`);
  return join(folder, found);
}

for (const [name, source] of Object.entries(PROGRAMS)) {
  Deno.test({ name: `the real ${name} answers kolk's turns`, ignore: Deno.build.os !== "linux" }, async () => {
    const [unshare, ...isolating] = await loopbackOnly();
    const inner = join(CHECKOUT, "tests/live/vendors", `${name.toLowerCase()}.ts`);
    const env = { KOLK_LIVE_PROGRAMS: dirname(await installed(source)) };
    // Nothing can be fetched in there.
    await run(Deno.execPath(), ["cache", "--frozen", "main.ts", inner], { cwd: CHECKOUT });
    const test = [Deno.execPath(), "test", "-A", "--frozen", "--no-check", "--cached-only", inner];
    const { success, stdout, stderr } = await attempt(unshare, [...isolating, ...test], { cwd: CHECKOUT, env });
    assert.ok(success, stdout + stderr);
  });
}
