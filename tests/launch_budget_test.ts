// What the bundled kolk really loads, lazy imports included.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeBundle } from "../scripts/build/bundle.ts";
import { CHECKOUT, scenario, type Scratch } from "./support/scratch.ts";
import { call, say } from "./support/scripted_model.ts";

/** Deno takes as long to load one more file as to load this much code. */
const BYTES_PER_FILE = 15_000;
/** All that `node:sqlite` needs. Any other part of Node brings dozens of scripts, and costs a tenth of a launch. */
const NODE_SCRIPTS = 4;

async function assertWithin(budget: number, s: Scratch, bundle: string, ...args: string[]) {
  // V8's coverage leaves one file for each module.
  const coverage = s.env.DENO_COVERAGE_DIR = Deno.makeTempDirSync({ dir: s.root });
  s.env.DENO_LOG_LAZY_LOAD = "1";
  const deno = [Deno.execPath(), "run", "-Aq", "--no-config", "--no-lock", "--no-npm"];
  const { code, stderr } = await s.spawn([...deno, join(bundle, "main.js"), ...args]).done;
  assert.equal(code, 0, stderr);

  const urls = readdirSync(coverage).map((name) => new URL(JSON.parse(readFileSync(join(coverage, name), "utf8")).url));
  const sizes = urls.map((url) => ({ name: url.pathname.split("/").at(-1), size: statSync(url).size }));
  const bytes = sizes.reduce((sum, { size }) => sum + size + BYTES_PER_FILE, 0);
  const list = sizes.map(({ name, size }) => `${size} ${name}`).join("\n");
  assert.ok(bytes > budget / 2, `Only ${bytes} bytes were counted. Lower the budget, or fix the count.\n${list}`);
  assert.ok(bytes <= budget, `${bytes} bytes were loaded, and the budget is ${budget}. Import lazily.\n${list}`);

  const ofNode = stderr.split("\n").filter((line) => /^\[lazy\] \w+ +(?:ext:deno_)?node[:/]/.test(line));
  assert.ok(ofNode.length <= NODE_SCRIPTS, `Avoid node: modules and setTimeout at launch.\n${ofNode.join("\n")}`);
}

scenario("a launch stays within its budget of bytes", async (s) => {
  const bundle = s.path("../bundle");
  await writeBundle(CHECKOUT, bundle);
  await assertWithin(100_000, s, bundle, "--version");

  s.repository({ "notes.txt": "Nothing yet.\n" });
  s.serve([call("read", { path: "notes.txt" }), say("It is empty.")]);
  await assertWithin(660_000, s, bundle, ...s.flags, "-p", "Describe this project");
});
