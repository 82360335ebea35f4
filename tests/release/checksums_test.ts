import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { verifyChecksums } from "../../src/release/checksums.ts";
import { compareVersions, isVersion } from "../../src/release/update.ts";

const committed = (name: string) => readFileSync(new URL(name, import.meta.url), "utf8");
const [SIGNED, KEY] = [committed("signed_checksums.txt"), committed("signed_checksums.pub").trim()];

Deno.test("a list in the released format is verified, however it was saved", async () => {
  const release = await verifyChecksums(SIGNED, KEY);
  assert.ok(release && isVersion(release.version));
  assert.match(release.files.get("kolk-linux-x64") ?? "", /^[0-9a-f]{64}$/);
  for (const saved of [`\ufeff${SIGNED}`, SIGNED.replaceAll("\n", "\r\n"), SIGNED.trim(), `${SIGNED}\n\n`]) {
    assert.deepEqual(await verifyChecksums(saved, KEY), release);
  }
});

Deno.test("no change to the list or its signature gives another list, and none crashes the reader", async () => {
  const release = await verifyChecksums(SIGNED, KEY);
  const edits = fc.tuple(fc.nat(SIGNED.length), fc.nat(80), fc.string({ unit: "binary-ascii", maxLength: 4 }));
  const property = fc.asyncProperty(edits, async ([at, cut, added]) => {
    const read = await verifyChecksums(SIGNED.slice(0, at) + added + SIGNED.slice(at + cut), KEY);
    if (read) assert.deepEqual(read, release);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
  assert.equal(await verifyChecksums(`${SIGNED}${"0".repeat(64)}  kolk-extra\n`, KEY), undefined);
  for (const key of ["", "ssh-ed25519", "ssh-ed25519 !", "ssh-ed25519 AAAA", `${KEY.slice(0, -4)}AAAA`]) {
    assert.equal(await verifyChecksums(SIGNED, key), undefined);
  }
});

Deno.test("versions are ordered by number, with a pre-release before its release", () => {
  const rising = ["0.9.0", "0.10.0", "1.0.0-beta", "1.0.0-rc.2", "1.0.0-rc.10", "1.0.0", "1.0.9", "1.0.10", "10.0.0"];
  rising.forEach((a, i) => rising.forEach((b, j) => assert.equal(Math.sign(compareVersions(a, b)), Math.sign(i - j))));
  assert.deepEqual([...rising, "1.0", "v1.0.0", "1.0.0-", "1.0.0 x"].filter(isVersion), rising);
});
