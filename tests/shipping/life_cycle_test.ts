// From `deno task release` to an empty home, with real builds.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../scripts/build/programs.ts";
import { BUILD } from "../../src/platform/build_info.ts";
import { ASSET, makeKey, Site, treeOf } from "../release/support.ts";
import { AUTO, CHECKOUT, scenario } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";

scenario("kolk is installed by curl | sh, works, updates, refuses bad releases, and leaves no trace", async (s) => {
  const [key, first, second] = [await makeKey(s), s.path("../1.0.0"), s.path("../1.1.0")];
  const site = new Site(s, first);
  await Promise.all(["1.0.0", "1.1.0"].map((version) => {
    const flags = ["--key", key, "--url", site.url, "--version", version, "--out", s.path(`../${version}`)];
    return run(Deno.execPath(), ["task", "-q", "release", "--target", BUILD.target, ...flags], { cwd: CHECKOUT });
  }));

  // A stranger's machine: no Deno, and no Node.
  delete s.env.DENO_DIR;
  Deno.mkdirSync(s.env.TMPDIR = join(s.root, "tmp"));
  const bin = join(s.home, ".local/bin");
  s.env.PATH = `${bin}:/usr/bin:/bin`;
  const kolk = async (args: string[], code = 0, input = "") => {
    const result = await s.spawn([join(bin, "kolk"), ...args], input).done;
    assert.equal(result.code, code, result.stderr);
    return result.stdout + result.stderr;
  };

  const installer = await s.spawn(["/bin/sh", "-c", `curl -fsSL ${site.url}/install.sh | sh`]).done;
  assert.match(installer.stdout, /Installed kolk 1\.0\.0/, installer.stderr);
  assert.match(await kolk(["help"]), new RegExp(`kolk 1\\.0\\.0 \\(.*${BUILD.target}\\)`));

  s.repository({ "a.txt": "one\n" });
  s.serve([call("edit", { path: "a.txt", old: "one", new: "two" }), call("bash", { command: "cp a.txt b.txt" })]);
  await kolk([...s.flags, ...AUTO, "--debug", "-p", "Count on"]);
  assert.equal(s.read("b.txt"), "two\n");
  assert.match(await kolk(["-p", "/update"]), /1\.0\.0 is the newest release/);

  site.folder = second;
  site.answer = (name, bytes) => name === ASSET ? new Response(bytes.with(-100, ~bytes.at(-100)!)) : undefined;
  assert.match(await kolk(["-p", "/update"], 1), /does not match its signed checksum/);
  site.change("CHECKSUMS.sig", (text) => text.replace("1.1.0", "9.0.0"));
  assert.match(await kolk(["-p", "/update"], 1), /does not have a valid signature/);
  assert.deepEqual([await kolk(["--version"]), treeOf(bin)], ["kolk 1.0.0\n", ["kolk"]]);

  site.answer = () => undefined;
  assert.match(await kolk(["-p", "/update"]), /from 1\.0\.0 to 1\.1\.0/);
  assert.deepEqual([await kolk(["--version"]), treeOf(bin)], ["kolk 1.1.0\n", ["kolk"]]);
  await kolk(["-r", "-p", "/undo"]);
  assert.deepEqual([s.read("a.txt"), s.read("b.txt")], ["one\n", null]);

  site.folder = first;
  assert.match(await kolk(["-p", "/update"], 1), /older than your 1\.1\.0/);

  assert.match(await kolk(["uninstall"], 1), /\.local\/bin\/kolk +the program\n[^]*Nothing was deleted/);
  assert.match(await kolk(["uninstall"], 0, "yes\n"), /rescued[^]*kolk is uninstalled/);
  // What /undo removed may exist nowhere else, so only the user deletes it.
  assert.deepEqual(readdirSync(s.kolkHome), ["rescued"]);
  assert.ok(treeOf(s.kolkHome).some((name) => name.endsWith("/b.txt")));
  Deno.removeSync(s.kolkHome, { recursive: true });
  // Any program may put its files into these two, so they stay.
  assert.deepEqual(treeOf(s.home).filter((name) => name !== ".cache"), [".gitconfig", ".local", ".local/bin"]);
  assert.deepEqual([readdirSync(s.env.TMPDIR), s.git("status", "--porcelain", "--ignored")], [[], ""]);
});
