import assert from "node:assert/strict";
import { join } from "node:path";
import { copyStamped, stampOf } from "../../scripts/build/stamp.ts";
import { readOptions } from "../../scripts/release/options.ts";
import { signerFor } from "../../scripts/release/release.ts";
import { Signer } from "../../scripts/release/signer.ts";
import { makeKey } from "../release/support.ts";
import { scenario } from "../support/scratch.ts";

scenario("a release refuses a key in the checkout, and whatever would be code in an installer", (s) => {
  const read = (...args: string[]) => readOptions(args, s.project, { cwd: s.home, home: s.home, origin: "" });
  Deno.symlinkSync(s.path("key"), join(s.home, "link"));
  for (const key of ["../project/key", "link"]) assert.throws(() => read("--key", key), /inside the checkout/);
  for (const url of ["", "a.test", "https://a.test/'$(id)'", "https://me:pw@a.test", "https://a.test/?a=1"]) {
    assert.throws(() => read("--key", "key", "--url", url), /plain address/);
  }
  assert.throws(() => read("--key", "key", "--version", "v1"), /Invalid version/);
  assert.throws(() => read("--key", "key", "--target", "amiga"), /Unknown target "amiga"/);
  assert.throws(() => read("--key", "key", "--out", "../project"), /own installers/);
  assert.throws(() => read("--kee"), /Unknown option/);
  const options = read("--key", "key", "--url", "https://a.test/b/");
  assert.ok(options !== "help");
  assert.deepEqual([options.url, options.targets.length, options.mayCreateKey], ["https://a.test/b", 5, false]);
});

scenario("a first release needs no options, and a later one cannot change the key by accident", async (s) => {
  const read = (origin: string) => Object(readOptions([], s.project, { cwd: s.project, home: s.home, origin }));
  for (
    const origin of [
      "git@github.com:me/kolk.git",
      "https://me:token@github.com/me/kolk",
      "ssh://git@github.com/me/kolk/",
    ]
  ) {
    assert.equal(read(origin).url, "https://github.com/me/kolk/releases/latest/download");
  }
  const options = read("https://git.example/me/kolk");
  assert.equal(options.url, undefined);
  const { publicKey } = await signerFor(s.project, options, () => {});
  assert.ok(s.read("../home/.ssh/kolk-release.pub")!.startsWith(publicKey));
  s.write({ "release.pub": `${publicKey}\r\n` });
  assert.equal((await signerFor(s.project, options, () => {})).publicKey, publicKey);
  for (const keyFile of [await makeKey(s), s.path("../lost")]) {
    await assert.rejects(signerFor(s.project, { ...options, keyFile }, () => {}), /is not the key in release.pub/);
  }
  assert.equal(s.read("../lost"), null);
});

scenario("only an Ed25519 key signs", async (s) => {
  await assert.rejects(Signer.open(await makeKey(s, "key", "ecdsa")), /is not an Ed25519 key/);
  await assert.rejects(Signer.open(s.path("missing")), /Cannot use the key/);
});

scenario(
  "a stamp has no key, names the commit, and says when there are changes other than a release's own",
  async (s) => {
    s.repository({ "a": "", "release.pub": "old", "inner/b": "" });
    s.write({ "release.pub": "ssh-ed25519 AAAA\n" });
    const { commit, date, publicKey } = await stampOf(s.project);
    assert.deepEqual([commit, publicKey], [s.git("rev-parse", "--short", "HEAD").trim(), undefined]);
    assert.match(date!, /^\d{4}-\d\d-\d\d$/);
    s.write({ "a": "changed" });
    assert.equal((await stampOf(s.project)).commit, `${commit}-dirty`);
    assert.equal((await stampOf(s.path("inner"))).commit, undefined);
  },
);

scenario("a stamp is written into a bundle as data, and a bundle with no place for it fails", async (s) => {
  const stamp = { version: "1.0.0", target: "linux-x64", releaseUrl: "$&\"'`" };
  s.write({ "bundle/main.js": 'export default typeof KOLK_STAMP=="object"?KOLK_STAMP:0', "other/main.js": "" });
  await copyStamped(s.path("bundle"), stamp, s.path("stamped"));
  assert.deepEqual((await import(`file://${s.path("stamped/main.js")}`)).default, stamp);
  await assert.rejects(copyStamped(s.path("other"), stamp, s.path("stamped")), /has no KOLK_STAMP/);
});
