import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { isPruningDue, prune } from "../../src/store/snapshots/prune.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { act, bash, failed, said, undoServices, write } from "./support.ts";

const DAY = 24 * 3600 * 1000;

async function parts(s: Scratch) {
  const { store, snapshots, close } = await undoServices(s);
  s.after(close);
  await snapshots.using(() => {});
  const size = () => snapshots.contents.inventory().sizes.values().reduce((sum, bytes) => sum + bytes, 0);
  return { log: store.changes, snapshots, size };
}

const noise = (bytes = 60_000) =>
  Buffer.concat(Array.from({ length: bytes / 60_000 }, () => crypto.getRandomValues(new Uint8Array(60_000))));

scenario("pruning drops the oldest turns until the store fits, and undo says so", async (s) => {
  const driver = await s.open();
  for (const name of ["old", "mid", "new"]) await act(s, driver, [write(name, noise().toString("base64"))]);
  const { log, snapshots, size } = await parts(s);
  const whole = size();
  await snapshots.using(() => prune(snapshots, log, Date.now(), 0));
  assert.equal(size(), whole, "it pruned while the store was in use");

  prune(snapshots, log, Date.now(), whole - 1000);
  assert.ok(size() < whole - 1000);
  assert.match(await failed(driver, "/undo all"), /Removed: mid, new\n.*pruned/);
  await said(driver, "/redo all");
  prune(snapshots, log, Date.now() + 31 * DAY);
  assert.equal(size(), 0);
});

scenario("a session whose tree was pruned saves it again, and the disk gets the space back", async (s) => {
  s.write({ "a.txt": "a", "big": noise(3e6) });
  const driver = await s.open();
  await act(s, driver, [bash("touch first")]);
  const { log, snapshots } = await parts(s);
  assert.deepEqual([0, 2 * DAY].map((later) => isPruningDue(snapshots, Date.now() + later)), [false, true]);
  prune(snapshots, log, Date.now(), 0);
  assert.ok(snapshots.bytes < 100_000, `${snapshots.bytes}`);
  await act(s, driver, [bash("rm a.txt")]);
  await said(driver, "/undo");
  assert.equal(s.read("a.txt"), "a");
});

scenario("a small change to a large file adds one piece, and pruning keeps the pieces that are needed", async (s) => {
  const content = noise(6e6);
  s.write({ "big": content });
  const driver = await s.open();
  await act(s, driver, [bash("echo x >> big")]);
  const { log, snapshots, size } = await parts(s);
  assert.ok(size() < 7.1e6, `${size()}`);
  prune(snapshots, log, Date.now());
  await said(driver, "/undo");
  assert.ok(content.equals(Deno.readFileSync(s.path("big"))));
});

const DAMAGE: Record<string, (file: string) => void> = {
  "emptied": (file) => Deno.writeTextFileSync(file, ""),
  "cut short": (file) => Deno.truncateSync(file, Math.floor(Deno.statSync(file).size / 2)),
  "overwritten": (file) => Deno.writeTextFileSync(file, "garbage".repeat(1000)),
  "zeroed after its first page": (file) => Deno.writeFileSync(file, Deno.readFileSync(file).fill(0, 4096)),
  "deleted": (file) => Deno.removeSync(file),
};
for (const [how, damage] of Object.entries(DAMAGE)) {
  scenario(`commands are covered again after the store was ${how}`, async (s) => {
    s.repository({ "a.txt": "a" });
    const first = await s.open();
    await act(s, first, [bash("touch one")]);
    await first.session.close();
    const store = join(s.kolkHome, "snapshots");
    for (const name of readdirSync(store, { recursive: true, encoding: "utf8" })) {
      if (Deno.statSync(join(store, name)).isFile) damage(join(store, name));
    }
    const later = await s.open();
    await act(s, later, [bash("rm a.txt")]);
    await said(later, "/undo");
    assert.equal(s.read("a.txt"), "a");
  });
}

scenario("a store that is deleted during a session is filled again", async (s) => {
  s.write({ "a.txt": "a" });
  const driver = await s.open();
  await act(s, driver, [bash("touch one")]);
  Deno.removeSync(join(s.kolkHome, "snapshots"), { recursive: true });
  await act(s, driver, [bash("rm a.txt")]);
  await said(driver, "/undo");
  assert.equal(s.read("a.txt"), "a");
});

scenario("damaged content is never restored, the renamed file stays, and the content is saved anew", async (s) => {
  s.write({ "a.txt": "content" });
  const driver = await s.open();
  await act(s, driver, [bash("mv a.txt b.txt")]);
  using db = new DatabaseSync(join((await parts(s)).snapshots.folder, "contents.db"));
  db.exec("UPDATE contents SET data = CAST('CONTENT' AS BLOB) WHERE CAST(data AS TEXT) = 'content'");
  assert.match(await failed(driver, "/undo"), /Cannot restore a.txt: its saved copy is missing or corrupt[^]*b.txt/);
  assert.deepEqual([s.read("a.txt"), s.read("b.txt")], [null, "content"]);
  await act(s, driver, [bash("rm b.txt")]);
  await said(driver, "/undo");
  assert.equal(s.read("b.txt"), "content");
});

scenario("kolk's own folder in a project is not saved, nor other programs' folders in a home", async (s) => {
  s.repository({ "a.txt": "a" });
  s.env.KOLK_HOME = s.path("state");
  const inside = await s.open();
  assert.deepEqual((await act(s, inside, [bash("touch b")])).files_changed, ["b"]);

  s.env.HOME = s.project;
  s.write({ ".browser/profile": "1", "run.sh": "echo 2 | tee .browser/profile a.txt" });
  const atHome = await s.open();
  await act(s, atHome, [bash("sh run.sh")]);
  await said(atHome, "/undo");
  assert.deepEqual([s.read(".browser/profile"), s.read("a.txt")], ["2\n", "a"]);
});
