// What a built file must do on every target. KOLK_RELEASE and KOLK_OLDER_RELEASE name the folders of two releases with
// the same key, and KOLK_TARGET another target that this machine can run. Without them, this builds both releases.
import assert from "node:assert/strict";
import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { run } from "../../scripts/build/programs.ts";
import { Signer } from "../../scripts/release/signer.ts";
import { Emulator } from "../../scripts/terminal/emulator.ts";
import { BUILD } from "../../src/platform/build_info.ts";
import { assetName } from "../../src/release/checksums.ts";
import { Site } from "../release/support.ts";
import { Client, Tap } from "../server/support.ts";
import { AUTO, CHECKOUT, scenario, type Scratch } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";

const TARGET = Deno.env.get("KOLK_TARGET") ?? BUILD.target;
const IS_WINDOWS = TARGET.startsWith("windows");
const PATIENCE_MS = 120_000;

const shared = Deno.makeTempDirSync({ prefix: "kolk-e2e-" });
addEventListener("unload", () => rmSync(shared, { recursive: true, force: true }));
const [RELEASE, OLDER_RELEASE] = await releases();

async function releases() {
  const given = ["KOLK_RELEASE", "KOLK_OLDER_RELEASE"].map((name) => Deno.env.get(name));
  if (given.every(Boolean)) return given.map((folder) => resolve(folder!));
  const key = join(shared, "key");
  await Signer.createKey(key);
  const built = [];
  for (const version of ["0.0.1", BUILD.version]) {
    const flags = ["--key", key, "--target", TARGET, "--version", version, "--out", join(shared, version)];
    await run(Deno.execPath(), ["task", "-q", "release", ...flags], { cwd: CHECKOUT });
    built.unshift(join(shared, version));
  }
  return built;
}

function install(s: Scratch, release = RELEASE) {
  const program = join(s.home, IS_WINDOWS ? "kolk.exe" : "kolk");
  copyFileSync(join(release, assetName(TARGET)), program);
  chmodSync(program, 0o755);
  delete s.env.DENO_DIR;
  mkdirSync(s.env.TMPDIR = join(s.root, "tmp"));
  s.env.XDG_CACHE_HOME = join(shared, "cache");
  const kolk = async (...args: string[]) => {
    const { code, stdout, stderr } = await s.spawn([program, ...args]).done;
    assert.equal(code, 0, stderr);
    return stdout;
  };
  return { program, kolk };
}

scenario("a turn reads a file, runs a command and answers", async (s) => {
  const { kolk } = install(s);
  s.repository({ "notes.txt": "grüß dich\n" });
  s.serve([call("read", { path: "notes.txt" }), call("bash", { command: "echo $((6 * 7))" }), say("All read.")]);
  assert.equal((await kolk(...s.flags, ...AUTO, "-p", "Look around")).trim(), "All read.");
  assert.match(s.server.results.join("\n"), /grüß dich[^]*42/);
});

scenario("a code block is merged through a grammar, and undone", async (s) => {
  const { kolk } = install(s);
  const before = "class Cart:\n    def total(self):\n        return 0\n\n    def count(self):\n        return 1\n";
  s.repository({ "cart.py": before });
  s.settings({ models: { options: { "scripted:8b": { guided: true } } } });
  s.serve([say("cart.py\n```python\ndef total(self):\n    return 42\n```")]);
  await kolk(...s.flags, ...AUTO, "-p", "Make total in cart.py return 42");
  assert.equal(s.read("cart.py"), before.replace("return 0", "return 42"));
  await kolk("-r", "-p", "/undo");
  assert.equal(s.read("cart.py"), before);
});

scenario("what a command deleted is undone", async (s) => {
  const { kolk } = install(s);
  s.repository({ "kept.txt": "mine\n" });
  s.serve([call("bash", { command: "rm kept.txt" })]);
  await kolk(...s.flags, ...AUTO, "-p", "Tidy up");
  assert.equal(s.read("kept.txt"), null);
  await kolk("-r", "-p", "/undo");
  assert.equal(s.read("kept.txt"), "mine\n");
});

scenario("the sandbox confines a script, or runs nothing where there is none", async (s) => {
  const { program } = install(s);
  const script = 'file=$(mktemp) && cat >"$file" <<END\ninside\nEND\ncp "$file" inside.txt\necho out >../outside.txt\n';
  s.repository({ "build.sh": script });
  s.serve([call("bash", { command: "sh build.sh; true" })]);
  const { code, stderr } = await s.spawn([program, ...s.flags, ...AUTO, "--sandbox", "-p", "Build it"]).done;
  assert.deepEqual([code, s.read("inside.txt")], IS_WINDOWS ? [2, null] : [0, "inside\n"], stderr);
  assert.equal(s.read("../outside.txt"), null);
});

scenario("a timeout lets a command clean up, and ends its children in other groups", async (s) => {
  const { program } = install(s);
  const script = "trap 'sleep 0.2; touch cleaned; exit' TERM\nset -m\n(sleep 4; touch survived) &\nsleep 60 &\nwait\n";
  s.repository({ "slow.sh": script });
  s.serve([call("bash", { command: "bash slow.sh", timeout: 2 }), call("bash", { command: "sleep 4" })]);
  await s.spawn([program, ...s.flags, ...AUTO, "-p", "Run it"]).done;
  assert.equal(s.server.results.length, 2);
  // Windows has no signal that a program can catch.
  assert.deepEqual([s.read("cleaned"), s.read("survived")], [IS_WINDOWS ? null : "", null]);
});

scenario("the full screen asks before an edit, and shows the answer", async (s) => {
  const { program } = install(s);
  s.repository({ "a.txt": "one\n" });
  s.serve([call("edit", { path: "a.txt", old: "one", new: "two" }), say("Counted on.")]);
  const ui = new Emulator([program, ...s.flags], { cwd: s.cwd, env: s.env });
  s.after(() => ui.close());
  await ui.shows("Ask for a change", PATIENCE_MS);
  await ui.type("Count on");
  await ui.shows("Count on");
  await ui.type("\r");
  await ui.shows("Allow this?", PATIENCE_MS);
  // A new approval ignores the keys that were meant for something else.
  const pressing = setInterval(() => ui.text.includes("Allow this?") && ui.type("y"), 1500);
  await ui.shows("Counted on.", PATIENCE_MS).finally(() => clearInterval(pressing));
  assert.equal(s.read("a.txt"), "two\n");
});

scenario("the server runs a turn, and serves its page", async (s) => {
  const { program } = install(s);
  s.serve([say("Served **well**.")]);
  const args = ["serve", "--port", "0", ...s.flags];
  const options = { args, cwd: s.cwd, env: s.env, clearEnv: true, stdin: "null", stdout: "piped" } as const;
  const server = new Deno.Command(program, options).spawn();
  s.after(() => (server.kill(), server.status));
  const [, origin, token] = await new Tap(server.stdout).match(/(http:\S+)[^]*Token: (\S+) /);
  const api = new Client(origin, token);
  const { session, result } = await api.json("/chat", { message: "Hi" });
  assert.equal(result, "Served **well**.");
  assert.match(await (await api.fetch(`/sessions/${session}/history`)).text(), /<strong>well<\/strong>/);
});

scenario("an older build updates itself to this file, which removes the older one's unpacked code", async (s) => {
  const { program, kolk } = install(s, OLDER_RELEASE);
  s.env.XDG_CACHE_HOME = join(s.root, "cache");
  s.env.KOLK_RELEASE_URL = new Site(s, RELEASE).url;
  assert.match(await kolk("-p", "/update"), /^Updated/);
  assert.ok(readFileSync(program).equals(readFileSync(join(RELEASE, assetName(TARGET)))));
  assert.match(await kolk("-p", "/update"), /is the newest release/);
  const unpacked = join(s.env.XDG_CACHE_HOME, "kolk");
  assert.ok(!existsSync(unpacked) || readdirSync(unpacked).length === 1);
});
