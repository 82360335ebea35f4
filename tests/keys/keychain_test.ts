import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { prepareUninstall } from "../../src/session/uninstall.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { bearer, keyOf, mock, open, run, STORE, stored } from "./support.ts";

const KEY = keyOf("groq");
/** Stands in for macOS's program. A file named `locked` or `lossy` beside it makes it so. */
const SECURITY = `#!/bin/sh
cd "$(dirname "$0")"
echo "$@" >> arguments
[ "$1" = login-keychain ] && { echo '    "/Users/A B/login.keychain-db"'; exit; }
[ -e locked ] && exit 36
if [ "$1 $2" = "-q -i" ]; then
  read -r line; eval "set -- $line"
  [ "$1 $9" = "add-generic-password /Users/A B/login.keychain-db" ] && [ ! -e lossy ] && echo "$8" > "items/$6"
  exit 0
fi
[ -e "items/$5" ] || exit 44
case $1 in find-*) cat "items/$5";; delete-*) rm "items/$5";; esac
`;

function withKeychain(s: Scratch) {
  s.write({ "../mac/security": SECURITY });
  Deno.mkdirSync(s.path("../mac/items"));
  Deno.chmodSync(s.path("../mac/security"), 0o755);
  const groq = mock(s, [{ id: "llama-70b" }]);
  return {
    groq,
    items: () => readdirSync(s.path("../mac/items")),
    session: () => open(s, { groq }, { model: "groq" }, { addresses: { keychain: s.path("../mac/security") } }),
  };
}

scenario("a key goes into the keychain by stdin, is used from there, and moves back", async (s) => {
  const { groq, items, session } = withKeychain(s);
  const driver = await session();
  assert.match(await run(driver, `/key --backend keychain ${keyOf("groq", 1)}`), /in the keychain/);
  await run(driver, `/key ${KEY}`);
  await run(driver, `/key ${keyOf("xai")}`);
  assert.deepEqual([stored(s).groq.backend, stored(s).xai.backend, items().length], ["keychain", "file", 1]);
  const seen = s.read(STORE)! + s.read("../mac/arguments");
  assert.ok(!seen.includes(KEY) && !seen.includes(btoa(KEY)));
  await (await session()).turn("Go");
  assert.equal(bearer(groq.requests[0]!), KEY);

  await run(driver, "/key groq --backend file");
  assert.deepEqual([stored(s).groq.key, items()], [KEY, []]);
  await run(driver, "/key groq --backend=keychain");
  assert.deepEqual([stored(s).groq.key, items().length], [undefined, 1]);
  await run(driver, "/key remove groq");
  assert.deepEqual([stored(s).groq, items()], [undefined, []]);
});

scenario("a write that cannot be read back fails, and the old key stays", async (s) => {
  const { groq, session } = withKeychain(s);
  const driver = await session();
  await run(driver, `/key ${KEY} --backend keychain`);
  s.write({ "../mac/lossy": "" });
  assert.match(await run(driver, `/key ${keyOf("groq", 1)}`, "failed"), /could not be saved to the keychain/);
  await driver.turn("Go");
  assert.equal(bearer(groq.requests[0]!), KEY);
});

scenario("a locked keychain, or a lost item, is never 'no key'", async (s) => {
  const { items, session } = withKeychain(s);
  const driver = await session();
  await run(driver, `/key ${KEY} --backend keychain`);
  s.write({ "../mac/locked": "" });
  assert.match((await driver.turn("Go")).reason!, /is locked.*unlock-keychain/);
  assert.match(await run(driver, "/key --why", "failed"), /is locked/);
  Deno.removeSync(s.path("../mac/locked"));
  Deno.removeSync(s.path(`../mac/items/${items()[0]}`));
  assert.match((await driver.turn("Go")).reason!, /locked or the item is missing/);
});

scenario("another system has no keychain", async (s) => {
  assert.match(await run(await open(s), `/key --backend keychain ${KEY}`, "failed"), /only available on macOS/);
  assert.equal(s.read(STORE), null);
}, Deno.build.os === "darwin");

scenario("uninstalling deletes the keychain's items first, and nothing while that is locked", async (s) => {
  const { items } = withKeychain(s);
  const keys = { groq: { backend: "keychain", account: "groq_1", mask: "…" } };
  s.write({ [STORE]: JSON.stringify({ keys }), "../mac/items/groq_1": "x", "../mac/items/foreign": "x" });
  const options = { env: { ...s.env, TMPDIR: s.root }, cwd: s.cwd, addresses: { keychain: s.path("../mac/security") } };
  assert.deepEqual((await prepareUninstall({ ...options, keepData: true })).keychainItems, []);

  const plan = await prepareUninstall({ ...options, keepData: false });
  assert.deepEqual(plan.keychainItems, ["groq_1"]);
  s.write({ "../mac/locked": "" });
  await assert.rejects(plan.execute(), /keychain is locked/);
  assert.equal(stored(s).groq.backend, "keychain");
  Deno.removeSync(s.path("../mac/locked"));
  assert.deepEqual([await plan.execute(), items(), s.read(STORE)], [[], ["foreign"], null]);
});
