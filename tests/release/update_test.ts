import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { installationOf, removeOlderBuilds } from "../../src/release/installation.ts";
import { ReleaseSite } from "../../src/release/release_site.ts";
import { BUILD } from "../../src/platform/build_info.ts";
import { CHECKOUT, scenario, type Scratch, until } from "../support/scratch.ts";
import { ASSET, faultsOf, programOf, Publisher, treeOf } from "./support.ts";

const UPDATER = [Deno.execPath(), "run", "-Aq", "--no-config", join(CHECKOUT, "tests/release/updater.ts")];
const OLD = programOf("1.0.0");

/** kolk 1.0.0 in a folder of its own, and a site that offers 2.0.0. */
async function installed(s: Scratch) {
  const site = await Publisher.open(s, "2.0.0");
  const path = s.path("../my bin/kolk");
  s.write({ [path]: OLD });
  Deno.chmodSync(path, 0o750);
  const build = { ...BUILD, version: "1.0.0", releaseUrl: site.url, publicKey: site.signer.publicKey };
  const start = (over = {}, prefix: string[] = []) => {
    const parts = { action: "install", build, installation: { kind: "compiled", path }, ...over };
    return s.spawn([...prefix, ...UPDATER, JSON.stringify(parts)]);
  };
  const assertRefused = async (run: ReturnType<typeof start>, said: RegExp) => {
    const { code, stderr } = await run.done;
    assert.match(stderr, said);
    assert.deepEqual([code, s.read(path), treeOf(dirname(path)), s.read("../home/ran")], [1, OLD, ["kolk"], null]);
  };
  return { site, path, build, start, assertRefused };
}

scenario("an update looks first if asked, replaces the file once, and keeps its mode", async (s) => {
  const { site, path, start } = await installed(s);
  assert.match((await start({ action: "check" }).done).stdout, /2\.0\.0 is available \(you have 1\.0\.0/);
  assert.equal(s.read(path), OLD);
  assert.match((await start().done).stdout, /from 1\.0\.0 to 2\.0\.0\. Restart/);
  assert.deepEqual([s.read(path), treeOf(dirname(path))], [programOf("2.0.0", ASSET), ["kolk"]]);
  assert.equal(Deno.statSync(path).mode! & 0o777, 0o750);

  // The session that is still running is 1.0.0, but the file counts.
  assert.match((await start().done).stdout, /2\.0\.0 is the newest release\. Restart/);
  await site.publish("1.5.0");
  assert.match((await start().done).stderr, /1\.5\.0, which is older than your 2\.0\.0/);
  assert.deepEqual(site.requests.filter((name) => name === ASSET), [ASSET]);
});

scenario("an update does not replace another program that has taken kolk's place", async (s) => {
  const { path, start } = await installed(s);
  const other = "#!/bin/sh\necho 'mytool 3'\n";
  s.write({ [path]: other });
  const { code, stderr } = await start().done;
  assert.match(stderr, /does not appear to be kolk/);
  assert.deepEqual([code, s.read(path)], [1, other]);
});

scenario("a release that is wrong in any way leaves the old program, and is never run", async (s) => {
  const { site, start, assertRefused } = await installed(s);
  for (
    const [spoil, said] of [
      ...faultsOf(s, site),
      [() => site.publish("1.0.0-rc.1"), /older than your 1\.0\.0/],
      [() => site.publish("2.0.0", { program: "#!/bin/sh\nexit 1\n" }), /does not start on this machine/],
      [() => site.publish("2.0.0", { program: programOf("0.1.0") }), /does not start on this machine/],
      [() => site.change("CHECKSUMS.sig", (text) => text.repeat(200)), /larger than 100\.0 kB/],
    ] as const
  ) {
    site.answer = () => undefined;
    await site.publish("2.0.0");
    await spoil();
    await assertRefused(start(), said);
  }
});

scenario("a full disk, Ctrl+C or a kill leaves the old program, and the next update clears up", async (s) => {
  const { site, path, start, assertRefused } = await installed(s);
  await site.publish("2.0.0", { program: programOf("2.0.0", "x".repeat(3_000_000)) });
  // The limit must not reach the cache that other tests share.
  s.env.DENO_DIR = join(s.root, "deno");
  await assertRefused(start({}, ["/bin/sh", "-c", `trap '' XFSZ; ulimit -f 2000; exec "$@"`, "sh"]), /disk is full/);

  site.cut(ASSET, "hang");
  const stop = async (signal: Deno.Signal) => {
    const run = start();
    await until("the draft", () => treeOf(dirname(path)).length > 1);
    run.child.kill(signal);
    return run;
  };
  await assertRefused(await stop("SIGINT"), /^Stopped/);
  await (await stop("SIGKILL")).done;
  assert.equal(s.read(path), OLD);

  site.answer = () => undefined;
  assert.equal((await start().done).code, 0);
  assert.deepEqual(treeOf(dirname(path)), ["kolk"]);
});

scenario("KOLK_RELEASE_URL goes before the stamp, may be a folder, and its password is never shown", async (s) => {
  const { site, build, start, assertRefused } = await installed(s);
  await assertRefused(start({ build: { ...build, releaseUrl: undefined } }), /has no release URL.*KOLK_RELEASE_URL/);
  await assertRefused(start({ build: { ...build, publicKey: undefined } }), /has no key/);
  s.env.KOLK_RELEASE_URL = "releases.test/kolk";
  await assertRefused(start(), /must start with https/);
  assert.deepEqual(site.requests, []);
  s.env.KOLK_RELEASE_URL = `${site.url.replace("//", "//me:hunter2@")}/wrong`;
  await assertRefused(start(), /^Cannot download http:\/\/127\S+\/wrong\/CHECKSUMS.sig: the server returned 404/);
  s.env.KOLK_RELEASE_URL = ` file://${site.folder}/ `;
  assert.match((await start().done).stdout, /^Updated/);
});

scenario("a server that falls silent is given up", async (s) => {
  const site = await Publisher.open(s, "2.0.0");
  site.cut(ASSET, "hang");
  await assert.rejects(
    new ReleaseSite(site.url, new AbortController().signal, 50).text(ASSET, 1000),
    /stopped responding/,
  );
});

scenario("a start removes the older unpacked builds that nothing runs from", async (s) => {
  const root = s.path("../home/.cache/kolk");
  const folders = { own: "a", idle: "b", busy: "c", newer: "d" };
  const [own, , busy] = Object.entries(folders).map(([role, letter]) => {
    const folder = join(root, letter.repeat(16));
    const builtAt = { own: 2000, newer: 3000 }[role] ?? 1000;
    s.write({ [join(folder, "app/main.js")]: "" });
    Deno.utimeSync(join(folder, "app/main.js"), builtAt, builtAt);
    return folder;
  });
  Deno.symlinkSync("/bin/sh", join(busy, "deno"));
  s.write({ run: "echo >started; read -r line", [join(root, "mine/app/main.js")]: "" });
  s.spawn([join(busy, "deno"), "run", "-A", "main.js"], null);
  // A process has no command line until the kernel has loaded its program.
  await until("the busy build", () => s.read("started"));
  await removeOlderBuilds({ kind: "self-extracting", path: "", calledAs: "", unpacked: own });
  assert.deepEqual(treeOf(root).filter((name) => name.endsWith(".js")).map((name) => name[0]), ["a", "c", "d", "m"]);
});

scenario("npm's copy and a checkout are told their own command, and fetch nothing", async (s) => {
  const { site, start } = await installed(s);
  s.env.KOLK_RELEASE_URL = site.url;
  assert.match((await start({ installation: { kind: "npm" } }).done).stdout, /npm install -g/);
  const driver = await s.open();
  assert.match(JSON.stringify(await driver.command("/update")), /git pull/);
  assert.match(JSON.stringify(await driver.command("/update now")), /Use \/update to install an update, or/);
  assert.deepEqual(site.requests, []);
});

scenario("the file to replace is the outer one, behind any link, and never a Deno that runs the source", (s) => {
  const [path, link] = [s.path("opt/kolk"), s.path("link")];
  s.write({ [path]: "" });
  Deno.symlinkSync(path, link);
  const source = { runtime: "/x/node_modules/deno", standalone: false, outerFile: undefined, code: "file:///x/a/b.ts" };
  assert.deepEqual(installationOf(source), { kind: "checkout" });
  assert.deepEqual(installationOf({ ...source, code: "file:///lib/node_modules/kolk/a.ts" }), { kind: "npm" });
  assert.deepEqual(
    installationOf({ ...source, outerFile: link, code: "file:///my%20cache/hash/app/chunk.js" }),
    { kind: "self-extracting", path, calledAs: link, unpacked: "/my cache/hash" },
  );
  assert.deepEqual(
    installationOf({ ...source, standalone: true, runtime: `${path} (deleted)` }),
    { kind: "compiled", path, calledAs: path },
  );
});
